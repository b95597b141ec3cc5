// Package amdcu times the compute unit of AMD's GCN and CDNA GPUs.
//
// A compute unit has four SIMDs, each with its own waves. One SIMD a cycle has
// its turn, and issues at most one instruction from each wave and one to each
// port: vector, scalar, branch, vector memory and LDS. A wave issues in order.
// There is no scoreboard: the compiler covers ALU hazards with no-ops, and waits
// for memory by counting outstanding instructions.
//
// Waves are executed ahead in bursts, and the pipeline here replays their
// traces. Register bank conflicts, the instruction buffer's depth, and exports
// are left out.
//
// Read cu.go for placement, simd.go for arbitration and issue, wave.go for what
// holds an instruction back, and access.go for the ways to memory.
package amdcu

import (
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/cache"
	"github.com/lockstep/lockstep/mem/hierarchy"
	"github.com/lockstep/lockstep/mem/scratchpad"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/grid"
)

// CU is one compute unit.
type CU struct {
	die    *Die
	number int
	simds  []simd

	vector, scalar, fetch accessUnit
	instructions          *cache.Cache
	shared                scratchpad.Pipeline

	// waves and groups hold every record made so far, and spareWaves those not in use.
	waves, spareWaves []*wave
	groups            []*group
	residentWaves     int
	residentGroups    int
	// nextSIMD is where the search for a free slot begins.
	nextSIMD int
	arrivals uint64
}

// group is a resident workgroup.
type group struct {
	// live is nil if the record is not in use.
	live *grid.Group
	// waves counts those that have not ended, and arrived has those at the barrier.
	waves   int
	arrived []*wave
}

func newCU(d *Die, number int, p *sim.Partition, paths *hierarchy.Paths) *CU {
	c := d.spec.config
	cu := &CU{
		die: d, number: number, simds: make([]simd, c.CU.SIMDs), instructions: paths.Instruction.Cache,
		shared: scratchpad.NewPipeline(&c.Shared, c.Clock, (c.CU.SIMDs+1)/2),
	}
	cu.vector.init(cu, p, paths.Vector, c.CU.MemoryQueue, &d.counts.VectorRequests, (*wave).vectorReply)
	cu.scalar.init(cu, p, paths.Scalar, c.CU.ScalarQueue, &d.counts.ScalarRequests, (*wave).scalarReply)
	cu.fetch.init(cu, p, paths.Instruction, c.CU.SIMDs*c.CU.Waves, &d.counts.FetchRequests, (*wave).fetchReply)
	for i := range cu.simds {
		cu.simds[i].init(cu, p, i)
	}
	return cu
}

// HasRoom reports whether another workgroup of the current launch fits.
func (cu *CU) HasRoom() bool {
	p := cu.die.program
	return cu.residentGroups < p.groups && cu.residentWaves+p.resources.Waves <= p.wavesPerSIMD*len(cu.simds)
}

// Place starts the die's next workgroup here, as part of shader engine engine.
// Its waves arrive interval apart, from now on.
func (cu *CU) Place(now sim.Cycle, engine int, interval sim.Fine) {
	d := cu.die
	g, slot := cu.takeGroup()
	g.live = d.share.Start(isa.Placement{Die: d.number, Engine: engine, Core: cu.number, Scratch: cu.scratch(slot)})
	g.waves = len(g.live.Waves)
	cu.residentGroups++
	cu.residentWaves += g.waves
	d.counts.Groups++
	d.counts.Waves += uint64(g.waves)

	for i := range g.live.Waves {
		s := cu.freeSIMD()
		w := sim.Reuse(&cu.spareWaves, cu.newWave)
		cu.arrivals++
		w.start(now, s, g, &g.live.Waves[i], (interval*sim.Fine(i)).Floor()+d.spec.waveLatency)
	}
}

func (cu *CU) takeGroup() (g *group, slot int) {
	for slot, g := range cu.groups {
		if g.live == nil {
			return g, slot
		}
	}
	cu.groups = append(cu.groups, &group{})
	return cu.groups[len(cu.groups)-1], len(cu.groups) - 1
}

func (cu *CU) newWave() *wave {
	w := &wave{die: cu.die, number: uint16(len(cu.waves))}
	cu.waves = append(cu.waves, w)
	return w
}

// freeSIMD deals waves to the SIMDs in turn, passing over those that are full.
func (cu *CU) freeSIMD() *simd {
	for {
		s := &cu.simds[cu.nextSIMD]
		if cu.nextSIMD++; cu.nextSIMD == len(cu.simds) {
			cu.nextSIMD = 0
		}
		if len(s.slots) < cu.die.program.wavesPerSIMD {
			return s
		}
	}
}

// scratch returns the private memory of a workgroup slot, which successive
// groups reuse as they do in hardware.
func (cu *CU) scratch(slot int) space.Addr {
	d := cu.die
	p := d.program
	index := (d.number*len(d.Units)+cu.number)*p.groups + slot
	return scratchBase + space.Addr(index*p.resources.Waves*p.resources.ScratchBytes)
}

// arrive notes that a wave is at its group's barrier.
func (g *group) arrive(now sim.Cycle, w *wave) {
	g.arrived = append(g.arrived, w)
	w.block()
	g.releaseIfAllArrived(now)
}

func (g *group) releaseIfAllArrived(now sim.Cycle) {
	if len(g.arrived) < g.waves {
		return
	}
	for _, w := range g.arrived {
		w.charge(w.ops[w.cursor-1].Inst, Barrier, now+1)
		w.prepare(now)
		w.simd.wake(w.accounted)
	}
	g.arrived = g.arrived[:0]
}

// retire frees an ended wave's slot and, after the last, its workgroup's resources.
func (cu *CU) retire(now sim.Cycle, w *wave) {
	d, g := cu.die, w.group
	d.counts.WaveCycles += uint64(w.accounted - w.placed)
	w.live.Core = nil
	cu.spareWaves = append(cu.spareWaves, w)
	cu.residentWaves--
	if g.waves--; g.waves > 0 {
		g.releaseIfAllArrived(now)
	} else {
		g.live.End()
		g.live = nil
		cu.residentGroups--
	}
	if d.share.HasWaiting() && cu.HasRoom() || d.share.Done() {
		d.room.At(w.accounted)
	}
}
