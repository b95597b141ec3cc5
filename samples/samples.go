// Package samples holds Lockstep's built-in workloads. Each is a kernel in
// kernels/NAME.hip, its committed binaries, and a Go function that makes inputs,
// launches the kernel through package gpu, and checks every output element.
package samples

//go:generate go run ../internal/kernelbuild

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/suggest"
	"github.com/lockstep/lockstep/internal/toolchain"
)

//go:embed kernels/*/*.hsaco kernels/*/*.cubin
var binaries embed.FS

// Sample is a workload that runs at any of a range of sizes.
type Sample struct {
	Name    string
	Summary string
	// SizeMeans says what the size counts, as a plural noun: "elements".
	SizeMeans string
	// DefaultSize takes about a second or less in timing mode.
	DefaultSize, MaxSize int
	// PowerOfTwo says that the size must be one.
	PowerOfTwo bool

	run func(j *job, size int) error
}

// What sizes count.
const (
	elements = "elements"
	side     = "rows and columns"
)

// The upper limits keep the kernels' 32-bit indices from overflowing, and the
// host's copies of inputs to about 256 MiB.
var all = []Sample{
	{"vecadd", "Add two vectors", elements, 1 << 20, 1 << 30, false, vecadd},
	{"triad", "STREAM triad in double precision", elements, 1 << 19, 1 << 30, false, triad},
	{"sgemm", "Matrix product, tiled through shared memory", side, 448, 1 << 14, false, sgemm},
	{"hgemm", "Half-precision matrix product on the matrix cores", side, 640, 1 << 14, false, hgemm},
	{"transpose", "Matrix transpose through shared memory", side, 1024, 1 << 15, false, transpose},
	{"reduce", "Sum with shuffles, shared memory and an atomic", elements, 1 << 21, 1 << 30, false, reduce},
	{"scan", "Prefix sums in several launches", elements, 1 << 19, 1 << 30, false, scan},
	{"histogram", "Count byte values with shared-memory atomics", "bytes", 1 << 21, 1 << 30, false, histogram},
	{"stencil", "Nine-point stencil on shared-memory tiles", side, 1024, 1 << 15, false, stencil},
	{"conv2d", "5x5 image filter that relies on the caches", side, 512, 1 << 15, false, conv2d},
	{"fir", "16-tap FIR filter", elements, 1 << 18, 1 << 30, false, fir},
	{"spmv", "Sparse matrix times vector, in CSR form", "rows", 1 << 15, 1 << 22, false, spmv},
	{"bfs", "Breadth-first search of a random graph", "vertices", 1 << 15, 1 << 22, false, bfs},
	{"nbody", "Eight steps of all-pairs gravity", "bodies", 1024, 1 << 16, false, nbody},
	{"fft", "Radix-2 FFT with a launch for each pass", "points", 1 << 16, 1 << 23, true, fft},
	{"attention", "Fused softmax attention, one head of width 64", "tokens", 384, 1 << 15, false, attention},
	{"atax", "A'(Ax), with strided loads and few waves", side, 512, 1 << 14, false, atax},
}

// All returns the samples.
func All() []Sample { return slices.Clone(all) }

// Find returns the sample or lab with a name. Its error suggests the nearest name.
func Find(name string) (Sample, error) {
	var names []string
	among, kind := all, "sample"
	if strings.HasPrefix(name, LabPrefix) {
		among, kind = labs, "lab"
	}
	for _, s := range among {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Sample{}, fmt.Errorf("there is no %s named %q; %s", kind, name, suggest.Hint(name, names))
}

// Targets lists the processors, such as "gfx942", that the sample has binaries for.
func (s Sample) Targets() []string {
	files, dir, name := s.home()
	paths, _ := fs.Glob(files, dir+"*/"+name+".*") // only a malformed pattern fails
	for i, p := range paths {
		paths[i] = path.Base(path.Dir(p))
	}
	return paths
}

// Binary returns the sample's code object or cubin for one of its Targets.
func (s Sample) Binary(target string) ([]byte, error) {
	extension := ".hsaco"
	if toolchain.Target(target).IsNVIDIA() {
		extension = ".cubin"
	}
	files, dir, name := s.home()
	data, err := files.ReadFile(dir + target + "/" + name + extension)
	if err != nil {
		return nil, fmt.Errorf("sample %s (%s) has no binary for %s, only for %s; choose a GPU of one of those targets",
			s.Name, s.Summary, target, strings.Join(s.Targets(), ", "))
	}
	return data, nil
}

// home returns the folder that has a folder of binaries for each target, and the
// name of the sample's own, without its extension.
func (s Sample) home() (files embed.FS, dir, name string) {
	if name, isLab := strings.CutPrefix(s.Name, LabPrefix); isLab {
		return labFiles, "labs/kernels/", name
	}
	return binaries, "kernels/", s.Name
}

// CheckSize returns an error that states the rule, if Run would refuse a size.
func (s Sample) CheckSize(size int) error {
	switch {
	case size < 1 || size > s.MaxSize:
		return fmt.Errorf("%s takes a size from 1 to %d %s, not %d", s.Name, s.MaxSize, s.SizeMeans, size)
	case s.PowerOfTwo && size&(size-1) != 0:
		return fmt.Errorf("%s takes a size that is a power of two, such as %d, not %d", s.Name, s.DefaultSize, size)
	default:
		return nil
	}
}

// Run runs the sample on a device and checks all its outputs. A wrong output
// gives a *CheckError. The measurements are in the device's result.
func (s Sample) Run(ctx context.Context, device *gpu.Device, size int) error {
	j := &job{ctx: ctx, device: device}
	return j.run(s, size)
}
