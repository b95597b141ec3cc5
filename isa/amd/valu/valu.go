// Package valu gives meaning to the vector ALU instructions of gfx942.
package valu

import (
	"fmt"

	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/amd/state"
)

// Compile turns a VOP1, VOP2, VOPC, VOP3 or VOP3P instruction into a step for
// waves whose registers have the given layout.
func Compile(in *insts.Inst, _ state.Layout) (state.Compiled, error) {
	return state.Compiled{}, fmt.Errorf("%s is not supported", in.Name)
}
