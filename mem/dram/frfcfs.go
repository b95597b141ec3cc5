package dram

import "github.com/lockstep/lockstep/sim"

// patience is how many queues' worth of requests may overtake the oldest.
const patience = 4

// schedule picks the next request of a queue, and says when its transfer can start.
//
// It is first-ready, first-come-first-served. Of the requests that can start in
// this cycle, row hits go first, and then the oldest. If none can, it is the one
// that can start soonest.
func (c *Channel) schedule(now sim.Cycle, queue []request) (index int, start sim.Fine) {
	queue = queue[:min(len(queue), c.spec.queue)]
	if c.passedOver >= patience*c.spec.queue {
		queue = queue[:1]
	}
	bus := c.busFree
	if c.writing != (c.draining > 0) {
		bus += c.spec.turnaround
	}
	start = sim.Never.Fine()
	for i := range queue {
		r := &queue[i]
		if c.banks[r.bank].row == r.row {
			return i, bus
		}
		if start.Floor() <= now {
			continue
		}
		if at := max(bus, c.activation(r)+c.spec.activate); at < start {
			index, start = i, at
		}
	}
	return index, start
}
