// Package grid keeps the workgroups of a launch while they run, for every mode
// and every kind of core: which come next, which are resident, how their bursts
// ended, and whether they can ever finish.
package grid

import (
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
)

// Share is the workgroups of a launch that are dealt to one compute die. One
// host thread at a time uses it.
type Share struct {
	// Resident has the groups that have started and not ended, oldest first.
	Resident []*Group
	// Ended counts the groups that have ended, and Executed their instructions
	// and those of resident groups.
	Ended, Executed uint64
	// Fault is the first fault of any wave.
	Fault *isa.Fault
	// Deadlock is the first group whose waves all wait at barriers that none can complete.
	Deadlock *Group
	// Observer, if set before the first Start, is told of memory accesses.
	Observer isa.Observer
	// Debugger, if set by then, is told of every instruction.
	Debugger Debugger

	launch   isa.Launch
	memory   *space.View
	executor isa.Executor
	size     isa.Dim
	// The share is groups next, next+stride, ... below total.
	next, stride, total uint64

	spareStates []isa.Group
	spareGroups []*Group
	// events counts waves that started or finished, which shows progress.
	events uint64
	// watch numbers the Watchdog's period of suspicion, or is zero.
	watch uint32
	_     [64]byte
}

// Group is a resident workgroup.
type Group struct {
	ID    isa.Dim
	At    isa.Placement
	Waves []Wave

	share *Share
	// state is nil once every wave has executed its last instruction.
	state    isa.Group
	running  int
	barriers barriers
}

// Wave is a wave of a resident workgroup.
type Wave struct {
	// Stop is why its latest burst ended.
	Stop isa.Stop
	// Core is the timing model's record of the wave, if there is one.
	Core Core

	meeting isa.Meeting
	// announced is set if the debugger has been told of the next instruction.
	announced bool
	state     isa.Wave
	group     *Group
	loop      loopWatch
}

// Core is what a timing model knows of a wave.
type Core interface {
	// Starved reports whether the wave has been ready to issue, and passed over,
	// ever since the previous call.
	Starved() bool
	// Waiting tells a debugger what the wave spends a cycle on.
	Waiting(now sim.Cycle) Wait
}

// Deal divides a launch among dies, a group to each in turn.
func Deal(launch isa.Launch, memory []*space.View) []*Share {
	shares := make([]*Share, len(memory))
	for i := range shares {
		shares[i] = &Share{
			launch: launch, memory: memory[i], size: launch.Grid(),
			next: uint64(i), stride: uint64(len(shares)), total: launch.Grid().Count(),
		}
	}
	return shares
}

// Waiting returns the number of groups that have yet to start.
func (s *Share) Waiting() uint64 { return (s.total + s.stride - 1 - s.next) / s.stride }

// HasWaiting reports whether any group has yet to start.
func (s *Share) HasWaiting() bool { return s.next < s.total }

// Done reports whether every group has ended.
func (s *Share) Done() bool { return !s.HasWaiting() && len(s.Resident) == 0 }

// Start sets up the next group.
func (s *Share) Start(at isa.Placement) *Group {
	if s.executor == nil {
		s.executor = s.launch.NewExecutor(s.memory, s.Observer)
	}
	g := sim.Reuse(&s.spareGroups, func() *Group { return &Group{share: s} })
	g.ID, g.state = s.size.At(s.next), sim.Reuse(&s.spareStates, s.executor.NewGroup)
	s.next += s.stride
	g.At = at
	g.state.Start(g.ID, at)
	waves := g.state.Waves()
	g.Waves, g.running = slices.Grow(g.Waves[:0], len(waves)), len(waves)
	g.barriers.live, g.barriers.arrived = uint16(len(waves)), [isa.NumBarriers]uint16{}
	for _, state := range waves {
		g.Waves = append(g.Waves, Wave{state: state, group: g})
	}
	s.Resident = append(s.Resident, g)
	s.events++
	return g
}

// End removes a group whose waves are all done.
func (g *Group) End() {
	s := g.share
	at := slices.Index(s.Resident, g)
	s.Resident = slices.Delete(s.Resident, at, at+1)
	s.spareGroups = append(s.spareGroups, g)
	s.Ended++
}

// Running returns the number of waves that have not executed their last instruction.
func (g *Group) Running() int { return g.running }

// Run executes a burst, as [isa.Wave] does, and returns its length.
func (w *Wave) Run(now isa.Clock, trace *isa.Trace, budget int) int {
	if w.Debugged() {
		return w.step(now, trace)
	}
	return w.run(now, trace, budget)
}

func (w *Wave) run(now isa.Clock, trace *isa.Trace, budget int) int {
	g := w.group
	s := g.share
	executed, stop := w.state.Run(now, trace, budget)
	if w.Stop = stop; stop == isa.StopBarrier {
		w.meeting = w.state.Meeting()
	}
	s.Executed += uint64(executed)
	switch {
	case stop == isa.StopDone:
		// A short wave is done long before its timing is, so its registers can
		// serve the next group while they are still in the host's cache.
		s.events++
		if g.running--; g.running == 0 {
			s.spareStates, g.state = append(s.spareStates, g.state), nil
		}
	case stop == isa.StopFault:
		if s.Fault == nil {
			s.Fault = w.state.Fault()
			s.Fault.Words = isa.WordsFor(s.launch)
		}
	case s.watch != 0 && executed > 0:
		w.loop.observe(s.watch, w)
	}
	return executed
}

// Next returns the instruction that the wave executes next. It must not be done.
func (w *Wave) Next() uint32 { return w.state.Next() }

// ClockAt returns what a wave reads from the clocks in a cycle.
func ClockAt(now sim.Cycle, clock configs.Hertz) isa.Clock {
	return isa.Clock{Cycles: uint64(now), Nanoseconds: uint64(float64(now) * 1e9 / float64(clock))}
}
