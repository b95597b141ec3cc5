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

// run is n neighbouring lanes of D, which hold one row of one block. It gives
// the lane of that row of A, and that of the first column of that block of B.
type run struct{ a, b uint8 }

// runs lists the runs of D in order of register and lane, for results of so
// many words.
func (s shape) runs(words int, controls insts.Matrix) []run {
	perRegister := lanes.Count / s.n
	runs := make([]run, s.blocks*s.m)
	for i := range runs {
		block, row := s.rowAt(words, i/perRegister, i%perRegister)
		blockOfA := block
		if controls.CBSZ != 0 {
			blockOfA = block>>controls.CBSZ<<controls.CBSZ + int(controls.ABID)
		}
		runs[i] = run{a: uint8(blockOfA*s.m + row), b: uint8(block * s.n)}
	}
	return runs
}

// rowAt says which row a run of a register (or pair) of D holds. Rows go in
// stacks, of four registers or of one pair, and the stacks fill the lanes before
// they move on to further registers.
func (s shape) rowAt(words, register, run int) (block, row int) {
	height := 4
	if words == 2 {
		if s.blocks > 1 { // the one shape whose blocks alternate
			return run % s.blocks, run / s.blocks
		}
		height = 1
	}
	first := (register/height*(lanes.Count/s.n) + run) * height
	return first / s.m, first%s.m + register%height
}
