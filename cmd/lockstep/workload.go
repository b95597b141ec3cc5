package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/gpu/hip"
	"github.com/lockstep/lockstep/gpu/launchfile"
	"github.com/lockstep/lockstep/gpu/runtime"
	"github.com/lockstep/lockstep/gpu/runtime/program"
	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/samples"
)

// A workload is a sample, a launch file or a program.
type workload struct {
	// run returns the device that it built, if it got that far. Output is where the summary will go.
	run func(ctx context.Context, b *bench, output io.Writer) (*gpu.Device, error)
	// checks says whether run compares outputs with a reference.
	checks bool
	// ownsOutput says that standard output belongs to the workload.
	ownsOutput      bool
	inputs, outputs []string
}

// isFile reports whether a name that no sample has was meant as a file's.
func isFile(name string) bool {
	_, err := os.Stat(name)
	return err == nil || strings.ContainsAny(name, `./\`)
}

// findWorkload takes a nil size if none was given.
func findWorkload(cmd *cobra.Command, args []string, size *int) (workload, error) {
	dash := cmd.ArgsLenAtDash()
	isSource := len(args) > 0 && toolchain.IsSource(args[0]) && (len(args) == 1 || dash == 0 || dash == 1)
	if isSource || dash == 0 && len(args) > 0 {
		if size != nil {
			return workload{}, errors.New("--size is for samples; a program takes its own arguments")
		}
		return programWorkload(args, isSource), nil
	}
	if len(args) != 1 {
		return workload{}, usageError(cmd, fmt.Sprintf("run takes one sample or launch file, and was given %d; a program and its arguments go after --", len(args)))
	}
	name := args[0]
	sample, err := samples.Find(name)
	switch {
	case err == nil:
		if size == nil {
			size = &sample.DefaultSize
		}
		run := func(ctx context.Context, device *gpu.Device) error { return sample.Run(ctx, device, *size) }
		return workload{run: onDevice(nil, run), checks: true}, sample.CheckSize(*size)
	case !isFile(name):
		return workload{}, err
	case size != nil:
		return workload{}, errors.New("--size is for samples; a launch file gives its own sizes")
	}
	file, err := launchfile.Load(name)
	if err != nil {
		return workload{}, err
	}
	return workload{run: onDevice(file.Binary, file.Run), checks: file.Checks(), inputs: file.Inputs(), outputs: file.Outputs()}, nil
}

// onDevice builds the GPU for run. Binary, if not nil, gives the code that decides which.
func onDevice(binary func() []byte, run func(context.Context, *gpu.Device) error) func(context.Context, *bench, io.Writer) (*gpu.Device, error) {
	return func(ctx context.Context, b *bench, output io.Writer) (*gpu.Device, error) {
		var code []byte
		if binary != nil && !b.chosen {
			code = binary()
		}
		device, err := b.open(code, output)
		if err != nil {
			return nil, err
		}
		return device, run(ctx, device)
	}
}

// programWorkload runs args[0], after compiling it for the GPU if it is source.
func programWorkload(args []string, isSource bool) workload {
	run := func(ctx context.Context, b *bench, _ io.Writer) (device *gpu.Device, err error) {
		if !isSource {
			return runProgram(ctx, b, "", args)
		}
		b.chosen = true
		err = toolchain.Target(b.config.Config.Target).WithProgram(ctx, args[0], hipLibrary(ctx), func(executable string) error {
			device, err = runProgram(ctx, b, executable, args)
			return err
		})
		return device, err
	}
	return workload{run: run, ownsOutput: true, inputs: args[:1]}
}

func runProgram(ctx context.Context, b *bench, path string, args []string) (*gpu.Device, error) {
	command := program.Command{
		API: hip.API(), Path: path, Args: args, Stdin: os.Stdin,
		Options: runtime.Options{Open: b.open, Stdout: os.Stdout, Stderr: os.Stderr, Yield: b.bar.clear},
	}
	return command.Run(ctx)
}
