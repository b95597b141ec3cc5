package timing

import (
	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem/hierarchy"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/amdcu"
	"github.com/lockstep/lockstep/timing/grid"
)

// dispatcher places one die's workgroups on its compute units, in order and at a
// bounded rate, and flushes the die's caches when the last has ended.
type dispatcher struct {
	alarm  sim.Alarm
	cores  *amdcu.Die
	memory *hierarchy.Die

	groupInterval, waveInterval sim.Fine
	groups                      sim.Pipe
	engines                     []shaderEngine
	nextEngine                  int

	share *grid.Share
	waves int
	// flushing is set once the share is done, and finished is when the flush ended.
	flushing bool
	finished sim.Cycle
}

// shaderEngine is a set of compute units with one launcher of waves.
type shaderEngine struct {
	units    []*amdcu.CU
	nextUnit int
	launcher sim.Pipe
}

func newDispatcher(c *configs.Config, spec *amdcu.Spec, number int, memory *hierarchy.Die, counters *sim.Counters) *dispatcher {
	d := &dispatcher{
		memory:        memory,
		groupInterval: sim.FineOf(c.Dispatch.GroupInterval.Cycles(c.Clock)),
		waveInterval:  sim.FineOf(c.Dispatch.WaveInterval.Cycles(c.Clock)),
		engines:       make([]shaderEngine, min(c.Compute.Engines, c.Compute.Units)),
	}
	d.alarm = memory.Partition.Add(d)
	d.cores = amdcu.NewDie(spec, number, memory, counters, d.alarm)
	for i, unit := range d.cores.Units {
		engine := &d.engines[i%len(d.engines)]
		engine.units = append(engine.units, unit)
	}
	return d
}

// begin has the die start on its share of a launch in cycle start.
func (d *dispatcher) begin(start sim.Cycle, program *amdcu.Program, share *grid.Share, waves int) {
	d.cores.Begin(program, share)
	d.share, d.waves, d.flushing, d.finished = share, waves, false, sim.Never
	d.nextEngine = 0
	for i := range d.engines {
		d.engines[i].nextUnit = 0
	}
	d.alarm.At(start)
}

// Tick places what can be placed in this cycle.
func (d *dispatcher) Tick(now sim.Cycle) {
	for d.share.HasWaiting() {
		if free := d.groups.Free(); free > now {
			d.alarm.At(free)
			return
		}
		if !d.place(now) {
			return
		}
		d.groups.Book(now, d.groupInterval)
	}
	if d.share.Done() && !d.flushing {
		d.flushing = true
		d.memory.EndKernel(now, func(now sim.Cycle) { d.finished = now })
	}
}

// place tries the engines in turn. If none takes the group, the dispatcher is
// woken by a busy launcher coming free, or by a compute unit making room.
func (d *dispatcher) place(now sim.Cycle) bool {
	for range d.engines {
		number := d.nextEngine
		engine := &d.engines[number]
		d.nextEngine = (number + 1) % len(d.engines)
		if free := engine.launcher.Free(); free > now {
			d.alarm.At(free)
		} else if unit := engine.unitWithRoom(); unit != nil {
			engine.launcher.Book(now, d.waveInterval*sim.Fine(d.waves))
			unit.Place(now, number, d.waveInterval)
			return true
		}
	}
	return false
}

func (e *shaderEngine) unitWithRoom() *amdcu.CU {
	for range e.units {
		unit := e.units[e.nextUnit]
		if e.nextUnit++; e.nextUnit == len(e.units) {
			e.nextUnit = 0
		}
		if unit.HasRoom() {
			return unit
		}
	}
	return nil
}
