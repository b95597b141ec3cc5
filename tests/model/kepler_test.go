package model

import (
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/testconfig"
)

func TestK20cLatencies(t *testing.T) {
	for _, c := range []struct {
		level, kernel, settings string
		words, stride           int
		want                    float64
	}{
		// The card that was measured let ld.ca use its L1, which is not Kepler's default.
		{"L1", "cached", "l1.read_scope=group", 200, 1, 64},
		{"L2 by a plain load", "cached", "", 200, 1, 223},
		{"L2", "past_l1", "", 200, 1, 223},
		{"read-only cache", "read_only", "", 200, 1, 130},
		{"shared memory", "shared", "", 400, 1, 47},
		{"constant cache", "constant", "", 200, 1, 51},
		{"its second level", "constant", "", 4096, 16, 120},
		{"GDDR5", "past_l1", "", 5 << 18, 64, 342},
	} {
		device := must(gpu.New(testconfig.Preset(t, "k20c", c.settings), gpu.Options{}))(t)
		module := must(device.LoadFile("testdata/kepler.cubin"))(t)
		next := make([]uint32, c.words)
		for i := range next {
			next[i] = uint32((i + c.stride) % c.words)
		}
		if c.kernel == "constant" {
			must(0, must(gpu.Global[uint32](module, "constants"))(t).Slice(0, c.words).Write(next))(t)
		}
		const timed = 2048
		warm, out := min(c.words/c.stride, 400), must(gpu.Alloc[uint32](device, "out", 2))(t)
		must(0, must(module.Kernel(c.kernel))(t).Launch(t.Context(), shape(1, 1), must(gpu.Upload(device, "next", next))(t), out, warm, timed))(t)
		got := must(out.Download())(t)
		if want := uint32((warm + timed) * c.stride % c.words); got[1] != want {
			t.Errorf("%s: the chase ended at %d, want %d", c.level, got[1], want)
		}
		within(t, c.level, float64(got[0])/timed, c.want, 0.05)
	}
}
