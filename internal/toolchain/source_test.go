package toolchain_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/toolchain"
)

// machine is a folder that stands for all that is installed.
type machine struct {
	*testing.T
	root string
}

func bareMachine(t *testing.T) machine {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in programs are for Linux")
	}
	m := machine{t, t.TempDir()}
	for variable, dir := range map[string]string{"PATH": "bin", "ROCM_PATH": "rocm", "HIP_PATH": "hip", "XDG_CACHE_HOME": "cache", "TMPDIR": "tmp"} {
		t.Setenv(variable, filepath.Dir(m.add(dir+"/.keep", "")))
	}
	t.Setenv("LOCKSTEP_DEVICE_LIBS", "")
	return m
}

// add installs a shell script, which also serves as any other file.
func (m machine) add(name, script string) string {
	path := filepath.Join(m.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700)); err != nil {
		m.Fatal(err)
	}
	return path
}

// echo is a compiler whose output is its command line.
const echo = `for last; do :; done; echo "$0 $*" > "$last"`

const installedLibrary = "cache/lockstep/rocm/lib/amdgcn/bitcode/ocml.bc"

func TestEachMissingPartIsNamedAndROCmIsPreferred(t *testing.T) {
	m := bareMachine(t)
	source := m.add("k.hip", "")
	for _, step := range []struct{ install, want string }{
		{"", "clang-22 is not installed; run 'lockstep install-compilers'"},
		{"bin/clang-22", "ld.lld-22 is not installed"},
		{"bin/ld.lld-22", "ocml.bc is not installed"},
		{installedLibrary, "hip_runtime.h is not installed"},
		{"bin/hipcc", "/bin/hipcc --"},
		{"hip/include/hip/hip_runtime.h", "/bin/clang-22 --"},
		{"bin/amdclang", "/bin/amdclang --"},
		{"rocm/bin/amdclang", "/rocm/bin/amdclang --"},
	} {
		if step.install != "" {
			m.add(step.install, echo)
		}
		object, err := toolchain.Target("gfx906").CompileKernels(t.Context(), source)
		got := string(object)
		if errors.Is(err, toolchain.ErrMissing) {
			got = err.Error()
		} else if !strings.Contains(got, "--offload-arch=gfx906") || strings.Contains(got, "compat.h") != strings.Contains(got, "clang-22") {
			t.Errorf("with %s, the flags are %q: %v", step.install, got, err)
		}
		if !strings.Contains(got, step.want) {
			t.Errorf("with %s, got %q, want %q", step.install, got, step.want)
		}
	}
}

func TestAWrongLibraryFolderIsNotPassedOver(t *testing.T) {
	m := bareMachine(t)
	m.add(installedLibrary, "")
	t.Setenv("LOCKSTEP_DEVICE_LIBS", m.root)
	if _, err := toolchain.DeviceLibraries(); err == nil || !strings.Contains(err.Error(), "LOCKSTEP_DEVICE_LIBS is "+m.root) {
		t.Errorf("got %v", err)
	}
}

func TestCancellingEndsEveryStageAndLeavesNothing(t *testing.T) {
	m := bareMachine(t)
	// The child holds the output open, so the call returns only once it has died.
	started := filepath.Join(m.root, "started")
	m.add("bin/amdclang", `: > "$TMPDIR/stage.o"; /bin/sleep 1000 & : > '`+started+`'; wait`)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for _, err := os.Stat(started); err != nil && ctx.Err() == nil; _, err = os.Stat(started) {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	if _, err := toolchain.GFX942.CompileKernels(ctx, m.add("k.cl", "")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if left, _ := os.ReadDir(os.TempDir()); len(left) != 1 {
		t.Errorf("%v are left", left)
	}
}

func TestInstallingDoesOnlyWhatIsNeeded(t *testing.T) {
	m := bareMachine(t)
	if _, err := toolchain.PlanInstall(t.Context(), toolchain.HIP); err == nil || !strings.Contains(err.Error(), "install ROCm") {
		t.Errorf("without apt-get, got %v", err)
	}
	m.add("bin/apt-get", `echo "apt-get $*"`)
	m.add("bin/sudo", `"$@"`)
	m.add("bin/dpkg-query", `[ "$3" != lld-22 ] && printf installed`)
	plan, err := toolchain.PlanInstall(t.Context(), toolchain.HIP)
	if err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	if err := plan.Run(t.Context(), &log); !errors.Is(err, toolchain.ErrMissing) || log.Len() > 0 {
		t.Errorf("without micromamba, got %v after %q", err, &log)
	}

	m.add("bin/micromamba", `echo "micromamba $1 $4"`)
	want := "apt-get update\napt-get install --yes --no-install-recommends lld-22\nmicromamba create " + m.root + "/cache/lockstep/rocm\n"
	if err := plan.Run(t.Context(), &log); err != nil || log.String() != want {
		t.Errorf("got %q (%v), want %q", &log, err, want)
	}

	m.add("bin/dpkg-query", "printf installed")
	m.add(installedLibrary, "")
	if plan, err := toolchain.PlanInstall(t.Context(), toolchain.HIP); err != nil || len(plan) > 0 {
		t.Errorf("with everything there, got %v: %v", plan, err)
	}
}

func TestInstallingCUDA(t *testing.T) {
	m := bareMachine(t)
	t.Setenv("CUDA_PATH", "")
	t.Setenv("LOCKSTEP_CUDA11", "")
	if _, err := toolchain.Find(toolchain.NVCC); err == nil {
		t.Skip("the system has a toolkit of its own")
	}
	m.add("bin/g++", "")
	m.add("bin/clang-22", "")
	for _, step := range []struct {
		installed string
		want      []string
	}{{"", []string{"cuda", "cuda11"}}, {"cuda/bin/nvcc", []string{"cuda11"}}, {"cuda11/lib/libnvrtc.so.11.2", nil}} {
		if step.installed != "" {
			m.add("cache/lockstep/"+step.installed, "")
		}
		plan, err := toolchain.PlanInstall(t.Context(), toolchain.Kepler)
		var prefixes []string
		for _, command := range plan {
			prefixes = append(prefixes, filepath.Base(command[4]))
		}
		if err != nil || !slices.Equal(prefixes, step.want) {
			t.Errorf("with %q, got %v: %v", step.installed, plan, err)
		}
	}
}
