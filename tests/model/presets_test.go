package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/testconfig"
)

// The figures that these tests expect are published measurements; docs/model.md
// gives their sources.

// bench runs the microbenchmarks on one device.
type bench struct {
	t      *testing.T
	device *gpu.Device
	module *gpu.Module
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newBench(t *testing.T, preset string, settings ...string) *bench {
	t.Helper()
	device := must(gpu.New(testconfig.Preset(t, preset, settings...), gpu.Options{}))(t)
	return &bench{t, device, must(device.LoadFile("testdata/micro.hsaco"))(t)}
}

func (b *bench) launch(kernel string, geometry gpu.Geometry, args ...any) gpu.LaunchResult {
	b.t.Helper()
	if err := must(b.module.Kernel(kernel))(b.t).Launch(b.t.Context(), geometry, args...); err != nil {
		b.t.Fatal(err)
	}
	launches := b.device.Result().Kernels
	return launches[len(launches)-1]
}

func shape(blocks, threads int) gpu.Geometry {
	return gpu.Geometry{Grid: gpu.Dim{blocks}, Block: gpu.Dim{threads}}
}

func within(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	report := t.Logf
	if math.Abs(got/want-1) > tolerance {
		report = t.Errorf
	}
	report("%s: %.4g, measured on hardware %.4g (%+.1f%%)", what, got, want, 100*(got/want-1))
}

// chain links nodes, spread evenly over a footprint, into one random cycle, and
// returns the elements of the buffer that they lie at, each followed by its successor's.
func chain(elements, nodes int) []int {
	at := rand.New(rand.NewPCG(1, 2)).Perm(nodes)
	for i := range at {
		at[i] *= elements / nodes
	}
	return append(at, at[0])
}

// chaser returns a function that follows a chain over a footprint for some
// loads, and returns the cycles that the launch took.
func (b *bench) chaser(footprint, nodes int) func(loads int) float64 {
	t := b.t
	buffer, end := must(gpu.Alloc[gpu.Addr](b.device, "chain", footprint/8))(t), must(gpu.Alloc[gpu.Addr](b.device, "end", 1))(t)
	at := chain(buffer.Len(), nodes)
	for i, node := range at[:nodes] {
		must(0, buffer.Slice(node, node+1).Write([]gpu.Addr{buffer.Addr() + gpu.Addr(8*at[i+1])}))(t)
	}
	return func(loads int) float64 {
		return float64(b.launch("chase", shape(1, 1), buffer.Slice(at[0], at[0]+1), end, loads).Cycles)
	}
}

// slope returns what each of n more steps adds to a run of first, once caches
// that outlast a launch are warm.
func slope(run func(steps int) float64, first, n int) float64 {
	run(first + n)
	return (run(first+n) - run(first)) / float64(n)
}

func TestVectorLatency(t *testing.T) {
	const nodes = 2048
	for preset, want := range map[string][5]float64{"mi300x": {116, 213, 456, 517, 880}, "mi300a": {116, 213, 448, 509, 815}} {
		b := newBench(t, preset)
		within(t, preset+" L1", slope(b.chaser(16<<10, 128), 128, nodes), want[0], 0.03)
		within(t, preset+" L2", slope(b.chaser(nodes*128, nodes), nodes, nodes), want[1], 0.03)
		// The L2 starts each launch empty, so a first lap is served from beyond it.
		within(t, preset+" MALL", slope(b.chaser(32<<20, nodes), 0, nodes), want[2], 0.03)
		within(t, preset+" MALL beyond the TLB", slope(b.chaser(157<<20, nodes), 0, nodes), want[3], 0.03)
		within(t, preset+" HBM", b.chaser(800<<20, 8*nodes)(8*nodes)/(8*nodes), want[4], 0.03)
	}
}

func TestScalarLatency(t *testing.T) {
	b := newBench(t, "mi300x")
	latency := func(footprint int) float64 {
		next, nodes := make([]uint32, footprint/4), footprint/64
		at := chain(len(next), nodes)
		for i, node := range at[:nodes] {
			next[node] = uint32(at[i+1])
		}
		buffer, end := must(gpu.Upload(b.device, "next", next))(t), must(gpu.Alloc[uint32](b.device, "end", 1))(t)
		return slope(func(loads int) float64 {
			return float64(b.launch("chase_scalar", shape(1, 1), buffer, end, loads).Cycles)
		}, nodes, 2048)
	}
	// Three scalar instructions form each address.
	hit := latency(8 << 10)
	within(t, "scalar cache", hit-12, 48, 0.03)
	within(t, "L2 by the scalar path, beyond that", latency(128<<10)-hit, 111, 0.03)
}

func TestDispatchRate(t *testing.T) {
	b := newBench(t, "mi300x")
	run := func(blocks int) float64 { return b.launch("empty", shape(blocks, 256)).TimeNS }
	within(t, "an empty block, ns", slope(run, 4096, 16384), 0.48, 0.03)
}

func TestCacheBandwidth(t *testing.T) {
	// The dies do not share these caches, so one stands for all eight.
	b := newBench(t, "mi300x", "compute.dies=1")
	data := must(gpu.Alloc[float32](b.device, "data", 1<<20))(t)
	for bytes, want := range map[int]float64{16 << 10: 38800, 256 << 10: 27600} {
		run := func(loads int) float64 { return b.launch("reread", shape(38, 512), data, data, bytes/16, loads).TimeNS }
		within(t, fmt.Sprintf("rereading %d KiB, GB/s", bytes>>10), 304*512*16/slope(run, 64, 64), want, 0.07)
	}
}

func TestMemoryBandwidth(t *testing.T) {
	for _, c := range []struct {
		kernel          string
		threads, arrays int
		want, tolerance float64
	}{
		{"stream_read", 64, 1, 554, 0.03}, {"stream_read", 256, 1, 1959, 0.03}, {"stream_read", 1024, 1, 4199, 0.05},
		{"stream_init", 64, 1, 1030, 0.08}, {"stream_init", 256, 1, 3377, 0.15}, {"stream_init", 1024, 1, 4801, 0.07},
		{"stream_scale", 64, 2, 855, 0.08}, {"stream_scale", 256, 2, 2729, 0.08}, {"stream_scale", 1024, 2, 3997, 0.17},
	} {
		// Small caches reach the steady state of a run through gigabytes sooner.
		b := newBench(t, "mi300x", "l2.size=512KiB mall.size=2MiB")
		run := func(n int) float64 {
			geometry := shape(n/c.threads, c.threads)
			geometry.Shared = 32 << 10 // Two blocks to a compute unit.
			x, y := must(gpu.Alloc[float64](b.device, "x", n))(t), must(gpu.Alloc[float64](b.device, "y", n))(t)
			return b.launch(c.kernel, geometry, x, y, n).TimeNS
		}
		n := max(1<<20, 2048*c.threads)
		run(n / 8)
		within(t, fmt.Sprintf("%s, blocks of %d, GB/s", c.kernel, c.threads), float64(8*c.arrays*n)/(run(2*n)-run(n)), c.want, c.tolerance)
	}
}
