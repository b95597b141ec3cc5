package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// What is installed. Debian's own device libraries are too old for gfx942.
const (
	hipPackage       = "libamdhip64-dev"
	librariesPackage = "rocm-device-libs=6.4.3"
	keplerPackage    = "cudatoolkit=11.8"
)

var (
	llvmPackages = []string{"clang-22", "clang-tools-22", "lld-22", "llvm-22"}
	cudaPackages = []string{
		"cuda-version=12.9", "cuda-nvcc-tools", "cuda-nvcc-impl", "cuda-cudart-dev", "cuda-cudart-static", "cuda-cuobjdump", "cuda-nvdisasm",
	}
)

// Part is a set of compilers that is installed together.
type Part string

// The parts.
const (
	// HIP compiles HIP, OpenCL and assembly for AMD.
	HIP Part = "hip"
	// CUDA compiles CUDA and PTX for Ampere and Hopper.
	CUDA Part = "cuda"
	// Kepler compiles them for sm_35, with the help of CUDA.
	Kepler Part = "kepler"
)

// Plan is the commands that install whatever is missing of the compilers.
type Plan [][]string

// PlanInstall looks at what is installed, and changes nothing.
func PlanInstall(ctx context.Context, parts ...Part) (Plan, error) {
	wants := func(some ...Part) bool {
		return slices.ContainsFunc(some, func(p Part) bool { return slices.Contains(parts, p) })
	}
	var debian []string
	if wants(HIP) {
		debian = slices.Concat(llvmPackages, []string{hipPackage, "librocprim-dev"})
	} else if _, err := Find(Clang); err != nil && wants(Kepler) {
		debian = append(debian, Clang)
	}
	if _, err := Find(hostCompiler); err != nil && wants(CUDA, Kepler) {
		debian = append(debian, hostCompiler)
	}
	plan, err := planDebian(ctx, debian)
	if err != nil {
		return nil, err
	}
	for _, conda := range []struct {
		wanted   bool
		find     func() (string, error)
		folder   string
		packages []string
	}{
		{wants(HIP), DeviceLibraries, rocmFolder, []string{"--no-deps", librariesPackage}},
		{wants(CUDA, Kepler), func() (string, error) { return Find(NVCC) }, cudaFolder, cudaPackages},
		{wants(Kepler), NVRTC, keplerFolder, []string{"--no-deps", keplerPackage}},
	} {
		if _, err = conda.find(); !conda.wanted || err == nil {
			continue
		} else if !errors.Is(err, ErrMissing) {
			return nil, err
		}
		prefix, err := userPrefix(conda.folder)
		if err != nil {
			return nil, err
		}
		plan = append(plan, append([]string{"micromamba", "create", "--yes", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge"}, conda.packages...))
	}
	return plan, nil
}

func planDebian(ctx context.Context, packages []string) (Plan, error) {
	if _, err := exec.LookPath("apt-get"); err != nil && slices.Contains(packages, hipPackage) {
		return nil, errors.New("this system has no apt-get; install ROCm, whose amdclang Lockstep then uses")
	} else if err != nil && len(packages) > 0 {
		return nil, fmt.Errorf("this system has no apt-get; install %s another way", strings.Join(packages, " and "))
	}
	absent := slices.DeleteFunc(packages, func(name string) bool {
		status, _ := exec.CommandContext(ctx, "dpkg-query", "--show", "--showformat=${db:Status-Status}", name).Output()
		return string(status) == "installed"
	})
	if len(absent) == 0 {
		return nil, nil
	}
	apt := []string{"apt-get"}
	if os.Geteuid() != 0 {
		apt = []string{"sudo", "apt-get"}
	}
	return Plan{
		slices.Concat(apt, []string{"update"}),
		slices.Concat(apt, []string{"install", "--yes", "--no-install-recommends"}, absent),
	}, nil
}

// String lists the commands, one on each line.
func (p Plan) String() string {
	var text strings.Builder
	for _, command := range p {
		fmt.Fprintf(&text, "  %s\n", strings.Join(command, " "))
	}
	return text.String()
}

// Run runs the commands, once it has seen that all of them can be.
func (p Plan) Run(ctx context.Context, log io.Writer) error {
	for _, command := range p {
		if _, err := exec.LookPath(command[0]); err != nil {
			return fmt.Errorf("%s is %w, so nothing was run; put it on PATH, or run these commands another way", command[0], ErrMissing)
		}
	}
	for _, command := range p {
		cmd := exec.CommandContext(ctx, command[0], command[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, log, log
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", strings.Join(command, " "), err)
		}
	}
	return nil
}
