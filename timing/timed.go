package timing

import (
	"context"
	"errors"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/hierarchy"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/amdcu"
)

// Check reports what is wrong with a config as a whole: a policy that does not
// exist, or values that cannot go together.
func Check(c *configs.Config) error {
	_, _, err := specsOf(c)
	return err
}

func specsOf(c *configs.Config) (*amdcu.Spec, *hierarchy.Spec, error) {
	cores, coreErr := amdcu.NewSpec(c)
	memory, memoryErr := hierarchy.NewSpec(c)
	return cores, memory, errors.Join(coreErr, memoryErr)
}

// timed runs launches cycle by cycle.
type timed struct {
	supervisor
	config      *configs.Config
	engine      *sim.Engine
	counters    sim.Counters
	cores       *amdcu.Spec
	system      *hierarchy.System
	dispatchers []*dispatcher
	observers   []isa.Observer
	// elapsed sums the cycles of the launches so far. The engine may be further
	// on, since write-backs to DRAM are let finish between launches.
	elapsed, lastEnd sim.Cycle
}

// NewTimed returns a Runner that times launches on the GPU that c describes.
func NewTimed(c *configs.Config, memory *space.Space, options Options) (Runner, error) {
	cores, memorySpec, err := specsOf(c)
	if err != nil {
		return nil, err
	}
	t := &timed{supervisor: newSupervisor(memory, c.Compute.Dies, options), config: c, engine: sim.NewEngine(), cores: cores}
	t.engine.Threads, t.engine.Window = options.Threads, options.Window
	t.system = memorySpec.Build(t.engine, &t.counters, options.DRAM)
	for i, die := range t.system.Dies {
		d := newDispatcher(c, cores, i, die, &t.counters)
		t.dispatchers, t.observers = append(t.dispatchers, d), append(t.observers, d.cores)
	}
	return t, nil
}

func (t *timed) cycles(time configs.Time) sim.Cycle { return sim.Round(time.Cycles(t.config.Clock)) }

func (t *timed) Run(ctx context.Context, launch isa.Launch) (*Stats, error) {
	if t.spent {
		return nil, errSpent
	}
	fit, err := fitOf(t.config, launch.Resources(), launch.Grid())
	if err != nil {
		return nil, err
	}
	t.begin(launch, t.observers)
	program := t.cores.NewProgram(launch, fit.wavesPerSIMD, fit.groups)
	start := max(t.lastEnd, t.engine.Now())
	for i, d := range t.dispatchers {
		d.begin(start+t.cycles(t.config.Dispatch.LaunchLatency), program, t.shares[i], launch.Resources().Waves)
	}

	limit := sim.Never
	if t.options.MaxCycles > 0 {
		limit = start + min(t.options.MaxCycles, sim.Never) - t.elapsed
	}
	end, err := t.simulate(ctx, start, limit)
	if err != nil {
		t.spent = true
		for _, d := range t.dispatchers {
			d.cores.Abandon()
		}
	}
	t.elapsed, t.lastEnd = t.elapsed+end-start, end
	stats := t.collect(launch)
	stats.Cycles, stats.Occupancy = end-start, fit.occupancy
	return stats, err
}

// simulate runs the current launch, and returns the cycle in which it ended or was stopped.
func (t *timed) simulate(ctx context.Context, start, limit sim.Cycle) (sim.Cycle, error) {
	endEpoch := func(now sim.Cycle) error {
		err := t.endEpoch(ctx, now-start)
		for _, d := range t.dispatchers {
			d.cores.Committed(now)
		}
		if err == nil && now > limit && t.flushed() == sim.Never {
			return ErrCycleLimit
		}
		return err
	}
	err := t.engine.Run(endEpoch)
	if err == nil {
		t.system.EndKernel()
		err = t.engine.Run(endEpoch)
	}
	if err != nil {
		return min(t.engine.Now(), limit), err
	}
	if t.flushed() == sim.Never {
		panic("timing: the model went idle with a launch unfinished")
	}
	end := t.flushed() + t.cycles(t.config.Dispatch.CompletionLatency)
	if end > limit {
		return limit, ErrCycleLimit
	}
	return end, nil
}

// flushed returns when the last die finished its flush, or sim.Never.
func (t *timed) flushed() (last sim.Cycle) {
	for _, d := range t.dispatchers {
		last = max(last, d.finished)
	}
	return last
}
