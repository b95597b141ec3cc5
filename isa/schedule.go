package isa

import "github.com/lockstep/lockstep/mem/space"

// Scheduled is a Launch whose compiler tells the hardware when each instruction
// may issue, as NVIDIA's does.
type Scheduled interface {
	// Schedules has an entry for each of Launch.Code.
	Schedules() []Schedule
}

// Schedule is what an SM needs of a static instruction beyond its [Inst].
type Schedule struct {
	// Stall is the cycles before the warp may issue again.
	Stall uint8
	// Yield gives the next cycle to another warp. Dual lets the warp's next
	// instruction issue in this one.
	Yield, Dual bool

	// These have a bit for each scoreboard: those that must be free before it
	// issues, and those held until its sources are read and its results written.
	Wait, Read, Write uint8
	// Drain, if not zero, is the bit of a scoreboard on which only the latest
	// Allowed instructions may still be under way; or it is DrainReadOnly.
	Drain, Allowed uint8
	// AfterLoads holds Write until the warp's earlier loads are complete.
	AfterLoads bool

	// Reads and Writes list the registers that it depends on, and changes.
	Reads, Writes []Register
	// Operands are the vector registers in each source slot of arithmetic.
	Operands [3]Operand
	// Constant is the ConstantAddr of a constant operand, or zero.
	Constant space.Addr
	// OnMatrix marks FP16 arithmetic that borrows the matrix pipe.
	OnMatrix bool
}

// DrainReadOnly stands for the count of loads through the read-only cache.
const DrainReadOnly = 1 << 7

// Register numbers the registers of all kinds: the vector ones from zero, and
// the others from these.
type Register uint16

// The first register of each kind.
const (
	FirstPredicate        Register = 256
	FirstUniformPredicate Register = 264
	FirstUniform          Register = 272
	NumRegisters          Register = 336
)

// Operand is a range of vector registers, which may be empty.
type Operand struct {
	First, Words uint8
	// Reuse keeps it in its slot's cache, so that the next use needs no bank.
	Reuse bool
}

// ConstantAddr returns where a word of a constant bank appears to the caches,
// which is above all memory.
func ConstantAddr(bank uint8, offset uint32) space.Addr {
	return 1<<47 | space.Addr(bank)<<16 | space.Addr(offset&0xffff)
}
