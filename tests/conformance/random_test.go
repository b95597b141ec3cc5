package conformance

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/gpu"
)

var (
	seeds     = flag.Uint64("seeds", 2, "how many random programs to run")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first")
	keep      = flag.String("keep", "", "a folder in which to leave each program's source and binaries")
)

func TestRandomKernelsAgreeWithTheHost(t *testing.T) {
	for _, v := range []*vendor{&amd, &nvidia} {
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			t.Run(fmt.Sprint(v.name, "/seed", seed), func(t *testing.T) {
				t.Parallel()
				v.checkProgram(t, seed)
			})
		}
	}
}

func (v *vendor) checkProgram(t *testing.T, seed uint64) {
	program, input := Generate(v.Dialect, seed, v.kernels), v.Input(seed)
	keepFile(t, fmt.Sprint(seed, v.sourceSuffix), []byte(v.deviceSource(t, program.Source)))
	want := v.runOnHost(t, program, input)
	onPlatforms(t, func(p *platform) bool { return p.vendor == v }, func(t *testing.T, p *platform) {
		for _, b := range p.buildsFor(seed) {
			binary := p.build(t, program.Source, b.flags...)
			keepFile(t, fmt.Sprint(seed, "-", p.target, "-", b.name, v.binarySuffix), binary)
			for _, mode := range b.modes {
				t.Run(fmt.Sprint(b.name, "/", mode), func(t *testing.T) {
					d := p.load(t, mode, binary, input)
					for i, k := range program.Kernels {
						compare(t, k, d.run(t, k.Name, len(k.Rows)), want[i])
					}
				})
			}
		}
	})
}

// buildsFor returns the builds of a seed. Neighbouring platforms are half a turn
// apart, so that two of them try every build in few seeds.
func (p *platform) buildsFor(seed uint64) []build {
	if p.thorough {
		return p.builds
	}
	place := slices.IndexFunc(platforms, func(other platform) bool { return other.target == p.target })
	return p.builds[(seed+uint64(place*len(p.builds)/2))%uint64(len(p.builds)):][:1]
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

func (p *platform) load(t *testing.T, mode gpu.Mode, binary, input []byte) device {
	t.Helper()
	d := must(gpu.Open(p.gpu, gpu.Options{Mode: mode, Threads: 1}))(t)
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
	for _, d := range []Dialect{amd.Dialect, nvidia.Dialect} {
		if a, again, b := Generate(d, 1, 4), Generate(d, 1, 4), Generate(d, 2, 4); a.Source != again.Source || a.Source == b.Source {
			t.Error("a seed must give one program, and another seed another")
		}
	}
}
