package timing

import (
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem/hierarchy"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/core"
)

// dispatcher places one die's workgroups on its compute units, at a bounded rate
// and the oldest launch's first, and flushes the die's caches when a launch's
// last has ended.
type dispatcher struct {
	alarm sim.Alarm
	die   *core.Die
	cores core.Cores

	groupInterval, waveInterval sim.Fine
	groups                      sim.Pipe
	engines                     []shaderEngine
	nextEngine                  int

	// parts has the launches whose flush has not begun.
	parts []*timedPart
}

// timedPart is one die's part in a launch.
type timedPart struct {
	*core.Work
	// ready is when the first workgroup may be placed, and flushed when the
	// die's flush ended, or sim.Never.
	ready, flushed sim.Cycle
}

// shaderEngine is a set of compute units with one launcher of waves.
type shaderEngine struct {
	units    []int
	nextUnit int
	launcher sim.Pipe
}

func newDispatcher(c *configs.Config, model core.Model, number int, memory *hierarchy.Die, counters *sim.Counters) *dispatcher {
	d := &dispatcher{
		groupInterval: sim.FineOf(c.Dispatch.GroupInterval.Cycles(c.Clock)),
		waveInterval:  sim.FineOf(c.Dispatch.WaveInterval.Cycles(c.Clock)),
		engines:       make([]shaderEngine, min(c.Compute.Engines, c.Compute.Units)),
	}
	d.alarm = memory.Partition.Add(d)
	d.die = core.NewDie(c, number, memory, counters, d.alarm)
	d.cores = model.AddDie(d.die, counters)
	for unit := range d.die.Rooms {
		engine := &d.engines[unit%len(d.engines)]
		engine.units = append(engine.units, unit)
	}
	return d
}

// begin has the die take up its part in a launch.
func (d *dispatcher) begin(part *timedPart) {
	if len(d.parts) == 0 {
		d.nextEngine = 0
		for i := range d.engines {
			d.engines[i].nextUnit = 0
		}
	}
	d.parts = append(d.parts, part)
	d.alarm.At(part.ready)
}

// Tick places what can be placed in this cycle.
func (d *dispatcher) Tick(now sim.Cycle) {
	for _, part := range d.parts {
		for part.ready <= now && part.Share.HasWaiting() && d.place(now, part.Work) {
			d.groups.Book(now, d.groupInterval)
		}
	}
	d.parts = slices.DeleteFunc(d.parts, func(part *timedPart) bool {
		done := part.ready <= now && part.Done()
		if done {
			d.die.Memory.EndKernel(now, part.Owner, func(now sim.Cycle) { part.flushed = now })
		}
		return done
	})
}

// place tries the engines in turn. If none takes the group, the dispatcher is
// woken by a busy launcher coming free, or by a compute unit making room.
func (d *dispatcher) place(now sim.Cycle, work *core.Work) bool {
	if free := d.groups.Free(); free > now {
		d.alarm.At(free)
		return false
	}
	for range d.engines {
		number := d.nextEngine
		engine := &d.engines[number]
		d.nextEngine = (number + 1) % len(d.engines)
		if free := engine.launcher.Free(); free > now {
			d.alarm.At(free)
		} else if unit, found := engine.unitWithRoom(work); found {
			engine.launcher.Book(now, d.waveInterval*sim.Fine(work.Need.Waves))
			d.cores.Start(now, d.die.Place(now, work, unit, number), d.waveInterval)
			return true
		}
	}
	return false
}

func (e *shaderEngine) unitWithRoom(work *core.Work) (unit int, found bool) {
	for range e.units {
		unit := e.units[e.nextUnit]
		if e.nextUnit++; e.nextUnit == len(e.units) {
			e.nextUnit = 0
		}
		if work.Die.Rooms[unit].Fits(&work.Need) {
			return unit, true
		}
	}
	return 0, false
}
