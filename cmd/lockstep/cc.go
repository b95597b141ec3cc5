package main

import (
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/study/workload"
)

func ccCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cc [CLANG FLAGS] FILES",
		Short: "Compile and link a HIP program, in place of hipcc",
		Long: `Compile and link a HIP program as hipcc does, with or without ROCm. The arguments
go to clang. The target is ` + string(toolchain.GFX942) + ` unless --offload-arch names others.`,
		Example: `  lockstep cc -DSIZE=64 main.cpp kernels.hip -o app
  lockstep cc --offload-arch=gfx90a app.hip -o app
  make CC='lockstep cc'`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(cmd, "cc takes the files to compile")
			}
			if slices.Contains([]string{"-h", "--help"}, args[0]) {
				return cmd.Help()
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return toolchain.GFX942.CC(ctx, args, workload.HIPLibrary(ctx))
		},
	}
}
