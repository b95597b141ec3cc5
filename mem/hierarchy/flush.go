package hierarchy

import (
	"slices"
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

// EndKernel writes back and empties what is not persistent, and may have been
// written after the dies flushed. That is off the kernel's critical path. Call
// the function that it returns between epochs, until that reports that all the
// write-backs that the owner caused have been answered.
func (s *System) EndKernel(owner sim.Owner) (drained func() bool) {
	// Caches on different dies finish on different threads.
	var flushing atomic.Int32
	flushed := func(sim.Cycle) { flushing.Add(-1) }
	unanswered := func(counts []cache.Counts) bool { return counts[owner].Unanswered > 0 }
	levels := [][]*cache.Cache{s.lateL2, s.mall}
	return func() bool {
		for ; flushing.Load() == 0 && !slices.ContainsFunc(s.counts, unanswered); levels = levels[1:] {
			if len(levels) == 0 {
				return true
			}
			for _, c := range levels[0] {
				if c.EndKernel(owner, flushed) {
					flushing.Add(1)
				}
			}
		}
		return false
	}
}
