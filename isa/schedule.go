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
}

// ConstantAddr returns where a word of a constant bank appears to the caches,
// which is above all memory.
func ConstantAddr(bank uint8, offset uint32) space.Addr {
	return 1<<47 | space.Addr(bank)<<16 | space.Addr(offset&0xffff)
}
