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
)

var (
	llvmPackages   = []string{"clang-22", "clang-tools-22", "lld-22", "llvm-22"}
	debianPackages = slices.Concat(llvmPackages, []string{hipPackage, "librocprim-dev"})
)

// Plan is the commands that install whatever is missing of the compilers.
type Plan [][]string

// PlanInstall looks at what is installed, and changes nothing.
func PlanInstall(ctx context.Context) (plan Plan, err error) {
	if _, err := exec.LookPath("apt-get"); err != nil {
		return nil, errors.New("this system has no apt-get; install ROCm, whose amdclang Lockstep then uses")
	}
	absent := slices.DeleteFunc(slices.Clone(debianPackages), func(name string) bool {
		status, _ := exec.CommandContext(ctx, "dpkg-query", "--show", "--showformat=${db:Status-Status}", name).Output()
		return string(status) == "installed"
	})
	if len(absent) > 0 {
		apt := []string{"apt-get"}
		if os.Geteuid() != 0 {
			apt = []string{"sudo", "apt-get"}
		}
		plan = Plan{
			slices.Concat(apt, []string{"update"}),
			slices.Concat(apt, []string{"install", "--yes", "--no-install-recommends"}, absent),
		}
	}
	if _, err := DeviceLibraries(); !errors.Is(err, ErrMissing) {
		return plan, err
	}
	prefix, err := userPrefix()
	return append(plan, []string{"micromamba", "create", "--yes", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "--no-deps", librariesPackage}), err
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
