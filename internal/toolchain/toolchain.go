// Package toolchain turns source into AMDGPU code objects with an installed
// LLVM 22. It needs clang, llvm-mc and lld alone: kernels are compiled against
// portable.h, in place of ROCm's headers and device libraries.
package toolchain

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The programs that this package runs, under Debian's names.
const (
	Clang     = "clang-22"
	Assembler = "llvm-mc-22"
	Linker    = "ld.lld-22"
)

// ErrMissing is wrapped by the error for a program that is not installed.
var ErrMissing = errors.New("not installed")

//go:embed portable.h
var portableHeader []byte

// Find returns the path of a program.
func Find(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%s is %w; put it on PATH (on Debian, LLVM's tools come with "+
			"apt-get install clang-22 clang-tools-22 lld-22 llvm-22)", program, ErrMissing)
	}
	return path, nil
}

// Target is an AMDGPU processor to build for, as LLVM names it.
type Target string

// GFX942 is the processor of the MI300 series.
const GFX942 Target = "gfx942"

// Assemble assembles and links source into a code object.
func (t Target) Assemble(ctx context.Context, source string) ([]byte, error) {
	return build(ctx, map[string][]byte{"kernel.s": []byte(source)},
		[]string{Assembler, "-triple=amdgcn-amd-amdhsa", "-mcpu=" + string(t), "-filetype=obj", "kernel.s", "-o", "kernel.o"},
		[]string{Linker, "-shared", "kernel.o", "-o", output})
}

// CompileHIP compiles the device code in source at -O3, with portable.h
// included first. The flags go to clang last, so they override the defaults.
// The result is a bare code object, or a bundle with --gpu-bundle-output, and
// it depends on neither the time nor the folder.
func (t Target) CompileHIP(ctx context.Context, source string, flags ...string) ([]byte, error) {
	if _, err := Find(Linker); err != nil {
		return nil, err
	}
	command := append([]string{
		Clang, "-x", "hip", "-std=c++17", "-O3", "--offload-arch=" + string(t),
		"--cuda-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib",
		"-fuse-cuid=none", "-fno-ident", "-ffile-compilation-dir=.",
		"-include", "portable.h", "kernel.hip", "-o", output,
	}, flags...)
	return build(ctx, map[string][]byte{"kernel.hip": []byte(source), "portable.h": portableHeader}, command)
}

// output is the file that the last command of a build writes.
const output = "kernel.hsaco"

// build runs commands in a fresh folder that holds files, and returns output.
func build(ctx context.Context, files map[string][]byte, commands ...[]string) (object []byte, err error) {
	dir, err := os.MkdirTemp("", "lockstep-build")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return nil, err
		}
	}
	for _, command := range commands {
		path, err := Find(command[0])
		if err != nil {
			return nil, err
		}
		var log bytes.Buffer
		cmd := exec.CommandContext(ctx, path, command[1:]...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &log, &log
		if err := cmd.Run(); err != nil {
			return nil, fmt.Errorf("%s: %w\n%s", command[0], err, strings.TrimSpace(log.String()))
		}
	}
	return os.ReadFile(filepath.Join(dir, output))
}
