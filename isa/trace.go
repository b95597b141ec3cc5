package isa

import (
	"time"

	"github.com/lockstep/lockstep/mem/space"
)

// Op records one executed wave instruction.
type Op struct {
	// Inst indexes [Launch.Code].
	Inst uint32
	// Lanes counts the active lanes when the instruction began.
	Lanes uint8

	// The other fields belong to the [Observer].

	// CacheCycles is how long it occupies the L1's banks.
	CacheCycles uint8
	// Segments counts the entries that the instruction added to Trace.Segments.
	Segments uint16
	// BankCycles is how long it occupies the scratchpad's banks.
	BankCycles uint16
	// Bytes is the register data that it moves.
	Bytes uint16
}

// sleepUnit is the step in which an Op records a sleep.
const sleepUnit = 16 * time.Nanosecond

// SetSleep records how long an instruction sleeps, which is a millisecond at most.
func (o *Op) SetSleep(d time.Duration) { o.Bytes = uint16(min(d, time.Millisecond) / sleepUnit) }

// Sleep returns what SetSleep recorded.
func (o *Op) Sleep() time.Duration { return time.Duration(o.Bytes) * sleepUnit }

// Segment is the part of one cache line that an instruction touches. Its
// layout belongs to the [Observer].
type Segment uint64

// Trace holds the records of one burst.
type Trace struct {
	Ops      []Op
	Segments []Segment
}

// MaxBurstSegments ends a burst once its trace holds this many segments, which
// bounds the memory that a resident wave needs.
const MaxBurstSegments = 192

// Observer is told the addresses of memory instructions while they are hot in
// the host's cache. Each call concerns the last Op of the trace; an instruction
// with several address sets makes several calls, and one with no active lane
// makes none.
type Observer interface {
	// Global reports a vector or scalar access to device memory. Scratch is
	// reported at its interleaved addresses above Placement.Scratch, and a
	// load from a constant bank at its ConstantAddr.
	Global(t *Trace, inst *Inst, access *space.Access)
	// Shared reports a scratchpad access of bytes per lane at byte offsets.
	// Cross-lane permutes, which touch no bank, make no call.
	Shared(t *Trace, inst *Inst, offsets *[space.Lanes]uint32, mask uint64, bytes uint32)
}
