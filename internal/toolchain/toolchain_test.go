package toolchain_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
)

const kernel = `extern "C" __global__ void k(float *x) {
  atomicAdd(x + blockIdx.x * blockDim.x + threadIdx.x, expf(x[gridDim.y]));
}`

func TestResultsAreLinkedCodeObjects(t *testing.T) {
	for name, object := range map[string][]byte{
		"assembled":       toolchain.Assemble(t, "s_endpgm"),
		"compiled":        toolchain.CompileHIP(t, kernel),
		"compiled at -O0": toolchain.CompileHIP(t, kernel, "-O0"),
	} {
		f, err := elf.NewFile(bytes.NewReader(object))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if f.Machine != elf.EM_AMDGPU || f.Type != elf.ET_DYN {
			t.Errorf("%s: got a %v for %v", name, f.Type, f.Machine)
		}
	}
}

func TestCompilingIsReproducible(t *testing.T) {
	if !bytes.Equal(toolchain.CompileHIP(t, kernel, "-g"), toolchain.CompileHIP(t, kernel, "-g")) {
		t.Error("two builds of one source differ")
	}
}

func TestErrorsQuoteTheCompiler(t *testing.T) {
	toolchain.Need(t, toolchain.Clang)
	toolchain.Need(t, toolchain.Linker)
	_, err := toolchain.GFX942.CompileHIP(t.Context(), "__global__ void k() { misspelt(); }")
	if err == nil || !strings.Contains(err.Error(), "misspelt") {
		t.Errorf("got %v", err)
	}
}

func TestMissingProgramSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := toolchain.GFX942.Assemble(t.Context(), "s_endpgm")
	if !errors.Is(err, toolchain.ErrMissing) || !strings.Contains(err.Error(), "apt-get install") {
		t.Errorf("got %v", err)
	}
}

// outcome records how a helper stops a test.
type outcome struct {
	*testing.T
	how string
}

func (o *outcome) Skip(...any)  { o.how = "skip" }
func (o *outcome) Fatal(...any) { o.how = "fail" }

func TestMissingProgramFailsOnlyInCI(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for ci, want := range map[string]string{"": "skip", "true": "fail"} {
		t.Setenv("CI", ci)
		got := &outcome{T: t}
		toolchain.Need(got, toolchain.Clang)
		if got.how != want {
			t.Errorf("CI=%q: got %q, want %q", ci, got.how, want)
		}
	}
}
