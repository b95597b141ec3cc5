// Package alu gives meaning to the instructions that work on registers alone.
package alu

import (
	"errors"

	"github.com/lockstep/lockstep/isa/nvidia/insts"
	"github.com/lockstep/lockstep/isa/nvidia/state"
)

// ErrNotArithmetic is what [Compile] says of an opcode that belongs elsewhere.
var ErrNotArithmetic = errors.New("not an arithmetic instruction")

// Compile turns a decoded instruction into a step for warps whose registers
// have the given layout, or says why it cannot be executed. The caller applies the guard.
func Compile(_ *insts.Inst, _ state.Layout) (state.Step, error) { return nil, ErrNotArithmetic }
