// Package core holds what AMD's compute unit and NVIDIA's SM have in common:
// the room that workgroups take, the replay of bursts, the way to a cache, wave
// schedulers, and counts. The pipelines themselves are in amdcu and nvsm.
package core

import (
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/sim"
)

// Model is the cores of one GPU.
type Model interface {
	// Stalls names the reasons in InstCounts.Stalls.
	Stalls() []string
	// Units lists the kinds of unit that a core has.
	Units() []isa.Unit
	// AddDie builds the cores of the next die.
	AddDie(d *Die, counters *sim.Counters) Cores
	// Begin prices a launch for the dies' parts in it, and has them observe it.
	Begin(launch isa.Launch, parts []*Work)
}

// Cores is the pipelines of one die.
type Cores interface {
	// Work returns the record that the die uses for each launch of an owner.
	Work(owner sim.Owner) *Work
	// Start starts the waves of a group that has been placed, interval apart.
	Start(now sim.Cycle, g *Group, interval sim.Fine)
	// Committed resumes the waves that waited for their atomics to be performed.
	Committed(now sim.Cycle)
	// Abandon accounts for the waves of launches that are cut short.
	Abandon()
}

// MaxStalls is the most reasons that a Model can have.
const MaxStalls = 18

// InstCounts is what one static instruction did on one die.
type InstCounts struct {
	Executions, Lanes uint64
	// Stalls is in wave cycles.
	Stalls [MaxStalls]uint64
	Accesses
}

// Accesses is what a memory instruction asked of the caches and the scratchpad.
type Accesses struct {
	Transactions, Sectors      uint64
	BankCycles, ConflictCycles uint64
}

// Add adds other's counts.
func (a *Accesses) Add(other Accesses) {
	a.Transactions += other.Transactions
	a.Sectors += other.Sectors
	a.BankCycles += other.BankCycles
	a.ConflictCycles += other.ConflictCycles
}

// UnitCounts is one core's part in a launch.
type UnitCounts struct {
	Groups, WaveCycles uint64
	// The core has had some of its resident waves since one cycle, and had others until another.
	resident     int
	since, until sim.Cycle
}

// Counts is the activity of one die's cores. docs/counters.md defines each.
type Counts struct {
	Groups     uint64 `counter:"groups"`
	Waves      uint64 `counter:"waves"`
	WaveCycles uint64 `counter:"wave_cycles"`
	// ActiveCycles counts those in which a core has a wave.
	ActiveCycles uint64 `counter:"active_cycles"`
	// Requests counts the packets sent down the vector path, and so on.
	VectorRequests uint64 `counter:"vector_requests"`
	ScalarRequests uint64 `counter:"scalar_requests"`
	FetchRequests  uint64 `counter:"fetch_requests"`
	L1Cycles       uint64 `counter:"l1_bank_cycles"`
	LocalLoads     uint64 `counter:"local_loads"`
	LocalStores    uint64 `counter:"local_stores"`
	// AddressCycles is how long instructions kept the path to the vector L1 busy.
	AddressCycles uint64 `counter:"address_cycles"`
}

// SharedCounts is the activity of one die's scratchpads.
type SharedCounts struct {
	Bytes          uint64 `counter:"bytes"`
	BankCycles     uint64 `counter:"bank_cycles"`
	ConflictCycles uint64 `counter:"conflict_cycles"`
	LoadConflicts  uint64 `counter:"load_conflict_cycles"`
	StoreConflicts uint64 `counter:"store_conflict_cycles"`
}
