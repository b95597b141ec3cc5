package samples

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/gpu"
)

func open(t testing.TB, mode gpu.Mode) *gpu.Device {
	t.Helper()
	return openGPU(t, "mi300x", mode)
}

func openGPU(t testing.TB, preset string, mode gpu.Mode) *gpu.Device {
	t.Helper()
	device, err := gpu.Open(preset, gpu.Options{Mode: mode, Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	return device
}

// oddSize returns a size near n that fits no tile, where the sample allows that.
func oddSize(s Sample, n int) int {
	if s.PowerOfTwo {
		return n
	}
	return n + 3
}

func TestSamplesPassTheirChecks(t *testing.T) {
	for _, s := range All() {
		sizes := slices.Compact([]int{1, 2, 64, oddSize(s, 64), oddSize(s, s.DefaultSize/4)})
		if !testing.Short() {
			sizes = append(sizes, s.DefaultSize)
		}
		for _, size := range sizes {
			runInBothModes(t, "mi300x", s, size)
		}
	}
}

func TestSamplesPassOnOtherGPUs(t *testing.T) {
	for _, preset := range []string{"mi250x", "radeon7", "vega64", "a100", "h100", "h100-pcie", "k20x"} {
		for _, s := range All() {
			if s.Name == "hgemm" && slices.Contains([]string{"radeon7", "vega64", "k20x"}, preset) {
				continue
			}
			for _, size := range []int{1, oddSize(s, max(s.DefaultSize/32, 128))} {
				runInBothModes(t, preset, s, size)
			}
		}
	}
}

func runInBothModes(t *testing.T, preset string, s Sample, size int) {
	t.Helper()
	t.Run(fmt.Sprint(preset, "/", s.Name, "/", size), func(t *testing.T) {
		t.Parallel()
		var instructions []uint64
		for _, mode := range []gpu.Mode{gpu.Functional, gpu.Timing} {
			device := openGPU(t, preset, mode)
			if err := s.Run(t.Context(), device, size); err != nil {
				t.Fatalf("%s: %v", mode, err)
			}
			var sum uint64
			for _, launch := range device.Result().Kernels {
				sum += launch.Instructions
			}
			instructions = append(instructions, sum)
		}
		// In bfs, the path of a wave depends on who wins a race.
		if instructions[0] != instructions[1] && s.Name != "bfs" {
			t.Errorf("the modes execute %v instructions", instructions)
		}
	})
}

// damage changes the picked element of an output, an integer by one and a float
// by a thousandth, and returns its index.
func damage(t *testing.T, output any, pick func(n int) int) int {
	switch b := output.(type) {
	case gpu.Buffer[int32]:
		return change(t, b, pick, func(x int32) int32 { return x + 1 })
	case gpu.Buffer[uint32]:
		return change(t, b, pick, func(x uint32) uint32 { return x + 1 })
	case gpu.Buffer[float32]:
		return change(t, b, pick, func(x float32) float32 { return x + max(1, x, -x)/1000 })
	default:
		return change(t, b.(gpu.Buffer[float64]), pick, func(x float64) float64 { return x + max(1, x, -x)/1000 })
	}
}

func change[T number](t *testing.T, b gpu.Buffer[T], pick func(n int) int, to func(T) T) int {
	data, err := b.Download()
	if err != nil {
		t.Fatal(err)
	}
	index := pick(len(data))
	data[index] = to(data[index])
	if err := b.Write(data); err != nil {
		t.Fatal(err)
	}
	return index
}

func TestChecksCatchOneWrongElement(t *testing.T) {
	picks := []func(n int) int{
		func(int) int { return 0 }, func(n int) int { return n / 2 }, func(n int) int { return n - 1 },
	}
	for _, s := range slices.Concat(All(), Labs()) {
		run := func(beforeCheck func(string, any)) error {
			j := &job{ctx: t.Context(), device: open(t, gpu.Functional), beforeCheck: beforeCheck}
			return j.run(s, oddSize(s, 64))
		}
		var outputs []string
		if err := run(func(name string, _ any) { outputs = append(outputs, name) }); err != nil || len(outputs) == 0 {
			t.Fatalf("%s checks %v: %v", s.Name, outputs, err)
		}
		for _, victim := range outputs {
			for _, pick := range picks {
				damaged := -1
				err := run(func(name string, output any) {
					if name == victim {
						damaged = damage(t, output, pick)
					}
				})
				wrong, ok := errors.AsType[*CheckError](err)
				if !ok || !errors.Is(err, gpu.ErrMismatch) || wrong.Output != victim || wrong.Index != damaged {
					t.Errorf("%s with %s[%d] damaged: got %v", s.Name, victim, damaged, err)
				}
			}
		}
	}
}

func TestNaNIsWrong(t *testing.T) {
	j := &job{ctx: t.Context(), device: open(t, gpu.Functional)}
	output := upload(j, []float32{1, float32(math.NaN())})
	err := check(j, "y", output, tolerance{absolute: 0.5}, func(int) float64 { return 1 })
	if want := "wrong result: y[1] is NaN, but should be 1 to within 0.5"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestCancelledRunIsNotAFailedCheck(t *testing.T) {
	for _, s := range All() {
		ctx, cancel := context.WithCancel(t.Context())
		device, err := gpu.Open("mi300x", gpu.Options{Mode: gpu.Functional, Progress: func(gpu.Progress) { cancel() }})
		if err != nil {
			t.Fatal(err)
		}
		if err := s.Run(ctx, device, 64); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", s.Name, err)
		}
	}
}

func TestRefusalsStateTheRule(t *testing.T) {
	for _, c := range []struct {
		name string
		size int
		want string
	}{
		{"sgem", 1, `did you mean "sgemm"?`},
		{"raytracer", 1, "choose from vecadd, triad"},
		{"vecadd", 0, "from 1 to 1073741824 elements, not 0"},
		{"sgemm", 1 << 20, "from 1 to 16384 rows and columns"},
		{"fft", 1000, "power of two"},
	} {
		s, err := Find(c.name)
		if err == nil {
			err = s.Run(t.Context(), open(t, gpu.Functional), c.size)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s at %d: got %v, want %q", c.name, c.size, err, c.want)
		}
	}
}

func TestTargets(t *testing.T) {
	for _, s := range All() {
		want := []string{"gfx900", "gfx906", "gfx90a", "gfx942", "sm_35", "sm_80", "sm_90"}
		if s.Name == "hgemm" {
			want = []string{"gfx90a", "gfx942", "sm_80", "sm_90"}
		}
		if got := s.Targets(); !slices.Equal(got, want) {
			t.Errorf("%s has binaries for %v", s.Name, got)
		}
		if _, err := s.Binary("gfx1100"); err == nil || !strings.Contains(err.Error(), "only for "+strings.Join(want, ", ")) {
			t.Errorf("%s: got %v", s.Name, err)
		}
	}
}

// BenchmarkSamples reports speed at the default sizes, and the share of the
// time that goes to making inputs and checking outputs.
func BenchmarkSamples(b *testing.B) {
	for _, mode := range []gpu.Mode{gpu.Functional, gpu.Timing} {
		for _, s := range All() {
			b.Run(string(mode)+"/"+s.Name, func(b *testing.B) {
				var instructions, simulating float64
				for b.Loop() {
					device := open(b, mode)
					if err := s.Run(b.Context(), device, s.DefaultSize); err != nil {
						b.Fatal(err)
					}
					result := device.Result()
					simulating += result.Host.LaunchSeconds
					for _, launch := range result.Kernels {
						instructions += float64(launch.Instructions)
					}
				}
				b.ReportMetric(instructions/b.Elapsed().Seconds()/1e6, "Minst/s")
				b.ReportMetric(100*(1-simulating/b.Elapsed().Seconds()), "%host")
			})
		}
	}
}
