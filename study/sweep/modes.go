package sweep

import (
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
