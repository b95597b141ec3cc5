package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/gpu/launchfile"
	"github.com/lockstep/lockstep/samples"
)

// A workload is a sample or a launch file.
type workload struct {
	run func(context.Context, *gpu.Device) error
	// checks says whether run compares outputs with a reference.
	checks          bool
	inputs, outputs []string
}

// isFile reports whether a name that no sample has was meant as a file's.
func isFile(name string) bool {
	_, err := os.Stat(name)
	return err == nil || strings.ContainsAny(name, `./\`)
}

// findWorkload takes a nil size if none was given.
func findWorkload(name string, size *int) (workload, error) {
	sample, err := samples.Find(name)
	switch {
	case err == nil:
		if size == nil {
			size = &sample.DefaultSize
		}
		run := func(ctx context.Context, device *gpu.Device) error { return sample.Run(ctx, device, *size) }
		return workload{run: run, checks: true}, sample.CheckSize(*size)
	case !isFile(name):
		return workload{}, err
	case size != nil:
		return workload{}, errors.New("--size is for samples; a launch file gives its own sizes")
	}
	file, err := launchfile.Load(name)
	if err != nil {
		return workload{}, err
	}
	return workload{run: file.Run, checks: file.Checks(), inputs: file.Inputs(), outputs: file.Outputs()}, nil
}
