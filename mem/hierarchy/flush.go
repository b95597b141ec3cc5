package hierarchy

import (
	"github.com/lockstep/lockstep/mem/cache"
	"github.com/lockstep/lockstep/sim"
)

// EndKernel writes back and empties the die's caches that are not persistent,
// the upper level first, and then calls done. Call it from the die's partition.
func (d *Die) EndKernel(now sim.Cycle, done func(now sim.Cycle)) {
	for _, t := range d.tlbs {
		t.Empty()
	}
	endKernel(now, d.core, func(now sim.Cycle) { endKernel(now, d.l2, done) })
}

func endKernel(now sim.Cycle, level []*cache.Cache, done func(now sim.Cycle)) {
	flushing := 0
	flushed := func(now sim.Cycle) {
		if flushing--; flushing == 0 {
			done(now)
		}
	}
	for _, c := range level {
		if c.EndKernel(flushed) {
			flushing++
		}
	}
	if flushing == 0 {
		done(now)
	}
}

// EndKernel writes back and empties a MALL that is not persistent, which is
// off the kernel's critical path. Call it while the engine is idle, and run the
// engine again.
func (s *System) EndKernel() {
	for _, slice := range s.mall {
		slice.EndKernel(func(sim.Cycle) {})
	}
}
