package timing

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/timing/core"
)

var unitCounters = [isa.NumUnits]string{
	isa.UnitControl: "issued.control", isa.UnitScalar: "issued.scalar", isa.UnitBranch: "issued.branch",
	isa.UnitVector: "issued.vector", isa.UnitMultiply: "issued.multiply",
	isa.UnitTranscendental: "issued.transcendental", isa.UnitDouble: "issued.double", isa.UnitMatrix: "issued.matrix",
	isa.UnitScalarMemory: "issued.scalar_memory", isa.UnitVectorMemory: "issued.vector_memory", isa.UnitShared: "issued.shared",
	isa.UnitInteger: "issued.integer", isa.UnitHalf: "issued.half", isa.UnitSpecial: "issued.special",
}

// UnitName returns the name under which a unit's instructions are counted as issued.
func UnitName(unit isa.Unit) string { return unitCounters[unit][len("issued."):] }

// collect sums the dies' counts into the statistics of a queue's job.
func (t *timed) collect(q *queue) {
	stats := &q.job.Stats
	if t.endTrace(q); q.sampler != nil {
		stats.Activity = t.activity(q)
	}
	stats.Counters, stats.Stalls = t.counters.Take(q.owner), map[string]uint64{}
	stats.WaveCycles = stats.Counters["cu.wave_cycles"]
	var issued [isa.NumUnits]uint64
	var work workCounts
	var stalls [core.MaxStalls]uint64
	names := t.cores.Stalls()

	code := q.job.launch.Code()
	for i := range code {
		sum := q.instCounts(i)
		if sum == (core.InstCounts{}) {
			continue
		}
		inst := InstStats{Inst: uint32(i), Executions: sum.Executions, Lanes: sum.Lanes, Accesses: sum.Accesses, Stalls: map[string]uint64{}}
		for reason, cycles := range sum.Stalls {
			if cycles > 0 {
				inst.Stalls[names[reason]] = cycles
				stalls[reason] += cycles
			}
		}
		stats.Code = append(stats.Code, inst)
		stats.Instructions += sum.Executions
		issued[code[i].Unit] += sum.Executions
		work.add(&code[i], &sum)
	}
	slices.SortFunc(stats.Code, func(a, b InstStats) int { return cmp.Compare(code[a.Inst].PC, code[b.Inst].PC) })

	for reason, name := range names {
		stats.Stalls[name] = stalls[reason]
	}
	for _, unit := range t.cores.Units() {
		stats.Counters[unitCounters[unit]] = issued[unit]
	}
	work.report(stats.Counters)
}

// workCounts sums lanes, and divides the vector memory instructions by their action.
type workCounts struct {
	lanes, arithmeticLanes   uint64
	accesses, accessingLanes [isa.NumActions]uint64
}

func (w *workCounts) add(in *isa.Inst, sum *core.InstCounts) {
	w.lanes += sum.Lanes
	switch in.Unit {
	case isa.UnitVectorMemory:
		w.accesses[in.Action] += sum.Executions
		w.accessingLanes[in.Action] += sum.Lanes
	case isa.UnitVector, isa.UnitMultiply, isa.UnitTranscendental, isa.UnitDouble, isa.UnitMatrix, isa.UnitInteger, isa.UnitHalf:
		w.arithmeticLanes += sum.Lanes
	}
}

func (w *workCounts) report(counters map[string]uint64) {
	counters["lanes.all"], counters["lanes.arithmetic"] = w.lanes, w.arithmeticLanes
	counters["cu.loads"], counters["lanes.loads"] = w.accesses[isa.Load], w.accessingLanes[isa.Load]
	counters["cu.stores"], counters["lanes.stores"] = w.accesses[isa.Store], w.accessingLanes[isa.Store]
	counters["cu.atomics"] = w.accesses[isa.Atomic] + w.accesses[isa.AtomicReturn]
	counters["lanes.atomics"] = w.accessingLanes[isa.Atomic] + w.accessingLanes[isa.AtomicReturn]
}

func (q *queue) instCounts(inst int) (sum core.InstCounts) {
	for _, part := range q.parts {
		if len(part.Insts) == 0 {
			continue
		}
		counts := &part.Insts[inst]
		sum.Executions += counts.Executions
		sum.Lanes += counts.Lanes
		sum.Add(counts.Accesses)
		for reason, cycles := range &counts.Stalls {
			sum.Stalls[reason] += cycles
		}
	}
	return sum
}
