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
	"slices"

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
	// These are what resident workgroups have left free.
	freeSlots, freeBarriers, freeShared int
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
		freeSlots: c.CU.SIMDs * c.CU.Waves, freeBarriers: c.CU.Barriers, freeShared: int(c.Shared.Size / c.Shared.Granule),
		shared: scratchpad.NewPipeline(&c.Shared, c.Clock, c.CU.SIMDs),
	}
	cu.vector.init(cu, p, paths.Vector, c.CU.MemoryQueue, (*wave).vectorReply)
	cu.scalar.init(cu, p, paths.Scalar, c.CU.ScalarQueue, (*wave).scalarReply)
	cu.fetch.init(cu, p, paths.Instruction, c.CU.SIMDs*c.CU.Waves, (*wave).fetchReply)
	for i := range cu.simds {
		cu.simds[i].init(cu, p, i)
	}
	return cu
}

// HasRoom reports whether another workgroup of a launch fits.
func (cu *CU) HasRoom(k *Work) bool {
	p := k.program
	waves := p.resources.Waves
	if waves > cu.freeSlots || p.barriers > cu.freeBarriers || p.sharedGranules > cu.freeShared {
		return false
	}
	for i := range cu.simds {
		for n := 1; waves > 0 && cu.simds[i].holds(n, p); n++ {
			waves--
		}
	}
	return waves == 0
}

// Place starts a launch's next workgroup here, as part of shader engine engine.
// Its waves arrive interval apart, from now on.
func (cu *CU) Place(now sim.Cycle, k *Work, engine int, interval sim.Fine) {
	d, p := cu.die, k.program
	g, slot := cu.takeGroup()
	g.live = k.Share.Start(isa.Placement{Die: d.number, Engine: engine, Core: cu.number, Scratch: cu.scratch(k, slot)})
	g.waves = len(g.live.Waves)
	if !k.Share.HasWaiting() {
		d.waiting = slices.DeleteFunc(d.waiting, func(other *Work) bool { return other == k })
	}
	cu.freeSlots -= g.waves
	cu.freeBarriers -= p.barriers
	cu.freeShared -= p.sharedGranules
	k.counts.Groups++
	k.counts.Waves += uint64(g.waves)

	for i := range g.live.Waves {
		w := sim.Reuse(&cu.spareWaves, cu.newWave)
		cu.arrivals++
		w.work = k
		w.start(now, cu.freeSIMD(p), g, &g.live.Waves[i], (interval*sim.Fine(i)).Floor()+d.spec.waveLatency)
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
func (cu *CU) freeSIMD(p *Program) *simd {
	for {
		s := &cu.simds[cu.nextSIMD]
		if cu.nextSIMD++; cu.nextSIMD == len(cu.simds) {
			cu.nextSIMD = 0
		}
		if s.holds(1, p) {
			return s
		}
	}
}

// scratch returns the private memory of a workgroup slot, which successive
// groups reuse as they do in hardware.
func (cu *CU) scratch(k *Work, slot int) space.Addr {
	d, need := cu.die, &k.program.resources
	index := (slot*d.spec.config.Compute.Dies+d.number)*len(d.Units) + cu.number
	return scratchBase + space.Addr(k.owner)*scratchRegion + space.Addr(index*need.Waves*need.ScratchBytes)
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
	d, g, k := cu.die, w.group, w.work
	k.counts.WaveCycles += uint64(w.accounted - w.placed)
	cu.spareWaves = append(cu.spareWaves, w)
	cu.freeSlots++
	w.live.Core = nil
	if g.waves--; g.waves > 0 {
		g.releaseIfAllArrived(now)
	} else {
		g.live.End()
		g.live = nil
		cu.freeBarriers += k.program.barriers
		cu.freeShared += k.program.sharedGranules
	}
	if k.Share.Done() || slices.ContainsFunc(d.waiting, cu.HasRoom) {
		d.dispatcher.At(w.accounted)
	}
}
