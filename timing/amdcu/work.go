package amdcu

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/scratchpad"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/grid"
)

// Work is one die's part in one running launch.
type Work struct {
	// code is that of program.
	code []inst
	// Insts has the counts of each instruction. It is empty if the die has no
	// workgroup of the launch.
	Insts []InstCounts
	// Share is the workgroups.
	Share *grid.Share

	die          *Die
	program      *Program
	owner        sim.Owner
	counts       *Counts
	sharedCounts *SharedCounts
}

// Work returns the record that the die uses for each launch of an owner.
func (d *Die) Work(owner sim.Owner) *Work { return &d.works[owner] }

// Begin prepares for a share of a launch.
func (k *Work) Begin(program *Program, share *grid.Share) {
	k.program, k.code, k.Share, k.Insts = program, program.insts, share, k.Insts[:0]
	if share.HasWaiting() {
		k.Insts = slices.Grow(k.Insts, len(k.code))[:len(k.code)]
		clear(k.Insts)
		k.die.waiting = append(k.die.waiting, k)
	}
}

// Waves returns the number of waves in each workgroup.
func (k *Work) Waves() int { return k.program.resources.Waves }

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
func (k *Work) Global(t *isa.Trace, in *isa.Inst, access *space.Access) {
	op, c := &t.Ops[len(t.Ops)-1], k.die.spec.config
	line := c.Scalar.Line
	if in.Unit != isa.UnitScalarMemory {
		line = c.L1.Line
		op.Bytes += registerBytes(access.Mask, access.Bytes)
	}
	segments := k.die.coalescer.Split(access, packetKind(in.Action), space.Addr(line))
	op.Segments += uint16(len(segments))
	for _, segment := range segments {
		t.Segments = append(t.Segments, isa.Segment(segment))
	}
}

// Shared finds an access's bank conflicts. It implements [isa.Observer].
func (k *Work) Shared(t *isa.Trace, in *isa.Inst, offsets *scratchpad.Offsets, mask uint64, bytes uint32) {
	op := &t.Ops[len(t.Ops)-1]
	cost := k.die.banks.Cost(in.PC, offsets, mask, bytes, packetKind(in.Action) == mem.Atomic)
	op.BankCycles += cost.Cycles
	op.Bytes += registerBytes(mask, bytes)
	k.sharedCounts.Bytes += uint64(bits.OnesCount64(mask)) * uint64(bytes)
	k.sharedCounts.BankCycles += uint64(cost.Cycles)
	k.sharedCounts.ConflictCycles += uint64(cost.Conflicts)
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
