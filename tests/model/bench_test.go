package model

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/testconfig"
)

// bench runs small kernels on one device.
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

func newBench(t *testing.T, settings ...string) *bench {
	t.Helper()
	device := must(gpu.New(testconfig.MI300X(t, settings...), gpu.Options{}))(t)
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
