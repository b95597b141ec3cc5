package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/gpu/runtime/program"
	"github.com/lockstep/lockstep/internal/outfile"
)

const echoTime = 200 * time.Millisecond

// runFlags holds the flags of run.
type runFlags struct {
	gpu      string
	settings []string
	options  gpu.Options
	kernels  string
	size     int
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run SAMPLE | LAUNCH_FILE | SOURCE.hip [-- ARGUMENTS] | -- PROGRAM [ARGUMENTS]",
		Short: "Run a built-in sample, a launch file or a HIP program",
		Example: `  lockstep run sgemm --size 512
  lockstep run --gpu mi300a --set l2.size=8MiB triad --json triad.json
  lockstep run --mode functional saxpy.toml
  lockstep run app.hip -- 1024
  lockstep run --kernels 3-5 -- ./app 1024`,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.gpu, "gpu", "", "a preset, or a config file, by `NAME` (default "+configs.Default+", or the preset that fits the binary)")
	settingsFlag(cmd, &f.settings)
	flags.IntVar(&f.size, "size", 0, "a sample's problem size `N`; see 'lockstep samples'")
	flags.StringVar((*string)(&f.options.Mode), "mode", string(gpu.Timing), "`MODE` is timing or functional")
	flags.StringVar(&f.kernels, "kernels", "", "time only the launches in `LIST`, such as 1,5-8,reduce; run the rest functionally")
	flags.IntVar(&f.options.Threads, "threads", 0, "use at most `N` host threads (default all cores)")
	flags.Int64Var((*int64)(&f.options.MaxCycles), "max-cycles", 0, "stop after `N` cycles")
	flags.String("json", "", "write the whole result to `FILE`; - is standard output")
	flags.String("csv", "", "write a row for each launch to `FILE`")
	return cmd
}

// A bench builds the GPU that the flags describe.
type bench struct {
	*runFlags
	// config is that of --gpu, or else the default.
	config *configs.Document
	// chosen says that --gpu was given.
	chosen bool
	bar    *progress
}

// open builds the GPU for a binary, which may be nil, with a place for what its kernels print.
func (b *bench) open(binary []byte, output io.Writer) (_ *gpu.Device, err error) {
	config := b.config
	if !b.chosen && binary != nil {
		if config, err = openConfig(gpu.PresetFor(binary), b.settings); err != nil {
			return nil, err
		}
	}
	options := b.options
	options.Output, options.Progress = output, b.bar.callback()
	return gpu.New(config.Config, options)
}

func (f *runFlags) newBench(cmd *cobra.Command) (b *bench, err error) {
	b = &bench{runFlags: f, chosen: cmd.Flags().Changed("gpu"), bar: newProgress()}
	if !b.chosen {
		f.gpu = configs.Default
	}
	if cmd.Flags().Changed("kernels") {
		if f.options.Timed, err = gpu.ParseSelection(f.kernels); err != nil {
			return nil, fmt.Errorf("--kernels: %w", err)
		}
	}
	b.config, err = openConfig(f.gpu, f.settings)
	return b, cmp.Or(err, f.options.Check())
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	var size *int
	if cmd.Flags().Changed("size") {
		size = &f.size
	}
	b, err := f.newBench(cmd)
	if err != nil {
		return err
	}
	work, err := findWorkload(cmd, args, size)
	if err != nil {
		return err
	}
	outputs := requestedOutputs(cmd)
	written := slices.Concat(outputs.paths(), work.outputs)
	if err := outfile.Check(written, slices.Concat(b.config.Files(), work.inputs)); err != nil {
		return err
	}
	summary, taken := os.Stdout, slices.ContainsFunc(written, outfile.IsStdout)
	if taken || work.ownsOutput {
		summary = os.Stderr
	}

	// The first signal ends the run and keeps its results; a second kills, unless it
	// is the echo that comes of signalling both a process and its group.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(echoTime, stop) })
	device, err := work.run(ctx, b, summary)
	b.bar.clear()
	if device == nil {
		return err
	}

	result := device.Result()
	exit, exited := errors.AsType[*program.ExitError](err)
	if !exited && exitStatus(err) == statusBadInput && len(result.Kernels) == 0 {
		return err
	}
	result.Conclude(work.checks, err)
	if exited && exit.Signal == 0 {
		result.Complete = true // the program ran to an end of its own choosing
	}
	if err == nil {
		err = device.CheckSelection()
	}
	return errors.Join(err, outputs.write(result), result.WriteSummary(summary))
}
