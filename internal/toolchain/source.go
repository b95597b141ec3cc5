package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The files of a build's scratch folder.
const (
	compatName  = "lockstep_compat.h"
	runtimeName = "libamdhip64.so"
)

// CompileKernels compiles the device code in a user's HIP, OpenCL or assembly
// file to a code object. A HIP file need not include hip_runtime.h.
func (t Target) CompileKernels(ctx context.Context, path string) (object []byte, err error) {
	c, err := t.compilerFor(path)
	if err != nil {
		return nil, err
	}
	err = inScratch(map[string][]byte{compatName: compatHeader}, func(dir string) error {
		args := slices.Concat(c.flags, []string{"-target", "amdgcn-amd-amdhsa", "-mcpu=" + string(t)})
		switch languageOf(path) {
		case hip:
			args = append(c.hipFlags(dir), "--offload-arch="+string(t), "--cuda-device-only", "--no-gpu-bundle-output",
				"-include", "hip/hip_runtime.h", "-x", "hip")
		case openCL:
			args = append(args, "-O3", "-cl-std=CL2.0", "-cl-kernel-arg-info")
		}
		result := filepath.Join(dir, output)
		if err := runQuietly(ctx, newCommand(ctx, dir, c.path, append(args, operand(path), "-o", result)...)); err != nil {
			return err
		}
		object, err = os.ReadFile(result)
		return err
	})
	return object, err
}

// WithProgram compiles a whole HIP program, links it against the shared library
// in runtime, and calls use. The executable is removed when that returns.
func (t Target) WithProgram(ctx context.Context, path string, runtime []byte, use func(executable string) error) error {
	if l := languageOf(path); l == openCL || l == assembly {
		return fmt.Errorf("%s holds only kernels; name it as the binary of a launch file, with their buffers and launches", path)
	}
	c, err := t.compilerFor(path)
	if err != nil {
		return err
	}
	return inScratch(hipFiles(runtime), func(dir string) error {
		executable := filepath.Join(dir, "program")
		if err := runQuietly(ctx, c.hipcc(ctx, t, dir, []string{operand(path), "-o", executable})); err != nil {
			if strings.Contains(err.Error(), "undefined reference to `main'") || strings.Contains(err.Error(), "undefined symbol: main\n") {
				return fmt.Errorf("%s has no main function; to run its kernels, name it as the binary of a launch file", path)
			}
			return err
		}
		return use(executable)
	})
}

// HIPCC does what ROCm's hipcc does with args, on this process's standard streams.
// It compiles for t unless they name a target, and links against the shared
// library in runtime.
func (t Target) HIPCC(ctx context.Context, args []string, runtime []byte) error {
	c, err := findCompiler(hip)
	if err != nil {
		return err
	}
	return inScratch(hipFiles(runtime), func(dir string) error {
		cmd := c.hipcc(ctx, t, dir, args)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("%s failed (%w)", filepath.Base(c.path), err))
		}
		return nil
	})
}

// compilerFor checks that a file can be compiled for t, and returns by what.
func (t Target) compilerFor(path string) (compiler, error) {
	l := languageOf(path)
	if l == nvidia {
		return compiler{}, fmt.Errorf("%s is CUDA or PTX, and NVIDIA GPUs are not supported; %s takes HIP (.hip), OpenCL (.cl) or assembly (.s). "+
			"If the file holds HIP, rename it or build it with 'lockstep cc'", path, t)
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return compiler{}, err
	case !info.Mode().IsRegular():
		return compiler{}, fmt.Errorf("%s is not a regular file", path)
	}
	c, err := findCompiler(l)
	if err != nil {
		return c, fmt.Errorf("cannot compile %s: %w", path, err)
	}
	return c, nil
}

// operand keeps clang from taking a file's name for an option or a response file.
func operand(path string) string {
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "@") {
		return "./" + path
	}
	return path
}

func hipFiles(runtime []byte) map[string][]byte {
	return map[string][]byte{compatName: compatHeader, runtimeName: runtime}
}

// hipFlags come before the user's, which override them. As with hipcc, the
// default is to optimise.
func (c compiler) hipFlags(dir string) []string {
	flags := slices.Concat([]string{"--driver-mode=g++", "-O3", "-Wno-unused-command-line-argument"}, c.flags)
	if c.compat {
		// Through a system folder, the header stays out of dependency files.
		flags = append(flags, "-isystem", dir, "-include", compatName)
	}
	return flags
}

// hipcc prepares a build with the hipFiles in dir.
func (c compiler) hipcc(ctx context.Context, t Target, dir string, args []string) *exec.Cmd {
	// Without --hip-link, clang takes objects with -fopenmp for OpenMP offloading.
	flags := append(c.hipFlags(dir), "--hip-link", "-no-hip-rt", "-L"+dir)
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--offload-arch=") }) {
		flags = append(flags, "--offload-arch="+string(t))
	}
	return newCommand(ctx, dir, c.path, slices.Concat(flags, translate(args), []string{"-lamdhip64"})...)
}

// translate turns hipcc's arguments into clang's. Unless -x says otherwise,
// hipcc takes C++ and .cu files for HIP, and C files for C.
func translate(args []string) (translated []string) {
	chosen := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-x") })
	for i, arg := range args {
		isValue := i > 0 && slices.Contains([]string{"-o", "-include", "-MF", "-MT", "-MQ", "-I", "-L", "-D"}, args[i-1])
		switch {
		case arg == "--genco":
			translated = append(translated, "--cuda-device-only")
		case chosen || isValue || strings.HasPrefix(arg, "-"):
			translated = append(translated, arg)
		case languageOf(arg) == hip || filepath.Ext(arg) == ".cu":
			translated = append(translated, "-x", "hip", arg, "-x", "none")
		case filepath.Ext(arg) == ".c":
			translated = append(translated, "-x", "c", arg, "-x", "none")
		default:
			translated = append(translated, arg)
		}
	}
	return translated
}
