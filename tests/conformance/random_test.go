package conformance

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/gpu"
)

var (
	seeds     = flag.Uint64("seeds", 2, "how many random programs to run")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first")
	keep      = flag.String("keep", "", "a folder in which to leave each program's source and binaries")
)

const kernelsPerProgram = 8

// builds are the ways in which a program is compiled. Some also run in timing
// mode, which interleaves waves differently.
var builds = []build{
	{"-O0", []gpu.Mode{gpu.Functional}},
	{"-O3", []gpu.Mode{gpu.Functional, gpu.Timing}},
}

type build struct {
	flag  string
	modes []gpu.Mode
}

func TestRandomKernelsAgreeWithTheHost(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			p, input := Generate(amd.Dialect, seed, kernelsPerProgram), Input(seed)
			keepFile(t, fmt.Sprint(seed, ".hip"), []byte(amd.withHeaders(t, p.Source, amd.deviceHeader)))
			want := amd.runOnHost(t, p, input)
			check := func(v *vendor, b build) {
				binary := v.build(t, p, b.flag)
				keepFile(t, fmt.Sprint(seed, "-", v.target, b.flag, ".hsaco"), binary)
				for _, mode := range b.modes {
					t.Run(fmt.Sprint(v.target, b.flag, "/", mode), func(t *testing.T) {
						d := v.load(t, mode, binary, input)
						for i, k := range p.Kernels {
							compare(t, k, d.run(t, k.Name, len(k.Rows)), want[i])
						}
					})
				}
			}
			for _, b := range builds {
				check(&amd, b)
			}
			// Compiling takes most of the time, so these take the builds in turn.
			for i := range olderAMD {
				check(&olderAMD[i], builds[(seed+uint64(i))%uint64(len(builds))])
			}
		})
	}
}

func keepFile(t *testing.T, name string, data []byte) {
	t.Helper()
	if *keep == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(*keep, name), data, 0o644); err != nil {
		t.Fatal(err)
	}
}

// compare reports the first wrong row, since later ones usually follow from it.
func compare(t *testing.T, k Kernel, got, want []uint64) {
	t.Helper()
	for row, source := range k.Rows {
		var wrong []string
		for i := row * Threads; i < (row+1)*Threads; i++ {
			if got[i] != want[i] {
				wrong = append(wrong, fmt.Sprintf("thread %d has %#x, want %#x", i%Threads, got[i], want[i]))
			}
		}
		if wrong != nil {
			t.Errorf("%s, row %d: %d wrong: %s\n%s", k.Name, row, len(wrong), strings.Join(wrong[:min(len(wrong), 3)], "; "), source)
			return
		}
	}
}

// device is a GPU with a program and its input in place.
type device struct {
	*gpu.Device
	module *gpu.Module
	input  gpu.Buffer[byte]
}

func (v *vendor) load(t *testing.T, mode gpu.Mode, binary, input []byte) device {
	t.Helper()
	d := must(gpu.Open(v.gpu, gpu.Options{Mode: mode, Threads: 1}))(t)
	return device{d, must(d.Load(binary))(t), must(gpu.Upload(d, "in", input))(t)}
}

// run launches a kernel and returns its rows.
func (d device) run(t *testing.T, kernel string, rows int) []uint64 {
	t.Helper()
	output := must(gpu.Alloc[uint64](d.Device, "out", rows*Threads))(t)
	if err := output.Fill(Blank); err != nil {
		t.Fatal(err)
	}
	geometry := gpu.Geometry{Grid: gpu.Dim{Groups}, Block: gpu.Dim{GroupSize}}
	if err := must(d.module.Kernel(kernel))(t).Launch(t.Context(), geometry, d.input, output); err != nil {
		t.Fatal(err)
	}
	return must(output.Download())(t)
}

func TestGenerateDependsOnlyOnItsSeed(t *testing.T) {
	a, again, b := Generate(amd.Dialect, 1, 4), Generate(amd.Dialect, 1, 4), Generate(amd.Dialect, 2, 4)
	if a.Source != again.Source || a.Source == b.Source {
		t.Error("a seed must give one program, and another seed another")
	}
}
