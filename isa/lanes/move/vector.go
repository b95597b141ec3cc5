package move

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/isa/lanes"
)

// words is a register, as the assembly takes it.
type words = [lanes.Count]uint32

var vectorised = func() bool {
	path, _ := lanes.Path() // the command reports a bad setting
	return path != "portable"
}()

// worthwhile reports whether vector code, which moves every lane, is faster
// than a loop over the active ones.
func worthwhile(mask uint64) bool {
	return vectorised && (mask == lanes.All || bits.OnesCount64(mask) > 4)
}

// limit returns the offset of the pad. The assembly checks no bounds, so it
// panics unless there is one.
func limit(mem []byte) uint32 { return uint32(min(uint64(len(mem[Pad:])), math.MaxUint32)) }

func gatherVector(dst []lanes.Vec, mem []byte, offsets *lanes.Vec, add uint32, mask uint64) {
	regs, at, first, limit := (*words)(&dst[0]), (*words)(offsets), &mem[0], limit(mem)
	switch len(dst) {
	case 1:
		gather1(regs, at, first, add, limit, mask)
	case 2:
		gather2(regs, at, first, add, limit, mask)
	case 3:
		gather3(regs, at, first, add, limit, mask)
	default:
		gather4(regs, at, first, add, limit, mask)
	}
}

func scatterVector(mem []byte, src []lanes.Vec, offsets *lanes.Vec, add uint32, mask uint64) {
	regs, at, first, limit := (*words)(&src[0]), (*words)(offsets), &mem[0], limit(mem)
	switch len(src) {
	case 1:
		scatter1(regs, at, first, add, limit, mask)
	case 2:
		scatter2(regs, at, first, add, limit, mask)
	case 3:
		scatter3(regs, at, first, add, limit, mask)
	default:
		scatter4(regs, at, first, add, limit, mask)
	}
}
