package grid

import (
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
)

// Debugger is told of each instruction of a share. The GPU stands still while
// it looks, and every burst is a single instruction, executed as it issues.
type Debugger interface {
	// Before is called once before each instruction of a wave.
	Before(w *Wave)
	// After is called when a wave has ended or, if fault is not nil, cannot go on.
	After(w *Wave, fault *isa.Fault)
}

// Wait is what holds a wave up.
type Wait struct {
	// Reason is a stall reason, or empty if the wave only awaits its turn.
	Reason string
	// Until is when that ends, or sim.Never if it is not yet known.
	Until sim.Cycle
	// SIMD is where the wave is, and Accesses counts those that it has in flight.
	SIMD, Accesses int
}

// step is Run under a debugger.
func (w *Wave) step(now isa.Clock, trace *isa.Trace) int {
	s := w.group.share
	// An instruction that must wait for a commit is tried again.
	if !w.announced {
		w.announced = true
		s.Debugger.Before(w)
	}
	faulted := s.Fault != nil
	executed := w.run(now, trace, 1)
	w.announced = executed == 0
	switch {
	case w.Stop == isa.StopDone:
		s.Debugger.After(w, nil)
	case w.Stop == isa.StopFault && !faulted:
		s.Debugger.After(w, s.Fault)
	}
	return executed
}

// Debugged reports whether a debugger watches the wave.
func (w *Wave) Debugged() bool { return w.group.share.Debugger != nil }

// Announced reports whether the debugger has been told of the wave's next instruction.
func (w *Wave) Announced() bool { return w.announced }

// Group returns the wave's workgroup.
func (w *Wave) Group() *Group { return w.group }

// Index numbers the wave within its group.
func (w *Wave) Index() (index int) {
	for &w.group.Waves[index] != w {
		index++
	}
	return index
}

// Inspect returns the state of a wave that has not ended.
func (w *Wave) Inspect() isa.Inspector { return w.state.(isa.Inspector) }

// Shared returns the scratchpad of a group that has a wave which has not ended.
func (g *Group) Shared() []byte { return g.state.Shared() }

// Memory returns device memory as the group sees it.
func (g *Group) Memory() *space.View { return g.share.memory }
