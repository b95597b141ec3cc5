package toolchain

import (
	"context"
	"errors"
	"os"
)

// TB is the part of testing.TB that the helpers below use. It keeps package
// testing out of the product.
type TB interface {
	Helper()
	Context() context.Context
	Fatal(args ...any)
	Skip(args ...any)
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
