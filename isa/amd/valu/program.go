package valu

import (
	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/amd/state"
	"github.com/lockstep/lockstep/isa/lanes"
)

// program is what an instruction does in one mode.
type program struct {
	calls []call
	// The program holds while the modeBits of MODE equal mode.
	modeBits, mode state.Mode
	// always holds the lanes that run whatever EXEC says.
	always uint64
}

// call is one use of a lane operation.
type call struct {
	op         lanes.Op
	d, a, b, c value
	scalar     state.Scalar
	// The flags that op returns go to sink, and so perhaps to scalar register reg.
	sink sink
	reg  uint16
}

type sink uint8

const (
	dropped sink = iota
	toWord
	toPair
	// toPairAndExec is for v_cmpx.
	toPairAndExec
	toExec
	// toMask disables lanes for the rest of the program.
	toMask
)

// value is where an operand or an intermediate result is: a constant, or some
// registers of the wave or of its temporaries.
type value struct {
	constant *lanes.Vec
	index    uint16
	dwords   uint8
	temp     bool
}

func (v *value) in(r *state.Registers) *lanes.Vec {
	switch {
	case v.constant != nil:
		return v.constant
	case v.temp:
		return &r.Temps[v.index]
	}
	return &r.V[v.index]
}

// word returns one register of a wider value.
func (v value) word(i int) value {
	if v.constant == nil {
		v.index += uint16(i)
	} else if i > 0 {
		v.constant = v.constant.Next()
	}
	v.dwords = 1
	return v
}

func (v value) overlaps(w value) bool {
	return v.constant == nil && w.constant == nil && v.temp == w.temp &&
		v.index < w.index+uint16(w.dwords) && w.index < v.index+uint16(v.dwords)
}

func (p *program) suits(mode state.Mode) bool { return mode&p.modeBits == p.mode }

func (p *program) run(r *state.Registers) {
	mask := r.Exec() | p.always
	for i := range p.calls {
		c := &p.calls[i]
		flags := c.op(c.d.in(r), c.a.in(r), c.b.in(r), c.c.in(r), mask, c.scalar.Read64(r))
		if c.sink == dropped {
			continue
		}
		switch c.sink {
		case toWord:
			r.S[c.reg] = uint32(flags)
		case toPair:
			r.SetPair(c.reg, flags)
		case toPairAndExec:
			r.SetPair(c.reg, flags)
			fallthrough
		case toExec:
			r.SetPair(insts.Exec, flags)
		case toMask:
			mask = flags
		}
	}
}

func (x *instruction) step() state.Step {
	return func(r *state.Registers) {
		if x.usual.suits(r.Mode) {
			x.usual.run(r)
		} else {
			x.runVariant(r)
		}
	}
}
