package toolchain

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

//go:embed compat.h
var compatHeader []byte

// A language is what a source file is written in.
type language int

const (
	notSource language = iota
	hip
	openCL
	assembly
	cuda
	ptx
)

func languageOf(path string) language {
	switch filepath.Ext(path) {
	case ".hip", ".cpp", ".cc", ".cxx":
		return hip
	case ".cl":
		return openCL
	case ".s", ".S":
		return assembly
	case ".cu":
		return cuda
	case ".ptx":
		return ptx
	}
	return notSource
}

// IsSource reports whether a file's name is that of source code.
func IsSource(path string) bool { return languageOf(path) != notSource }

// IsNVIDIASource reports whether a file's name is that of CUDA or PTX.
func IsNVIDIASource(path string) bool { return languageOf(path) == cuda || languageOf(path) == ptx }

// A compiler is a clang, and the flags that lead it to its headers and libraries.
type compiler struct {
	path  string
	flags []string
	// compat says that the HIP headers may be older than the compiler.
	compat bool
}

// findCompiler prefers ROCm, whose parts belong together. A distribution's hipcc
// comes last, since it may be too old for the target.
func findCompiler(l language) (compiler, error) {
	rocm := cmp.Or(os.Getenv("ROCM_PATH"), "/opt/rocm")
	for _, name := range []string{filepath.Join(rocm, "bin", "amdclang"), "amdclang"} {
		if path, err := exec.LookPath(name); err == nil {
			return compiler{path: path}, nil
		}
	}
	c, err := findLLVM(l)
	if err != nil && l == hip {
		if path, err := exec.LookPath("hipcc"); err == nil {
			return compiler{path: path}, nil
		}
	}
	return c, err
}

// systemPrefix is where Debian puts the HIP headers.
const systemPrefix = "/usr"

func findLLVM(l language) (c compiler, err error) {
	if c.path, err = Find(Clang); err != nil {
		return c, err
	}
	if _, err := Find(Linker); err != nil || l == assembly {
		return c, err
	}
	libraries, err := DeviceLibraries()
	c.flags = []string{"--rocm-device-lib-path=" + libraries}
	if err != nil || l == openCL {
		// The optimiser turns printf into calls of the libraries, which must be linked after it.
		c.flags = append(c.flags, "-Xclang", "-mlink-builtin-bitcode-postopt")
		return c, err
	}
	prefix := cmp.Or(os.Getenv("HIP_PATH"), systemPrefix)
	if header := filepath.Join(prefix, "include", "hip", "hip_runtime.h"); !exists(header) {
		return c, missing(header, "on Debian it comes with apt-get install "+hipPackage+"; HIP_PATH names another prefix")
	}
	// The second flag lets the rocPRIM of the same age compile.
	c.flags = append(c.flags, "--rocm-path="+prefix, "-Wno-missing-template-arg-list-after-template-kw")
	c.compat = true
	return c, nil
}

// HIPMajor returns the version of the runtime that programs are compiled for: 5
// if the headers are of HIP 5, and otherwise 6. Some structures differ.
func HIPMajor(ctx context.Context) int {
	c, err := findCompiler(hip)
	if err != nil {
		return 6
	}
	// A compiler that fails here fails again, and is quoted, when it compiles.
	banner, _ := exec.CommandContext(ctx, c.path, append(c.flags, "-v")...).CombinedOutput()
	if regexp.MustCompile(`Found HIP installation: .*, version 5\.`).Match(banner) {
		return 5
	}
	return 6
}

// librariesVariable overrides where the device libraries are looked for.
const librariesVariable = "LOCKSTEP_DEVICE_LIBS"

// DeviceLibraries returns the folder that holds ROCm's ocml.bc and its fellows.
func DeviceLibraries() (string, error) {
	if dir := os.Getenv(librariesVariable); dir != "" {
		if !exists(filepath.Join(dir, "ocml.bc")) {
			return "", fmt.Errorf("%s is %s, which holds no ocml.bc; correct or unset it", librariesVariable, dir)
		}
		return filepath.Abs(dir)
	}
	prefix, err := userPrefix(rocmFolder)
	if dir := librariesIn(prefix); err == nil && exists(filepath.Join(dir, "ocml.bc")) {
		return dir, nil
	}
	return "", missing("ROCm's device library ocml.bc", "or set "+librariesVariable+" to a folder that holds it")
}

// The folders of the user's cache into which conda-forge's packages are installed.
const (
	rocmFolder   = "rocm"
	cudaFolder   = "cuda"
	keplerFolder = "cuda11"
)

func userPrefix(folder string) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "lockstep", folder), err
}

func librariesIn(prefix string) string { return filepath.Join(prefix, "lib", "amdgcn", "bitcode") }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
