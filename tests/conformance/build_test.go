package conformance

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
)

// vendor is a dialect, and what it takes to compile and run it.
type vendor struct {
	Dialect
	gpu, deviceHeader, hostHeader string
	target                        toolchain.Target
}

var amd = vendor{
	Dialect: Dialect{
		WaveSize: 64,
		Intrinsics: []string{
			"pick_bytes($x, $x, $x & 0x0f0f0f0f)", "align_bytes($x, $x, $x % 4)", "byte_distance($x, $x, $x)",
			"signed_dot($x, $x, $x)", "signed_field($x, $x % 16, $x % 16)",
		},
		LaneMove: amdLaneMove,
	},
	gpu: "mi300x", deviceHeader: "amd.h", hostHeader: "amd_on_host.h", target: toolchain.GFX942,
}

// olderAMD is amd on each of the other targets.
var olderAMD = []vendor{amd.on("mi250x", "gfx90a"), amd.on("radeon7", "gfx906"), amd.on("vega64", "gfx900")}

func (v *vendor) on(preset string, target toolchain.Target) vendor {
	other := *v
	other.gpu, other.target = preset, target
	return other
}

func amdLaneMove(r *rand.Rand) string {
	if r.IntN(5) == 0 {
		return fmt.Sprintf("swizzle<%#x>", pick(r, []int{r.IntN(0x8000), 0x8000 + r.IntN(0x100)}))
	}
	control := pick(r, []int{
		r.IntN(0x100), 0x101 + r.IntN(15), 0x111 + r.IntN(15), 0x121 + r.IntN(15),
		0x130 + 4*r.IntN(4), 0x140 + r.IntN(4), 0x150 + r.IntN(16),
	})
	rows, banks := pick(r, []int{15, r.IntN(16)}), pick(r, []int{15, r.IntN(16)})
	// The manual leaves open what a broadcast gives the rows before its source.
	switch control {
	case 0x142:
		rows &^= 1
	case 0x143:
		rows &^= 3
	}
	return fmt.Sprintf("dpp<%#x, %d, %d, %d>", control, rows, banks, r.IntN(2))
}

// exactFlags keep both compilers to the arithmetic that is written.
var exactFlags = []string{"-ffp-contract=off", "-fno-strict-aliasing", "-w"}

// withHeaders returns the whole source for one platform.
func (v *vendor) withHeaders(t *testing.T, source string, platform ...string) string {
	t.Helper()
	text := fmt.Appendf(nil, "#define GROUP_SIZE %d\n#define THREADS %d\n#define WAVE_SIZE %d\n#define BLANK %#xull\n",
		GroupSize, Threads, v.WaveSize, uint64(Blank))
	for _, name := range append(append([]string{"types.h"}, platform...), "common.h") {
		text = append(text, must(os.ReadFile(filepath.Join("testdata", name)))(t)...)
	}
	return string(text) + source
}

func (v *vendor) build(t *testing.T, p Program, flags ...string) []byte {
	t.Helper()
	return toolchain.CompileHIPFor(t, v.target, v.withHeaders(t, p.Source, v.deviceHeader), append(flags, exactFlags...)...)
}

// runOnHost returns the output of each kernel. The host traps on undefined
// behaviour, which would be a fault of the generator.
func (v *vendor) runOnHost(t *testing.T, p Program, input []byte) [][]uint64 {
	t.Helper()
	main := "int main() {\nif (!fread(host::input, INPUT_BYTES, 1, stdin)) return 1;\n"
	for _, k := range p.Kernels {
		main += fmt.Sprintf("host::launch<%d>(%s);\n", len(k.Rows), k.Name)
	}
	source := v.withHeaders(t, p.Source+main+"}\n", "host.h", v.hostHeader)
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
	command(t, []byte(source), toolchain.Need(t, toolchain.Clang), slices.Concat(exactFlags, flags, []string{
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
