package grid

import (
	"slices"

	"github.com/lockstep/lockstep/isa"
)

// barriers is the state of a group's barriers. It follows the waves' timing,
// which lags behind their execution.
type barriers struct {
	// live counts the waves that have not left.
	live    uint16
	arrived [isa.NumBarriers]uint16
	// waiting is in order of arrival. released is what the latest call returned.
	waiting, released []*Wave
}

// Arrive notes that a wave has reached the barrier at which its burst stopped.
// It returns the waves that may now go on, which may include this one.
func (w *Wave) Arrive() []*Wave {
	b := &w.group.barriers
	b.released = b.released[:0]
	b.arrived[w.meeting.Barrier]++
	if w.meeting.GoesOn {
		b.release(w)
	} else {
		b.waiting = append(b.waiting, w)
	}
	b.complete(w.meeting)
	return w.group.checked()
}

// Leave notes that a wave has ended, and returns those that waited only for it.
func (w *Wave) Leave() []*Wave {
	b := &w.group.barriers
	b.released = b.released[:0]
	if b.live--; len(b.waiting) > 0 && b.waiting[0].meeting.Waves == 0 {
		b.complete(b.waiting[0].meeting)
	}
	return w.group.checked()
}

func (b *barriers) release(w *Wave) {
	w.Stop = isa.StopPaused
	b.released = append(b.released, w)
}

// complete releases a barrier's waves if enough have arrived.
func (b *barriers) complete(m isa.Meeting) {
	if arrived := b.arrived[m.Barrier]; arrived < uint16(m.Waves) || m.Waves == 0 && arrived < b.live {
		return
	}
	b.arrived[m.Barrier] = 0
	b.waiting = slices.DeleteFunc(b.waiting, func(w *Wave) bool {
		if w.meeting.Barrier == m.Barrier {
			b.release(w)
		}
		return w.meeting.Barrier == m.Barrier
	})
}

// checked returns the released waves, and notes if none can ever be.
func (g *Group) checked() []*Wave {
	if b := &g.barriers; b.live > 0 && len(b.waiting) == int(b.live) && g.share.Deadlock == nil {
		g.share.Deadlock = g
	}
	return g.barriers.released
}
