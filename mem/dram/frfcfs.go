package dram

import (
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/sim"
)

// patience is how many queues' worth of requests may overtake the oldest.
const patience = 4

// schedule picks the next request, and says when its transfer can start.
//
// It is first-ready, first-come-first-served. Of the requests that can start in
// this cycle, those that keep the bus's direction go first, and among them row
// hits, and then the oldest. If none can, it is the one that can start soonest.
func (c *Channel) schedule(now sim.Cycle) (index int, start sim.Fine) {
	const (
		best = iota
		opensRow
		turnsBus
		notReady = turnsBus + opensRow + 1
	)
	candidates := c.queue
	if c.passedOver >= patience*c.spec.queue {
		candidates = candidates[:1]
	}
	chosen, start := notReady, sim.Never.Fine()
	for i := range candidates {
		r := &candidates[i]
		rank, at := best, c.busFree
		if (r.packet.Kind == mem.Write) != c.writing {
			rank, at = turnsBus, at+c.spec.turnaround
		}
		if c.banks[r.bank].row != r.row {
			if rank += opensRow; rank >= chosen {
				continue
			}
			at = max(at, c.activation(r)+c.spec.activate)
		}
		switch {
		case at.Floor() > now:
			if chosen == notReady && at < start {
				index, start = i, at
			}
		case rank == best:
			return i, at
		case rank < chosen:
			chosen, index, start = rank, i, at
		}
	}
	return index, start
}
