package matrix

import (
	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/lanes"
)

// shape is the size of a product: in each block A is m×k, B is k×n, and m = n.
//
// A and B lie alike in their registers. Row i of A, or column i of B, is in lane
// block×m + i, which holds its first few terms. Further terms follow in the same
// way in the next m×blocks lanes, until the wave is full.
type shape struct{ m, n, k, blocks int }

// quarter is the number of lanes that blgp moves as one.
const quarter = lanes.Count / 4

// lanePatterns says, for each value of blgp, where each quarter of B comes from.
var lanePatterns = [8][4]int{
	{0, 1, 2, 3}, {0, 1, 0, 1}, {2, 3, 2, 3}, {1, 2, 3, 0},
	{0, 0, 0, 0}, {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3},
}

// factors says where one register (or pair) of D finds its first terms. It
// divides into runs of 16 lanes, or of 4 if n is 4, each within one row of one block.
type factors struct {
	// a and b give, for each run, the lane of its row of A and that of its first
	// column of B.
	a, b [lanes.Count / 4]uint8
	// block is the first block in the register.
	block uint8
}

// factors returns an entry for each register of D, or pair if words is 2.
func (s shape) factors(words int, controls insts.Matrix) []factors {
	all := make([]factors, s.blocks*s.m*s.n/lanes.Count)
	width := min(s.n, quarter)
	for register := range all {
		f := &all[register]
		for lane := 0; lane < lanes.Count; lane += width {
			block, row := s.rowAt(words, register, lane/s.n)
			blockOfA := block
			if controls.CBSZ != 0 {
				blockOfA = block>>controls.CBSZ<<controls.CBSZ + int(controls.ABID)
			}
			f.a[lane/width], f.b[lane/width] = uint8(blockOfA*s.m+row), uint8(block*s.n+lane%s.n)
		}
		f.block = f.b[0] / uint8(s.n)
	}
	return all
}

// rowAt says which row of D is in the slot-th n lanes of a register or pair.
// Rows go in stacks, of four registers or of one pair, and the stacks fill the
// lanes before they move on to further registers.
func (s shape) rowAt(words, register, slot int) (block, row int) {
	height := 4
	if words == 2 {
		if s.blocks > 1 { // the one shape whose blocks alternate
			return slot % s.blocks, slot / s.blocks
		}
		height = 1
	}
	first := (register/height*(lanes.Count/s.n) + slot) * height
	return first / s.m, first%s.m + register%height
}
