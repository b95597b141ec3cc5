package conformance

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
)

// exactClang keeps clang to the arithmetic that is written.
var exactClang = []string{"-ffp-contract=off", "-fno-strict-aliasing", "-w"}

// headers returns what goes before a program on one platform.
func (v *vendor) headers(t *testing.T, platform ...string) string {
	t.Helper()
	text := fmt.Appendf(nil, "#define GROUP_SIZE %d\n#define THREADS %d\n#define WAVE_SIZE %d\n#define BLANK %#xull\n",
		GroupSize, Threads, v.WaveSize, uint64(Blank))
	for _, name := range slices.Concat([]string{"types.h"}, platform, []string{"common.h"}) {
		text = append(text, must(os.ReadFile(filepath.Join("testdata", name)))(t)...)
	}
	return string(text)
}

// deviceSource returns a whole program for a GPU. Its namespace hides the names that CUDA has too.
func (v *vendor) deviceSource(t *testing.T, source string) string {
	t.Helper()
	return "namespace conformance {\n" + v.headers(t, v.deviceHeaders...) + source + "}\n"
}

func (p *platform) build(t *testing.T, source string, flags ...string) []byte {
	t.Helper()
	return p.compile(t, p.target, p.deviceSource(t, source), slices.Concat(flags, p.exactFlags)...)
}

// runOnHost returns the output of each kernel. The host traps on undefined
// behaviour, which would be a fault of the generator.
func (v *vendor) runOnHost(t *testing.T, p Program, input []byte) [][]uint64 {
	t.Helper()
	main := "int main() {\nif (!fread(host::input, INPUT_BYTES, 1, stdin)) return 1;\n"
	for _, k := range p.Kernels {
		main += fmt.Sprintf("host::launch<%d>(%s);\n", len(k.Rows), k.Name)
	}
	source := v.headers(t, "host.h", v.hostHeader, "clang.h") + p.Source + main + "}\n"
	program := buildOnHost(t, source, "-fsanitize=undefined", "-fsanitize-trap=undefined", fmt.Sprint("-DINPUT_BYTES=", len(input)))

	stream := bytes.NewReader(command(t, input, program))
	outputs := make([][]uint64, len(p.Kernels))
	for i, k := range p.Kernels {
		outputs[i] = make([]uint64, len(k.Rows)*Threads)
		if err := binary.Read(stream, binary.NativeEndian, outputs[i]); err != nil {
			t.Fatal(err)
		}
	}
	return outputs
}

// buildOnHost compiles C++ and returns the path of the executable.
func buildOnHost(t *testing.T, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "host")
	command(t, []byte(source), toolchain.Need(t, toolchain.Clang), slices.Concat(exactClang, flags, []string{
		"-x", "c++", "-std=c++17", "-fno-exceptions", "-fexcess-precision=16", "-", "-o", program, "-lm",
	})...)
	return program
}

func command(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &complaints)
	}
	return output
}

// must ends the test on an error: must(f())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
