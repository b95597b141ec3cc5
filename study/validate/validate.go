// Package validate checks counters by the DELTA method (Zhang and Shcherbakov,
// MEMSYS 2020): it runs kernels whose counts are known in closed form, and
// compares. The counts may be the simulator's, or a real profiler's.
//
// Expectations come from the config alone. Nothing here imports the model's
// caches, maps or banks, so a fault in those cannot cancel itself out.
package validate

//go:generate go run ../../internal/kernelbuild

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/study/profiler"
)

//go:embed kernels
var kernels embed.FS

// Options adjusts [Run].
type Options struct {
	// Threads is the most cases to run at once, or zero for every host core.
	Threads int
	// Full leaves large caches at their size, which may take minutes.
	Full bool
}

// Run simulates every case on a GPU, and judges its counters.
func Run(ctx context.Context, config *configs.Config, options Options) (*Report, error) {
	return newPlan(config, options.Full).run(ctx, options.Threads, func(ctx context.Context, t *trial) (profiler.Values, error) {
		return t.simulate(ctx, t.config, gpu.Options{})
	})
}

// An observer runs a trial, and returns its counters.
type observer func(context.Context, *trial) (profiler.Values, error)

func (p *plan) run(ctx context.Context, threads int, observe observer) (*Report, error) {
	observed := make([]profiler.Values, len(p.trials))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(min(cmp.Or(threads, runtime.GOMAXPROCS(0)), runtime.GOMAXPROCS(0)))
	for i := range p.trials {
		group.Go(func() (err error) {
			if observed[i], err = observe(running, &p.trials[i]); err != nil {
				return fmt.Errorf("%s: %w", p.trials[i].name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	r, cycles := p.newReport("the simulator"), map[string]float64{}
	for i := range p.trials {
		t := &p.trials[i]
		if cycles[t.name] = observed[i]["launch.cycles"]; len(t.shown) > 0 {
			r.judgeCounts(t, t.expect(t.config, codeAndArguments(t.config)), observed[i], "")
			r.judgeCounts(t, balances(t.config, observed[i]), observed[i], " (balance)")
		}
	}
	latency := p.latencies(cycles)
	r.judgeLatencies(p.config, latency)
	r.judgeMixes(latency, "cycles")
	return r, nil
}

// codeAndArguments bounds what a compute unit reads beside the array.
func codeAndArguments(c *configs.Config) Bytes {
	const code = 768
	return code + max(c.Instruction.Line, c.Constant.Line)*Bytes(c.CU.FetchAhead+4)
}

func (r *Report) judgeCounts(t *trial, want counts, got profiler.Values, suffix string) {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		r.add(Check{
			Case: t.name, Walk: t.String(), Quantity: name + suffix, Expected: want[name].whole(), Observed: got[name],
			shown: slices.Contains(t.shown, name+suffix),
		})
	}
}

// simulate runs the launch on a new device.
func (l *launch) simulate(ctx context.Context, c *configs.Config, options gpu.Options) (profiler.Values, error) {
	paths, err := fs.Glob(kernels, "kernels/"+c.Target+"/validate.*")
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("there are no kernels for %s", c.Target)
	}
	binary, err := kernels.ReadFile(paths[0])
	if err != nil {
		return nil, err
	}
	options.Threads = 1
	device, err := gpu.New(c, options)
	if err != nil {
		return nil, err
	}
	module, err := device.Load(binary)
	if err != nil {
		return nil, err
	}
	kernel, err := module.Kernel(string(l.kernel))
	if err != nil {
		return nil, err
	}
	array, err := gpu.Alloc[byte](device, "array", int(l.arrayBytes()))
	if err != nil {
		return nil, err
	}
	geometry := gpu.Geometry{Grid: gpu.Dim{l.blocks}, Block: gpu.Dim{l.threads}, Shared: int(l.sharedBytes())}
	if c.Vendor() == configs.NVIDIA {
		geometry.Carveout = gpu.Carveout{Percent: uint8(l.carveout), Chosen: true}
	}
	args := l.arguments()
	if err := kernel.Launch(ctx, geometry, array, args[0], args[1], args[2], args[3]); err != nil {
		return nil, err
	}
	return profiler.ValuesOf(c, &device.Result().Kernels[0]), nil
}
