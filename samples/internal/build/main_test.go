package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
)

func TestCommittedBinariesAreCurrent(t *testing.T) {
	const dir = "../../kernels"
	toolchain.Need(t, toolchain.Clang)
	toolchain.Need(t, toolchain.Linker)
	fresh, err := compileAll(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*.hsaco"))
	if err != nil || len(paths) != len(fresh) || len(paths) == 0 {
		t.Fatalf("%d binaries for %d sources (%v)", len(paths), len(fresh), err)
	}
	for _, path := range paths {
		committed, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		// The files themselves differ with the packager, whom the linker names.
		a, b := parse(t, committed), parse(t, fresh[path])
		if !cmp.Equal(a.Text, b.Text) || !cmp.Equal(a.Kernels, b.Kernels) {
			t.Errorf("%s is not what its source compiles to; run go generate ./samples", path)
		}
	}
}

func parse(t *testing.T, data []byte) *codeobject.Object {
	t.Helper()
	o, err := codeobject.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return o
}
