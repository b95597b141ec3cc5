package amd

import (
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/internal/burst"
	"github.com/lockstep/lockstep/isa/internal/lsu"
	"github.com/lockstep/lockstep/mem/space"
)

// Global wave sync (GWS) is how a cooperative grid meets before gfx942. Each of
// its barriers is kept as two words of device memory, so that waves on different
// host threads reach it in one order: the waves that have arrived, and the times
// that it has opened.
const (
	gridBarriers     = 64
	gridBarrierBytes = 8
	// pollSlots is the issue slots between two looks at a barrier.
	pollSlots = 32
)

// meeting is a wave's progress through a barrier of the grid.
type meeting struct {
	arrived, opened bool
	// earlier is the number of waves that arrived before this one, and openings
	// the times that the barrier had opened by then.
	earlier, openings [1]uint32
}

// gridBarrier compiles ds_gws_barrier, whose data is the number of other waves
// that take part. The runtime starts a barrier with that same number. The
// instruction repeats until the barrier opens.
func (c *compiler) gridBarrier() {
	data, offset := c.vectors(c.in.Mem.Data), uint32(c.in.Mem.Offset)
	c.inst.Unit, c.inst.Action, c.inst.Passes = isa.UnitControl, isa.Idle, pollSlots
	c.timed, c.ordered, c.program.meets = true, true, true
	c.effect = func(w *wave) burst.Outcome {
		m, mask := &w.meeting, w.Exec()
		if mask == 0 {
			mask = 1 // GWS ignores the mask, but for the choice of a lane
		}
		others := w.V[data.first][space.First(mask):][:1]
		arrivals := w.launch.barriers + space.Addr((w.S[insts.M0]>>16+offset)%gridBarriers*gridBarrierBytes)
		openings := arrivals + 4

		var now [1]uint32
		if fault := w.Memory.LoadScalar(openings, scalarBytes(now[:])); fault != nil {
			return w.conclude(fault)
		}
		if m.arrived && now != m.openings {
			*m = meeting{}
			return burst.Proceed
		}
		w.pc = w.current
		switch {
		case !m.arrived:
			m.arrived, m.openings = true, now
			return w.postUnseen(arrivals, space.Inc, others, m.earlier[:])
		case !m.opened && m.earlier[0] >= others[0]:
			m.opened = true
			return w.postUnseen(openings, space.Add, lsu.LaneOrder[1][1:2], nil)
		}
		return burst.Proceed
	}
}

// postUnseen posts an atomic on one word, which the caches do not see.
func (w *wave) postUnseen(addr space.Addr, op space.AtomicOp, data, result []uint32) burst.Outcome {
	observed := w.observed
	w.observed = false
	w.Access.SetUniform(addr, 1, 4)
	o := w.post(&space.Atomic{Op: op, Data: space.Words{Low: data}, Result: space.Words{Low: result}})
	w.observed = observed
	return o
}
