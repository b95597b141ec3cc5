package cache

import "github.com/lockstep/lockstep/sim"

// Policy decides which line of a full set is evicted. It must be deterministic.
// Each channel of each cache has its own, and they may run on different threads.
type Policy interface {
	// Insert notes that a way has a new line. A non-temporal one should go soon.
	Insert(set, way int, nonTemporal bool)
	// Touch notes a hit.
	Touch(set, way int)
	// Victim picks one of the ways whose bits are set in candidates.
	Victim(set int, candidates uint64) int
}

// NewPolicy makes a policy for a cache of some shape.
type NewPolicy func(sets, ways int) Policy

// Policies holds what a cache's replacement key can name.
var Policies = sim.Registry[NewPolicy]{
	"lru":    newLRU,
	"fifo":   newFIFO,
	"random": newRandom,
	"srrip":  newSRRIP,
}
