package amdcu

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/coalesce"
	"github.com/lockstep/lockstep/mem/hierarchy"
	"github.com/lockstep/lockstep/mem/scratchpad"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/grid"
)

// Die is the compute units of one die, and what they share on their host thread.
type Die struct {
	Units []*CU
	// Insts has the counts of each instruction of the current launch. It is
	// empty until the die gets a workgroup.
	Insts []InstCounts

	// code is that of program.
	code    []inst
	spec    *Spec
	number  int
	program *Program
	share   *grid.Share
	// room is woken when a compute unit can take another workgroup.
	room sim.Alarm

	counts       *Counts
	sharedCounts *SharedCounts
	coalescer    coalesce.Coalescer
	banks        scratchpad.Banks
	// burst takes each trace while it is written.
	burst      isa.Trace
	recordings recordings
	// epoch counts commits, and committing has the waves that wait for the next.
	epoch      uint64
	committing []*wave
}

// NewDie adds the compute units of die number to its memory system. They wake
// room when they can take another workgroup.
func NewDie(spec *Spec, number int, memory *hierarchy.Die, counters *sim.Counters, room sim.Alarm) *Die {
	d := &Die{
		spec: spec, number: number, room: room, banks: scratchpad.NewBanks(&spec.config.Shared),
		counts: sim.Count[Counts](counters, "cu"), sharedCounts: sim.Count[SharedCounts](counters, "shared"),
	}
	for i := range memory.Units {
		d.Units = append(d.Units, newCU(d, i, memory.Partition, &memory.Units[i]))
	}
	return d
}

// Begin prepares for the die's share of a launch.
func (d *Die) Begin(program *Program, share *grid.Share) {
	d.program, d.code, d.share, d.Insts = program, program.insts, share, d.Insts[:0]
	if share.HasWaiting() {
		d.Insts = slices.Grow(d.Insts, len(program.insts))[:len(program.insts)]
		clear(d.Insts)
	}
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

// Abandon accounts for the waves of a launch that is cut short.
func (d *Die) Abandon() {
	for _, cu := range d.Units {
		for i := range cu.simds {
			for _, slot := range cu.simds[i].slots {
				d.counts.WaveCycles += uint64(slot.wave.accounted - slot.wave.placed)
			}
		}
	}
}

func packetKind(action isa.Action) mem.Kind {
	switch action {
	case isa.Store:
		return mem.Write
	case isa.Atomic, isa.AtomicReturn:
		return mem.Atomic
	case isa.Invalidate:
		return mem.Invalidate
	case isa.WriteBack:
		return mem.WriteBack
	default:
		return mem.Read
	}
}

// Global coalesces an access. It implements [isa.Observer].
func (d *Die) Global(t *isa.Trace, in *isa.Inst, access *space.Access) {
	op, c := &t.Ops[len(t.Ops)-1], d.spec.config
	line := c.Scalar.Line
	if in.Unit != isa.UnitScalarMemory {
		line = c.L1.Line
		op.Bytes += registerBytes(access.Mask, access.Bytes)
	}
	segments := d.coalescer.Split(access, packetKind(in.Action), space.Addr(line))
	op.Segments += uint16(len(segments))
	for _, segment := range segments {
		t.Segments = append(t.Segments, isa.Segment(segment))
	}
}

// Shared finds an access's bank conflicts. It implements [isa.Observer].
func (d *Die) Shared(t *isa.Trace, in *isa.Inst, offsets *scratchpad.Offsets, mask uint64, bytes uint32) {
	op := &t.Ops[len(t.Ops)-1]
	cost := d.banks.Cost(in.PC, offsets, mask, bytes, packetKind(in.Action) == mem.Atomic)
	op.BankCycles += cost.Cycles
	op.Bytes += registerBytes(mask, bytes)
	d.sharedCounts.Bytes += uint64(bits.OnesCount64(mask)) * uint64(bytes)
	d.sharedCounts.BankCycles += uint64(cost.Cycles)
	d.sharedCounts.ConflictCycles += uint64(cost.Conflicts)
}

// simdLanes is how many lanes of a wave a SIMD handles at once.
const simdLanes = 16

// registerBytes is the data that moves to or from the registers: whole dwords,
// for each quarter of the wave that has an active lane.
func registerBytes(mask uint64, bytes uint32) uint16 {
	quarters := uint32(0)
	for ; mask != 0; mask >>= simdLanes {
		if uint16(mask) != 0 {
			quarters++
		}
	}
	return uint16(quarters * simdLanes * max(bytes, 4))
}
