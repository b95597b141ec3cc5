package predict

import (
	"math"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/timing"
)

// counters has those of timing mode's counters that the model estimates.
type counters map[string]uint64

func whole(x float64) uint64 { return uint64(math.Round(max(x, 0))) }

func (c counters) addReads(level string, t *tally) {
	reads, misses := whole(t.asked[mem.Read].requests), whole(t.readMisses)
	c[level+".read_hits"], c[level+".read_misses"] = reads-min(misses, reads), min(misses, reads)
	c[level+".read_bytes"], c[level+".write_bytes"] = whole(t.asked[mem.Read].bytes), whole(t.asked[mem.Write].bytes)
}

func (c counters) addCache(level string, t *tally) {
	c.addReads(level, t)
	c[level+".atomics"] = whole(t.asked[mem.Atomic].requests)
	c[level+".next_read_bytes"], c[level+".next_write_bytes"] = whole(t.passed[mem.Read].bytes), whole(t.passed[mem.Write].bytes)
}

func (m *Model) counters(t *traffic, e *estimate) counters {
	p, c := t.profile, make(counters, 64)
	c["cu.groups"], c["cu.waves"], c["cu.wave_cycles"] = p.grid.Count(), p.grid.Count()*uint64(p.resources.Waves), uint64(e.waveCycles)
	var issued [isa.NumUnits]uint64
	var bankCycles, conflictCycles, requests uint64
	for i := range p.code {
		stats := &p.code[i]
		unit := p.kernel.code[stats.Inst].Unit
		issued[unit] += stats.Executions
		bankCycles, conflictCycles = bankCycles+stats.BankCycles, conflictCycles+stats.ConflictCycles
		if unit == isa.UnitVectorMemory {
			requests += stats.Transactions
		}
	}
	for _, unit := range m.cores.Units() {
		c["issued."+timing.UnitName(unit)] = issued[unit]
	}
	c["cu.vector_requests"], c["shared.bytes"], c["shared.bank_cycles"], c["shared.conflict_cycles"] = requests, p.sharedBytes, bankCycles, conflictCycles

	for path := range numPaths {
		if cacheOf(m.config, path).Size != 0 {
			c.addCache(pathNames[path], &t.first[path])
		}
	}
	if c.addCache("l2", &t.l2); m.config.MALL.Size != 0 {
		c.addCache("mall", &t.mall)
	}
	c.addReads("local.l1", &t.localL1)
	c.addReads("local.l2", &t.localL2)
	c["dram.read_bytes"], c["dram.write_bytes"] = whole(t.dramReads.bytes), whole(t.dramWrites.bytes)
	return c
}
