package sweep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/suggest"
	"github.com/lockstep/lockstep/study/workload"
)

// An evaluator gives one workload's result on a config. With an error there may
// still be a result.
type evaluator func(context.Context, *configs.Config) (*gpu.Result, error)

// A mode is a way to get results.
type mode struct {
	// runsAs is the mode of the devices that it builds.
	runsAs gpu.Mode
	// start is called once in a task. All the configs that its evaluator then gets
	// have one target, so it may keep what it learns from the first.
	start func(*workload.Workload, workload.Bench) evaluator
	// batch is the most points in one task.
	batch int
	// estimates says that its times are worth checking in timing mode.
	estimates bool
}

var modes = map[gpu.Mode]mode{
	gpu.Timing:     {runsAs: gpu.Timing, start: simulate, batch: 1},
	gpu.Functional: {runsAs: gpu.Functional, start: simulate, batch: 1},
	gpu.Predict:    {runsAs: gpu.Predict, start: predict, batch: 500, estimates: true},
}

func findMode(name gpu.Mode) (mode, error) {
	m, ok := modes[name]
	if !ok {
		var names []string
		for _, known := range slices.Sorted(maps.Keys(modes)) {
			names = append(names, string(known))
		}
		return m, fmt.Errorf("unknown mode %q; %s", name, suggest.Hint(string(name), names))
	}
	return m, nil
}

// simulate runs the whole workload for every config.
func simulate(w *workload.Workload, bench workload.Bench) evaluator {
	return func(ctx context.Context, config *configs.Config) (*gpu.Result, error) {
		bench.Config = config
		return w.Run(ctx, &bench)
	}
}

// keptProfiles bounds the runs whose profiles a task keeps.
const keptProfiles = 64

// predict runs the workload only for a config that no earlier run's profiles hold for.
func predict(w *workload.Workload, bench workload.Bench) evaluator {
	bench.Options.KeepProfiles = true
	run, limit := simulate(w, bench), bench.Options.MaxCycles
	var profiled []*gpu.Result
	return func(ctx context.Context, config *configs.Config) (*gpu.Result, error) {
		if i := slices.IndexFunc(profiled, func(r *gpu.Result) bool { return r.CanPredict(config) }); i >= 0 {
			// Only a run can say where the limit cuts it short.
			if result, err := profiled[i].PredictOn(config); err != nil || limit == 0 || result.ElapsedNS*float64(config.Clock)/1e9 < float64(limit) {
				return result, cmp.Or(err, ctx.Err())
			}
		}
		result, err := run(ctx, config)
		if err == nil {
			profiled = append(profiled[max(len(profiled)-keptProfiles+1, 0):], result)
		}
		return result, err
	}
}
