package amdcu

import (
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/coalesce"
	"github.com/lockstep/lockstep/mem/hierarchy"
	"github.com/lockstep/lockstep/mem/scratchpad"
	"github.com/lockstep/lockstep/sim"
)

// Die is the compute units of one die, and what they share on their host thread.
type Die struct {
	Units []*CU

	spec   *Spec
	number int
	// works has one for each owner, and waiting those with workgroups to place.
	works   []Work
	waiting []*Work
	// dispatcher is woken when one of those fits, or a share is done.
	dispatcher sim.Alarm

	coalescer coalesce.Coalescer
	banks     scratchpad.Banks
	// burst takes each trace while it is written.
	burst      isa.Trace
	recordings recordings
	// epoch counts commits, and committing has the waves that wait for the next.
	epoch      uint64
	committing []*wave
}

// NewDie adds the compute units of die number to its memory system. They wake
// dispatcher when one can take another workgroup, and when a share is done.
func NewDie(spec *Spec, number int, memory *hierarchy.Die, counters *sim.Counters, dispatcher sim.Alarm) *Die {
	d := &Die{spec: spec, number: number, dispatcher: dispatcher, banks: scratchpad.NewBanks(&spec.config.Shared)}
	counts, sharedCounts := sim.Count[Counts](counters, "cu"), sim.Count[SharedCounts](counters, "shared")
	for owner := range counts {
		d.works = append(d.works, Work{die: d, owner: sim.Owner(owner), counts: &counts[owner], sharedCounts: &sharedCounts[owner]})
	}
	for i := range memory.Units {
		d.Units = append(d.Units, newCU(d, i, memory.Partition, &memory.Units[i]))
	}
	return d
}

// Committed tells the die that posted atomics have been performed.
func (d *Die) Committed(now sim.Cycle) {
	d.epoch++
	for _, w := range d.committing {
		w.charge(w.live.Next(), VectorMemory, now)
		w.await(portBurst)
		w.simd.wake(now)
	}
	d.committing = d.committing[:0]
}

// Abandon accounts for the waves of launches that are cut short.
func (d *Die) Abandon() {
	for _, cu := range d.Units {
		for i := range cu.simds {
			for _, slot := range cu.simds[i].slots {
				slot.wave.work.counts.WaveCycles += uint64(slot.wave.accounted - slot.wave.placed)
			}
		}
	}
}
