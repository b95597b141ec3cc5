package toolchain

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// TB is the part of testing.TB that the helpers below use. It keeps package
// testing out of the product.
type TB interface {
	Helper()
	Context() context.Context
	Fatal(args ...any)
	Skip(args ...any)
	TempDir() string
}

// Need returns the path of a program. If that is missing it skips the test,
// or fails it where the environment has CI=true.
func Need(t TB, program string) string {
	t.Helper()
	path, err := Find(program)
	stopOn(t, err)
	return path
}

// Assemble is GFX942.Assemble for tests. It treats a missing program as Need does.
func Assemble(t TB, source string) []byte {
	t.Helper()
	return AssembleFor(t, GFX942, source)
}

// AssembleFor is Assemble for any target.
func AssembleFor(t TB, target Target, source string) []byte {
	t.Helper()
	object, err := target.Assemble(t.Context(), source)
	stopOn(t, err)
	return object
}

// CompileHIP is GFX942.CompileHIP for tests. It treats a missing program as Need does.
func CompileHIP(t TB, source string, flags ...string) []byte {
	t.Helper()
	return CompileHIPFor(t, GFX942, source, flags...)
}

// CompileHIPFor is CompileHIP for any target.
func CompileHIPFor(t TB, target Target, source string, flags ...string) []byte {
	t.Helper()
	object, err := target.CompileHIP(t.Context(), source, flags...)
	stopOn(t, err)
	return object
}

// CompileCUDAFor is [Target.CompileCUDA] for tests. It treats a missing program as Need does.
func CompileCUDAFor(t TB, target Target, source string, flags ...string) []byte {
	t.Helper()
	cubin, err := target.CompileCUDA(t.Context(), source, flags...)
	stopOn(t, err)
	return cubin
}

// AssemblePTXFor is [AssemblePTX] for tests. It treats a missing program as Need does.
func AssemblePTXFor(t TB, target Target, ptx string) []byte {
	t.Helper()
	cubin, err := AssemblePTX(t.Context(), []byte(ptx), string(target))
	stopOn(t, err)
	return cubin
}

// BuildCUDAProgram compiles a whole CUDA program with nvcc's flags, and returns
// the executable's path. It has the shared runtime unless they say otherwise.
func BuildCUDAProgram(t TB, target Target, source string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	path, executable := filepath.Join(dir, "program.cu"), filepath.Join(dir, "program")
	stopOn(t, os.WriteFile(path, []byte(source), 0o600))
	cmd, err := target.nvcc(t.Context(), dir, append([]string{path, "-o", executable}, flags...))
	stopOn(t, err)
	stopOn(t, runQuietly(t.Context(), cmd))
	return executable
}

// NeedCUDA stops a test, as Need does, unless users' CUDA files can be compiled for target.
func NeedCUDA(t TB, target Target) {
	t.Helper()
	Need(t, NVCC)
	if target.isKepler() {
		Need(t, Clang)
		_, err := NVRTC()
		stopOn(t, err)
	}
}

func stopOn(t TB, err error) {
	t.Helper()
	switch {
	case errors.Is(err, ErrMissing) && os.Getenv("CI") != "true":
		t.Skip(err)
	case err != nil:
		t.Fatal(err)
	}
}

// NeedDeviceLibraries is DeviceLibraries for tests. It treats their absence as Need does.
func NeedDeviceLibraries(t TB) string {
	t.Helper()
	dir, err := DeviceLibraries()
	stopOn(t, err)
	return dir
}

// NeedHIP stops a test, as Need does, unless users' HIP and OpenCL files can be compiled.
func NeedHIP(t TB) {
	t.Helper()
	_, err := findCompiler(hip)
	stopOn(t, err)
}
