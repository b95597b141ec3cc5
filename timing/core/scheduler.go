package core

import "github.com/lockstep/lockstep/sim"

// Candidate is what a scheduler knows of a wave.
type Candidate struct {
	// Arrival orders the waves of a compute unit by age, the oldest lowest.
	Arrival uint64
	// LastIssue is the cycle in which the wave last issued, or was placed.
	LastIssue sim.Cycle
}

// Scheduler orders the waves of a SIMD that have equal priority. In each turn,
// every issue port goes to the first wave in that order that can use it.
type Scheduler struct {
	// Before reports whether a goes ahead of b, after a turn in cycle now in
	// which some wave issued.
	Before func(a, b Candidate, now sim.Cycle) bool
	// Fixed is set if issuing never changes the order. LastIssue is then not kept.
	Fixed bool
}

// Schedulers holds what the key cu.scheduler can name.
var Schedulers = sim.Registry[Scheduler]{
	"oldest":   {Before: older, Fixed: true},
	"youngest": {Before: func(a, b Candidate, now sim.Cycle) bool { return older(b, a, now) }, Fixed: true},
	// greedy stays with a wave until it stalls, and then takes the oldest.
	"greedy": {Before: func(a, b Candidate, now sim.Cycle) bool {
		if (a.LastIssue == now) != (b.LastIssue == now) {
			return a.LastIssue == now
		}
		return older(a, b, now)
	}},
	// round-robin takes the wave that has gone longest without issuing.
	"round-robin": {Before: func(a, b Candidate, _ sim.Cycle) bool { return a.LastIssue < b.LastIssue }},
}

func older(a, b Candidate, _ sim.Cycle) bool { return a.Arrival < b.Arrival }
