package nvidia

import (
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/nvidia/insts"
	"github.com/lockstep/lockstep/mem/space"
)

// describe returns what a timing core knows of the instruction at pc.
func describe(in *insts.Inst, pc space.Addr) (isa.Inst, isa.Schedule) {
	return isa.Inst{PC: pc, Size: insts.Size, Passes: 1}, isa.Schedule{Stall: in.Control.Stall}
}
