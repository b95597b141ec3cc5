package main

import (
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/core"
)

func init() { core.Schedulers["two-level"] = core.Scheduler{Before: twoLevel} }

// twoLevel puts waves in teams of 8, after Narasiman et al. (MICRO 2011). The
// oldest team goes first, and within a team the waves take turns.
func twoLevel(a, b core.Candidate, _ sim.Cycle) bool {
	if teamA, teamB := a.Arrival/8, b.Arrival/8; teamA != teamB {
		return teamA < teamB
	}
	return a.LastIssue < b.LastIssue
}
