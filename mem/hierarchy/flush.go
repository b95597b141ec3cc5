package hierarchy

import (
	"sync/atomic"

	"github.com/lockstep/lockstep/mem/cache"
	"github.com/lockstep/lockstep/sim"
)

// EndKernel writes back and empties the die's caches that are not persistent,
// the upper level first, and then calls done. Call it from the die's partition.
func (d *Die) EndKernel(now sim.Cycle, owner sim.Owner, done func(now sim.Cycle)) {
	for _, t := range d.tlbs {
		t.Empty()
	}
	endKernel(now, owner, d.core, func(now sim.Cycle) { endKernel(now, owner, d.l2, done) })
}

func endKernel(now sim.Cycle, owner sim.Owner, level []*cache.Cache, done func(now sim.Cycle)) {
	flushing := 0
	flushed := func(now sim.Cycle) {
		if flushing--; flushing == 0 {
			done(now)
		}
	}
	for _, c := range level {
		if c.EndKernel(owner, flushed) {
			flushing++
		}
	}
	if flushing == 0 {
		done(now)
	}
}

// EndKernel writes back and empties a MALL that is not persistent, which is off
// the kernel's critical path. Call it between epochs. It returns a function that
// reports whether all the write-backs that the owner caused have been answered.
func (s *System) EndKernel(owner sim.Owner) (drained func() bool) {
	// Slices on different I/O dies finish on different threads.
	var flushing atomic.Int32
	flushed := func(sim.Cycle) { flushing.Add(-1) }
	for _, slice := range s.mall {
		if slice.EndKernel(owner, flushed) {
			flushing.Add(1)
		}
	}
	return func() bool {
		for _, counts := range s.counts {
			if counts[owner].Unanswered > 0 {
				return false
			}
		}
		return flushing.Load() == 0
	}
}
