package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/samples"
)

func disasmCommand() *cobra.Command {
	var gpuName string
	cmd := &cobra.Command{
		Use:   "disasm FILE|SAMPLE",
		Short: "Disassemble a code object, bundle, executable, source file or sample",
		Example: `  lockstep disasm saxpy.hsaco
  lockstep disasm --gpu vega64 sgemm`,
		Args: takes(1, 1, "one file or sample"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return disassemble(cmd.Context(), args[0], gpuName)
		},
	}
	cmd.Flags().StringVar(&gpuName, "gpu", "", "list the code for the preset or config file `NAME` (default "+configs.Default+", or the preset that fits the binary)")
	return cmd
}

func disassemble(ctx context.Context, name, gpuName string) error {
	config, err := configs.Load(cmp.Or(gpuName, configs.Default))
	if err != nil {
		return err
	}
	binary, err := findBinary(ctx, name, config.Target)
	if err != nil {
		return err
	}
	if gpuName == "" {
		if config, err = configs.Load(gpu.PresetFor(binary)); err != nil {
			return err
		}
	}
	if err := gpu.Disassemble(os.Stdout, binary, config.Target); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// findBinary prefers a file to a sample, since executables have names like "sgemm".
func findBinary(ctx context.Context, name, target string) ([]byte, error) {
	if isFile(name) {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		return gpu.Compile(ctx, name, target)
	}
	sample, err := samples.Find(name)
	if err != nil {
		return nil, fmt.Errorf("there is no file %s, and %w", name, err)
	}
	return sample.Binary(target)
}
