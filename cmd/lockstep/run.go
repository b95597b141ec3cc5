package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
)

// runFlags holds the flags of run.
type runFlags struct {
	gpu      string
	settings []string
	options  gpu.Options
	size     int
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run SAMPLE|LAUNCH_FILE",
		Short: "Run a built-in sample or a launch file",
		Example: `  lockstep run sgemm --size 512
  lockstep run --gpu mi300a --set l2.size=8MiB triad --json triad.json
  lockstep run --mode functional saxpy.toml`,
		Args: takes(1, 1, "one sample or launch file"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.gpu, "gpu", configs.Default, "a preset, or a config file, by `NAME`")
	settingsFlag(cmd, &f.settings)
	flags.IntVar(&f.size, "size", 0, "a sample's problem size `N`; see 'lockstep samples'")
	flags.StringVar((*string)(&f.options.Mode), "mode", string(gpu.Timing), "`MODE` is timing or functional")
	flags.IntVar(&f.options.Threads, "threads", 0, "use at most `N` host threads (default all cores)")
	flags.Int64Var((*int64)(&f.options.MaxCycles), "max-cycles", 0, "stop after `N` cycles")
	flags.String("json", "", "write the whole result to `FILE`; - is standard output")
	flags.String("csv", "", "write a row for each launch to `FILE`")
	return cmd
}

func (f *runFlags) run(cmd *cobra.Command, name string) error {
	config, err := openConfig(f.gpu, f.settings)
	if err != nil {
		return err
	}
	var size *int
	if cmd.Flags().Changed("size") {
		size = &f.size
	}
	work, err := findWorkload(name, size)
	if err != nil {
		return err
	}
	outputs := requestedOutputs(cmd)
	written := slices.Concat(outputs.paths(), work.outputs)
	if err := outfile.Check(written, slices.Concat(config.Files(), work.inputs)); err != nil {
		return err
	}
	bar := newProgress()
	f.options.Progress = bar.callback()
	device, err := gpu.New(config.Config, f.options)
	if err != nil {
		return err
	}

	// The first signal ends the run and keeps its results; a second kills.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	err = work.run(ctx, device)
	bar.clear()

	result := device.Result()
	if exitStatus(err) == statusBadInput && len(result.Kernels) == 0 {
		return err
	}
	result.Conclude(work.checks, err)
	summary := os.Stdout
	if slices.ContainsFunc(written, outfile.IsStdout) {
		summary = os.Stderr
	}
	return errors.Join(err, outputs.write(result), result.WriteSummary(summary))
}
