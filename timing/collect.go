package timing

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/timing/amdcu"
)

var unitCounters = [isa.NumUnits]string{
	isa.UnitControl: "issued.control", isa.UnitScalar: "issued.scalar", isa.UnitBranch: "issued.branch",
	isa.UnitVector: "issued.vector", isa.UnitMultiply: "issued.multiply",
	isa.UnitTranscendental: "issued.transcendental", isa.UnitDouble: "issued.double", isa.UnitMatrix: "issued.matrix",
	isa.UnitScalarMemory: "issued.scalar_memory", isa.UnitVectorMemory: "issued.vector_memory", isa.UnitShared: "issued.shared",
}

// collect sums the dies' counts of the launch that has just run.
func (t *timed) collect(launch isa.Launch) *Stats {
	stats := &Stats{Counters: t.counters.Take(), Stalls: map[string]uint64{}}
	stats.WaveCycles = stats.Counters["cu.wave_cycles"]
	var issued [isa.NumUnits]uint64
	var stalls [amdcu.NumStalls]uint64

	code := launch.Code()
	for i := range code {
		sum := t.instCounts(i)
		if sum == (amdcu.InstCounts{}) {
			continue
		}
		inst := InstStats{Inst: uint32(i), Executions: sum.Executions, Lanes: sum.Lanes, Stalls: map[string]uint64{}}
		for reason, cycles := range sum.Stalls {
			if cycles > 0 {
				inst.Stalls[amdcu.Stall(reason).String()] = cycles
				stalls[reason] += cycles
			}
		}
		stats.Code = append(stats.Code, inst)
		stats.Instructions += sum.Executions
		issued[code[i].Unit] += sum.Executions
	}
	slices.SortFunc(stats.Code, func(a, b InstStats) int { return cmp.Compare(code[a.Inst].PC, code[b.Inst].PC) })

	for reason, cycles := range stalls {
		stats.Stalls[amdcu.Stall(reason).String()] = cycles
	}
	for unit, count := range issued {
		stats.Counters[unitCounters[unit]] = count
	}
	return stats
}

func (t *timed) instCounts(inst int) (sum amdcu.InstCounts) {
	for _, d := range t.dispatchers {
		if len(d.cores.Insts) == 0 {
			continue
		}
		counts := &d.cores.Insts[inst]
		sum.Executions += counts.Executions
		sum.Lanes += counts.Lanes
		for reason, cycles := range &counts.Stalls {
			sum.Stalls[reason] += cycles
		}
	}
	return sum
}
