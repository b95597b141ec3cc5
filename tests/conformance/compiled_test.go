package conformance

import (
	"crypto/sha256"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/lockstep/lockstep/internal/toolchain"
)

var update = flag.Bool("update", false, "rebuild the compiled kernels, and their expected outputs on the host")

// compiled is a committed build of the first kernels of seed 0.
type compiled struct {
	target toolchain.Target
	build  string
	// kernels is few for unoptimised code, which is large.
	kernels int
}

var compiledSet = []compiled{
	{toolchain.GFX942, "O0", 4}, {toolchain.GFX942, "O3", 32},
	{toolchain.SM80, "O3", 8}, {toolchain.SM80, "O0", 2},
	{toolchain.SM90, "spills", 8}, {toolchain.SM90, "O0", 2},
	{toolchain.SM35, "O3", 8},
}

func (c compiled) platform() *platform {
	return &platforms[slices.IndexFunc(platforms, func(p platform) bool { return p.target == c.target })]
}

func (c compiled) name() string { return fmt.Sprint(c.target, "-", c.build) }

func (c compiled) file() string {
	return "testdata/compiled/" + c.name() + c.platform().binarySuffix + ".zst"
}

// Each line of the expectations gives a kernel's name, its rows, and the SHA-256
// of what the host computed.
func (c compiled) expectationsFile() string { return "testdata/compiled/" + c.name() + ".txt" }

// TestCompiledKernelsAgreeWithTheHost needs no compiler.
func TestCompiledKernelsAgreeWithTheHost(t *testing.T) {
	for _, c := range compiledSet {
		t.Run(c.name(), func(t *testing.T) {
			if *update {
				c.rebuild(t)
			}
			code := must(zstd.DecodeTo(nil, must(os.ReadFile(c.file()))(t)))(t)
			lines := strings.SplitAfter(string(must(os.ReadFile(c.expectationsFile()))(t)), "\n")
			for _, mode := range bothModes {
				t.Run(string(mode), func(t *testing.T) {
					checkExpectations(t, c.platform().load(t, mode, code, c.platform().Input(0)), lines[:c.kernels])
				})
			}
		})
	}
}

func checkExpectations(t *testing.T, d device, lines []string) {
	t.Helper()
	for _, want := range lines {
		var name string
		var rows int
		must(fmt.Sscan(want, &name, &rows))(t)
		if expectation(t, name, d.run(t, name, rows)) != want {
			t.Errorf("%s is wrong; to see where, run the test of random kernels", name)
		}
	}
}

func expectation(t *testing.T, kernel string, output []uint64) string {
	t.Helper()
	return fmt.Sprintf("%s %d %x\n", kernel, len(output)/Threads, sha256.Sum256(must(binary.Append(nil, binary.LittleEndian, output))(t)))
}

func (c compiled) rebuild(t *testing.T) {
	t.Helper()
	p := c.platform()
	program := Generate(p.Dialect, 0, c.kernels)
	flags := p.builds[slices.IndexFunc(p.builds, func(b build) bool { return b.name == c.build })].flags
	packer := must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression)))(t)
	files := map[string][]byte{c.file(): packer.EncodeAll(p.build(t, program.Source, flags...), nil)}
	for i, output := range p.runOnHost(t, program, p.Input(0)) {
		files[c.expectationsFile()] = append(files[c.expectationsFile()], expectation(t, program.Kernels[i].Name, output)...)
	}
	for name, data := range files {
		if err := os.WriteFile(name, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
