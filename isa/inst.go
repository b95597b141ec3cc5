// Package isa is the contract between instruction sets and timing models.
//
// An instruction set turns a binary into a [Launch], whose waves execute in
// bursts and leave a [Trace] of small vendor-neutral records. A timing core
// replays the records; functional mode only counts them. Nothing here has a
// notion of time beyond the clock value that a wave may read.
package isa

import "github.com/lockstep/lockstep/mem/space"

// Unit is the kind of hardware that executes an instruction.
type Unit uint8

// The units.
const (
	// UnitControl is the sequencer itself: waits, barriers, no-ops, the end.
	UnitControl Unit = iota
	UnitScalar
	UnitBranch
	// UnitVector is full-rate vector arithmetic.
	UnitVector
	// UnitMultiply is 32-bit and wider integer multiplication.
	UnitMultiply
	UnitTranscendental
	UnitDouble
	UnitMatrix
	UnitScalarMemory
	// UnitVectorMemory is global, generic, buffer and scratch access.
	UnitVectorMemory
	// UnitShared is the scratchpad: LDS or shared memory.
	UnitShared
	// UnitInteger is logic, shifts, comparisons and integer addition, and UnitHalf
	// 16-bit floats, where those have pipes apart from UnitVector.
	UnitInteger
	UnitHalf
	// UnitSpecial reads special registers, and matches or reduces across lanes.
	UnitSpecial
	// NumUnits counts the units.
	NumUnits
)

// Action is what an instruction asks of its unit.
type Action uint8

// The actions.
const (
	// Compute only occupies the unit.
	Compute Action = iota
	Load
	Store
	// Atomic returns nothing; AtomicReturn returns the old value.
	Atomic
	AtomicReturn
	// Invalidate drops cached data that Scope may not see.
	Invalidate
	// WriteBack pushes dirty data to where Scope sees it.
	WriteBack
	// Wait holds the wave until its counters are at or below Inst.Wait.
	Wait
	Barrier
	// Idle holds the wave for Inst.Passes issue slots, or for Op.Sleep.
	Idle
	// SetPriority sets the wave's issue priority to Inst.Priority.
	SetPriority
	End
	// NumActions counts the actions.
	NumActions
)

// Scope is the set of threads with which an access must be coherent.
type Scope uint8

// The scopes, narrowest first.
const (
	ScopeWave Scope = iota
	ScopeGroup
	ScopeDevice
	ScopeSystem
)

// Counts bounds a wave's outstanding memory instructions.
type Counts struct {
	// Vector counts vector memory instructions (vmcnt).
	Vector uint8
	// Near counts scratchpad and scalar memory instructions (lgkmcnt).
	Near uint8
}

// Inst is what a timing core knows of a static instruction.
type Inst struct {
	PC   space.Addr
	Size uint8 // encoded bytes

	Unit   Unit
	Action Action
	// Passes is how many times the instruction passes through its unit, at
	// least 1. One matrix pass or idle pass is one issue slot.
	Passes uint16
	// Exclusive marks a matrix instruction beside which no vector instruction runs.
	Exclusive bool

	Scope       Scope
	NonTemporal bool
	// Generic marks a flat access, which may reach the scratchpad or global
	// memory and so counts on both wait counters.
	Generic bool
	// ReadOnly marks a load of data that the kernel does not change.
	ReadOnly bool
	// Rows marks a scratchpad access whose lanes each name a row of a matrix.
	Rows bool

	Wait     Counts
	Priority uint8
}
