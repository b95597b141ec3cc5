package isa

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/mem/space"
)

// Dim is a size or position in x, y and z.
type Dim [3]uint32

// Count returns the number of points in a size.
func (d Dim) Count() uint64 { return uint64(d[0]) * uint64(d[1]) * uint64(d[2]) }

// At returns the position of the i-th point of a size, x varying fastest.
func (d Dim) At(i uint64) Dim {
	x, y := uint64(d[0]), uint64(d[1])
	return Dim{uint32(i % x), uint32(i / x % y), uint32(i / x / y)}
}

// Position spells a position out.
func (d Dim) Position() string { return fmt.Sprintf("(%d, %d, %d)", d[0], d[1], d[2]) }

// Words is a vendor's names for things, for messages.
type Words struct{ Wave, Group, Core string }

// The vendors' words.
var (
	AMDWords    = Words{"wave", "workgroup", "compute unit"}
	NVIDIAWords = Words{"warp", "block", "multiprocessor"}
)

// WordsFor returns the words of a launch's vendor.
func WordsFor(launch Launch) Words {
	if _, ok := launch.(Scheduled); ok {
		return NVIDIAWords
	}
	return AMDWords
}

// Resources is what one workgroup of a launch needs from a compute unit.
type Resources struct {
	Waves int
	// VectorRegisters and ScalarRegisters are per wave, as allocated.
	VectorRegisters, ScalarRegisters int
	// UsedRegisters is the part of VectorRegisters that the kernel asks for, where that is known.
	UsedRegisters int
	// SharedBytes is the group's static and dynamic scratchpad.
	SharedBytes int
	// ScratchBytes is the private memory of one whole wave.
	ScratchBytes int
	// Carveout is the program's wish, where the scratchpad is cut from the L1.
	Carveout Carveout
	// WideBanks asks for whole words in each bank of the scratchpad, where it has a choice.
	WideBanks bool
}

// Carveout is the share of the largest scratchpad that a kernel prefers. The
// zero value leaves it to the driver.
type Carveout struct {
	Percent uint8
	Chosen  bool
}

// Launch is a kernel bound to a grid and arguments, ready to execute.
type Launch interface {
	// Grid is the number of workgroups.
	Grid() Dim
	Resources() Resources
	// Code lists every instruction that the kernel can reach.
	Code() []Inst
	// Text disassembles Code()[inst].
	Text(inst uint32) string
	// NewExecutor returns an executor whose waves use memory and, if it is not
	// nil, report to observer. Executors may run on different threads.
	NewExecutor(memory *space.View, observer Observer) Executor
}

// Executor makes workgroups that share one host thread's working storage.
type Executor interface {
	NewGroup() Group
}

// Placement says where a workgroup runs, as far as its code can tell.
type Placement struct {
	Die, Engine, Core int
	// Scratch is the nominal address of the first wave's private memory; that
	// of the other waves follows. It matters to the Observer only.
	Scratch space.Addr
}

// Group is the state of one workgroup. It is reused for many.
type Group interface {
	// Start resets the state, and sets up the waves of workgroup id.
	Start(id Dim, at Placement)
	Waves() []Wave
	// Shared is the group's scratchpad.
	Shared() []byte
}

// Clock is the time that a wave reads.
type Clock struct {
	// Cycles counts core clock cycles.
	Cycles uint64
	// Nanoseconds is the same instant in real time.
	Nanoseconds uint64
}

// Stop is the reason why a burst ended.
type Stop uint8

// The reasons.
const (
	// StopPaused means that the budget is spent, or that the next instruction
	// depends on time or on other waves. Run again once the trace has issued.
	StopPaused Stop = iota
	// StopBarrier means that the last Op is a barrier. Run again when
	// Wave.Meeting is complete.
	StopBarrier
	// StopCommit means that the wave needs its posted atomics performed. Run
	// again after its view's next commit. The trace may be empty.
	StopCommit
	// StopDone means that the last Op ended the wave.
	StopDone
	// StopFault means that the wave cannot go on; see Wave.Fault.
	StopFault
)

// NumBarriers is how many barriers a workgroup can name.
const NumBarriers = 16

// Meeting is a wave's part in a barrier. The zero value waits for all live
// waves of the group.
type Meeting struct {
	// Barrier is below NumBarriers.
	Barrier uint8
	// Waves is how many must arrive, or zero for all that are live.
	Waves uint8
	// GoesOn is set if the wave only arrives, and does not wait.
	GoesOn bool
}

// Wave is the architectural state of one wave.
type Wave interface {
	// Run executes a burst of at most budget instructions and returns how many.
	// If trace is not nil, it appends an Op for each.
	//
	// An instruction whose result depends on time or on other waves (a global
	// atomic, a scoped access, a fence, a clock read, a sleep) executes only as
	// the first of a burst, so that it sees the world as of now.
	Run(now Clock, trace *Trace, budget int) (executed int, stop Stop)
	// Next is the index in Launch.Code of the instruction that runs next.
	Next() uint32
	// Meeting describes the barrier at which Run returned StopBarrier.
	Meeting() Meeting
	// Fault describes why Run returned StopFault.
	Fault() *Fault
	// Fingerprint hashes the state that decides what the wave does next. If it
	// recurs while no memory changes, the wave loops for ever.
	Fingerprint() uint64
	// LastRead is the address of the wave's latest load or atomic in device
	// memory or, if shared is set, in the scratchpad. It explains a hang.
	LastRead() (addr space.Addr, shared, ok bool)
}

// Fault is a kernel's own error: a bad address, a trap, or an instruction that
// Lockstep refuses.
type Fault struct {
	// Reason names the cause, and the address if there is one.
	Reason string
	// Offset is the instruction's address within its binary, as disassembly shows it.
	Offset      uint64
	Instruction string
	// Inst is its index in the launch's code.
	Inst  uint32
	Group Dim
	Wave  int
	// Lane is -1 if the wave as a whole is at fault.
	Lane int
	// Words is how the GPU's vendor says these; AMD's way if it is empty.
	Words Words
}

func (f *Fault) Error() string {
	lane := ""
	if f.Lane >= 0 {
		lane = fmt.Sprintf(", lane %d", f.Lane)
	}
	words := cmp.Or(f.Words, AMDWords)
	return fmt.Sprintf("%s\n  at %#x: %s\n  in %s %v, %s %d%s", f.Reason, f.Offset, f.Instruction, words.Group, f.Group.Position(), words.Wave, f.Wave, lane)
}

// Server is a Launch whose waves may call on the host, as printf does.
type Server interface {
	// Serve answers the calls that have been posted, and reports whether it
	// changed memory. It is called on one thread after every commit.
	Serve() (changed bool)
}
