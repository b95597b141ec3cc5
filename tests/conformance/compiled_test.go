package conformance

import (
	"crypto/sha256"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/gpu"
)

var update = flag.Bool("update", false, "rebuild the compiled kernels, and their expected outputs on the host")

// The compiled set: seed 0, of which unoptimised code has only the first few
// kernels, being large. Each line of the expectations gives a kernel's name, its
// rows, and the SHA-256 of what the host computed.
const expectationsFile = "testdata/compiled.txt"

var compiledKernels = map[string]int{"-O0": 4, "-O3": 32}

func compiledFile(flag string) string { return "testdata/compiled" + flag + ".hipfb" }

// TestCompiledKernelsAgreeWithTheHost needs no compiler.
func TestCompiledKernelsAgreeWithTheHost(t *testing.T) {
	if *update {
		rebuild(t)
	}
	lines := strings.SplitAfter(string(must(os.ReadFile(expectationsFile))(t)), "\n")
	for flag, kernels := range compiledKernels {
		for _, mode := range []gpu.Mode{gpu.Functional, gpu.Timing} {
			t.Run(flag+"/"+string(mode), func(t *testing.T) {
				d := amd.load(t, mode, must(os.ReadFile(compiledFile(flag)))(t), Input(0))
				for _, want := range lines[:kernels] {
					var name string
					var rows int
					must(fmt.Sscan(want, &name, &rows))(t)
					if expectation(t, name, d.run(t, name, rows)) != want {
						t.Errorf("%s is wrong; to see where, run the test of random kernels", name)
					}
				}
			})
		}
	}
}

func expectation(t *testing.T, kernel string, output []uint64) string {
	t.Helper()
	return fmt.Sprintf("%s %d %x\n", kernel, len(output)/Threads, sha256.Sum256(must(binary.Append(nil, binary.LittleEndian, output))(t)))
}

func rebuild(t *testing.T) {
	t.Helper()
	files := map[string][]byte{}
	for flag, kernels := range compiledKernels {
		files[compiledFile(flag)] = amd.build(t, Generate(amd.Dialect, 0, kernels), flag, "--gpu-bundle-output", "--offload-compress")
	}
	p := Generate(amd.Dialect, 0, compiledKernels["-O3"])
	for i, output := range amd.runOnHost(t, p, Input(0)) {
		files[expectationsFile] = append(files[expectationsFile], expectation(t, p.Kernels[i].Name, output)...)
	}
	for name, data := range files {
		if err := os.WriteFile(name, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
