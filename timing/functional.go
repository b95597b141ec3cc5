package timing

import (
	"context"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/grid"
)

const (
	// roundLength is about how many instructions a die executes between commits.
	roundLength = 1 << 14
	// mostPending ends a round early, once this many bytes await the commit.
	mostPending = 1 << 20
	// functionalBurst is the most instructions in a burst.
	functionalBurst = 1024
	// patience is how many bursts a group's waves run before the next group has
	// its turn. Staying with a group keeps it in the host's cache; moving on
	// lets groups that wait for each other make progress.
	patience = 64
)

// functional executes launches without timing them.
type functional struct {
	supervisor
	config *configs.Config
	// cycles is a nominal time: see functionalDie.cycles.
	cycles sim.Cycle
}

// NewFunctional returns a Runner that only executes. It holds no more
// workgroups at once than the GPU would, so a kernel that deadlocks there does here.
func NewFunctional(c *configs.Config, memory *space.Space, options Options) (Runner, error) {
	return &functional{supervisor: newSupervisor(memory, c.Compute.Dies, options), config: c}, Check(c)
}

func (f *functional) Run(ctx context.Context, launch isa.Launch) (*Stats, error) {
	if f.spent {
		return nil, errSpent
	}
	fit, err := fitOf(f.config, launch.Resources(), launch.Grid())
	if err != nil {
		return nil, err
	}
	f.begin(launch, nil)
	dies := make([]functionalDie, len(f.shares))
	for i := range dies {
		dies[i] = functionalDie{config: f.config, share: f.shares[i], memory: f.views[i], number: i, room: fit.groups * f.config.Compute.Units, start: f.cycles}
	}
	crew := sim.NewCrew(f.options.Threads, len(dies), func(i int) { dies[i].runRound() })
	defer crew.Dismiss()

	stats := &Stats{Occupancy: fit.occupancy}
	for busy := false; err == nil && !f.done(); {
		crew.Run(busy)
		before := stats.Instructions
		stats.Instructions = 0
		for i := range dies {
			stats.Instructions += dies[i].share.Executed
			f.cycles = max(f.cycles, dies[i].cycles())
		}
		busy = stats.Instructions-before > roundLength+functionalBurst
		err = f.endEpoch(ctx, 0)
		if limit := f.options.MaxCycles; err == nil && limit > 0 && f.cycles > limit {
			err = ErrCycleLimit
		}
	}
	f.spent = err != nil
	return stats, err
}

// functionalDie executes one die's share of a launch.
type functionalDie struct {
	config *configs.Config
	share  *grid.Share
	memory *space.View
	number int
	// room is how many groups can be resident.
	room  int
	start sim.Cycle

	// The group at cursor has the turn, and has had this many passes in it.
	cursor, passes int
	started        int
	// committing has the waves that wait for the end of the round.
	committing []*grid.Wave
	_          [64]byte
}

// cycles is the nominal time, which waves read and the cycle limit bounds: each
// compute unit in use executes one instruction a cycle.
func (d *functionalDie) cycles() sim.Cycle {
	return d.start + sim.Cycle(d.share.Executed)/sim.Cycle(max(min(d.started, d.config.Compute.Units), 1))
}

// runRound gives resident groups their turns, and starts new ones when all have had theirs.
func (d *functionalDie) runRound() {
	s := d.share
	for _, w := range d.committing {
		w.Stop = isa.StopPaused
	}
	d.committing = d.committing[:0]

	for end, lap := s.Executed+roundLength, s.Executed; s.Executed < end && s.Fault == nil && d.memory.Pending() < mostPending; {
		if d.cursor == len(s.Resident) {
			if !s.HasWaiting() || len(s.Resident) == d.room {
				if d.cursor = 0; s.Executed == lap {
					return
				}
				lap = s.Executed
				continue
			}
			units := d.config.Compute.Units
			s.Start(isa.Placement{Die: d.number, Engine: d.started % units % d.config.Compute.Engines, Core: d.started % units})
			d.started++
		}
		g := s.Resident[d.cursor]
		switch moving := d.pass(g); {
		case g.Running() == 0:
			g.End()
			d.passes = 0
		case !moving || d.passes >= patience:
			d.cursor, d.passes = d.cursor+1, 0
		}
	}
}

// pass runs a burst of each wave that can run, and reports whether any can run again.
func (d *functionalDie) pass(g *grid.Group) (moving bool) {
	clock := grid.ClockAt(d.cycles(), d.config.Clock)
	atBarrier := 0
	for i := range g.Waves {
		w := &g.Waves[i]
		if w.Stop == isa.StopPaused {
			w.Run(clock, nil, functionalBurst)
			if w.Stop == isa.StopCommit {
				d.committing = append(d.committing, w)
			}
		}
		switch w.Stop {
		case isa.StopPaused:
			moving = true
		case isa.StopBarrier:
			atBarrier++
		}
	}
	d.passes++
	if atBarrier == 0 || atBarrier < g.Running() {
		return moving
	}
	for i := range g.Waves {
		if w := &g.Waves[i]; w.Stop == isa.StopBarrier {
			w.Stop = isa.StopPaused
		}
	}
	return true
}
