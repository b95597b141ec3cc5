package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/toolchain"
)

func installCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "install-compilers",
		Short: "Install what compiling HIP and OpenCL source needs, without ROCm",
		Long: `Install whatever is missing of LLVM 22 and the HIP headers (with apt-get), and of
ROCm's device libraries (from conda-forge with micromamba, into your cache folder).
Only source files need these; samples and binaries run without them.`,
		Args: takes(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := toolchain.PlanInstall(cmd.Context())
			switch {
			case err != nil:
				return err
			case len(plan) == 0:
				_, err = fmt.Println("The compilers are installed.")
				return err
			}
			if _, err := fmt.Printf("These commands install the compilers:\n%v", plan); err != nil || dryRun {
				return err
			}
			return plan.Run(cmd.Context(), os.Stderr)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the commands, and run none")
	return cmd
}
