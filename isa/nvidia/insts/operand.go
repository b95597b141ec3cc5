package insts

import (
	"fmt"
	"math/bits"
)

// This file has the fields that read operands.

// Where most instructions keep their registers and predicates.
const (
	atD, atA, atB, atC = 16, 24, 32, 64
	atU, atV           = 81, 84 // Predicate results.
	atP, atQ           = 87, 77 // Predicate sources.
	atReuse            = 122    // One bit each for the sources a, b and c.
)

// These stand in a row for the types that its modifiers choose.
const ofDst, ofSrc Type = "DstType", "SrcType"

func (d *decoder) resolve(t Type) Type {
	switch t {
	case ofDst:
		return d.in.DstType
	case ofSrc:
		return d.in.SrcType
	}
	return t
}

func (d *decoder) add(o Operand) {
	d.in.operands[d.in.count] = o
	d.in.count++
}

func (d *decoder) last() *Operand { return &d.in.operands[d.in.count-1] }

// result makes the operands that its fields read results.
func result(fields ...field) field {
	return func(d *decoder) {
		d.run(fields)
		d.in.results = d.in.count
	}
}

// unshown reads an operand that the text always leaves out.
func unshown(f field) field { return seq(f, func(d *decoder) { d.last().implied = true }) }

// written says how the text writes the operand just read.
func written(n notation) field { return func(d *decoder) { d.last().notation = n } }

// optional reads a predicate that the text leaves out if it is PT.
func optional(f field) field {
	return seq(f, func(d *decoder) { d.last().implied = d.last().isTrue() })
}

func (o Operand) isTrue() bool { return o.Reg == PT && !o.Not }

// registers reads the first of a range of registers, of the uniform file or the other.
func (d *decoder) registers(at int, words uint8, uniform bool) Operand {
	o, zero := Operand{Kind: Register, Words: words}, RZ
	if uniform {
		o.Kind, zero = UniformRegister, URZ
	}
	first := int(d.take(at, bits.Len(uint(zero))))
	o.Reg = uint8(first)
	if first != zero && (first%int(min(words, 4)) != 0 || first+int(words) > zero) {
		d.fail(fmt.Errorf("a range of %d registers cannot start at %v", words, o))
	}
	return o
}

// reg reads a register of the instruction's own datapath, and ureg a uniform one.
func reg(at int, t Type) field {
	return func(d *decoder) { d.add(d.registers(at, d.resolve(t).words(), d.in.Uniform)) }
}

func ureg(at int, t Type) field {
	return func(d *decoder) { d.add(d.registers(at, t.words(), true)) }
}

func dst(t Type) field { return result(reg(atD, t)) }

// predicate reads three bits, and for a source a fourth that inverts it.
func (d *decoder) predicate(at int, source bool) Operand {
	o := Operand{Kind: Predicate, Reg: uint8(d.take(at, 3)), Not: source && d.bit(at+3)}
	if d.in.Uniform {
		o.Kind = UniformPredicate
	}
	return o
}

func pred(at int) field    { return func(d *decoder) { d.add(d.predicate(at, true)) } }
func predDst(at int) field { return result(func(d *decoder) { d.add(d.predicate(at, false)) }) }

// asUniform makes the predicate just read a uniform one.
func asUniform(d *decoder) { d.last().Kind = UniformPredicate }

// number reads an unsigned immediate.
func number(at, n int) field {
	return func(d *decoder) { d.add(Operand{Kind: Immediate, Words: 1, Bits: d.take(at, n)}) }
}

// numbered reads a register of a small file.
func numbered(kind Kind, at, n int) field {
	return func(d *decoder) { d.add(Operand{Kind: kind, Reg: uint8(d.take(at, n))}) }
}

// spot is where a source lies in the word, with the bits that modify it.
type spot struct{ at, neg, abs, part int }

var (
	spotA     = spot{at: atA, neg: 72, abs: 73, part: 74}
	spotB     = spot{at: atB, neg: 63, abs: 62, part: 60}
	spotC     = spot{at: atC, neg: 75, abs: 74}
	spotHalfC = spot{at: atC, neg: 84, abs: 83, part: 81}
)

// An option reads a modifier of a source.
type option func(*decoder, *Operand, spot)

func neg(d *decoder, o *Operand, s spot)    { o.Neg = d.bit(s.neg) }
func invert(d *decoder, o *Operand, s spot) { o.Not = d.bit(s.neg) }
func negAbs(d *decoder, o *Operand, s spot) { o.Neg, o.Abs = d.bit(s.neg), d.bit(s.abs) }

// minus negates an integer. In the upper word of a sum it only inverts, as the carry brings the 1.
func minus(d *decoder, o *Operand, s spot) {
	if d.in.Has(Carry) {
		invert(d, o, s)
	} else {
		neg(d, o, s)
	}
}

func part(p Part) option { return func(_ *decoder, o *Operand, _ spot) { o.Part = p } }

func parts(values ...Part) option {
	return func(d *decoder, o *Operand, s spot) { o.Part = values[d.take(s.part, bits.Len(uint(len(values)-1)))] }
}

// The sources of arithmetic. The form gives their kinds. Only bits 32 to 63 can
// hold more than a register, so where the third source needs them the second moves.
func a(t Type, options ...option) field { return source(0, t, options) }
func b(t Type, options ...option) field { return source(1, t, options) }
func c(t Type, options ...option) field { return source(2, t, options) }

// sourceKinds gives the kinds of a, b and c in each form.
var sourceKinds = [...][3]Kind{
	formRR: {Register, Register, Register},
	formRI: {Register, Register, Immediate},
	formRC: {Register, Register, Constant},
	formRU: {Register, Register, UniformRegister},
	formIR: {Register, Immediate, Register},
	formCR: {Register, Constant, Register},
	formUR: {Register, UniformRegister, Register},
}

func source(i int, t Type, options []option) field {
	return func(d *decoder) {
		kinds, t := sourceKinds[d.peek(formAt, 3)], d.resolve(t)
		spots := [3]spot{spotA, spotB, spotC}
		if t == F16x2 || t == BF16x2 {
			spots[2] = spotHalfC
		}
		if kinds[2] != Register {
			spots[1], spots[2] = spots[2], spots[1]
		}
		d.source(kinds[i], spots[i], atReuse+i, t, options)
	}
}

// addend is the second source of an addition or a comparison that counts as c,
// though as a register it lies where b does.
func addend(t Type, options ...option) field {
	return func(d *decoder) { d.source(sourceKinds[d.peek(formAt, 3)][2], spotB, atReuse+2, d.resolve(t), options) }
}

func (d *decoder) source(kind Kind, s spot, reuseAt int, t Type, options []option) {
	var o Operand
	switch kind {
	case Immediate:
		d.add(d.immediate(t))
		return
	case Constant:
		o = d.constant(t)
	case UniformRegister:
		usesUniform(d)
		o = d.registers(s.at, t.words(), true)
	default:
		o = d.registers(s.at, t.words(), d.in.Uniform)
		o.Reuse = d.bit(reuseAt)
	}
	for _, read := range options {
		read(d, &o, s)
	}
	d.add(o)
}

func (d *decoder) immediate(t Type) Operand {
	o := Operand{Kind: Immediate, Words: t.words(), Bits: d.take(atB, 32), notation: notationOf(t)}
	switch t {
	case F64:
		o.Bits <<= 32
	case S64:
		o.Bits = uint64(int32(o.Bits))
	}
	return o
}

// absolute is an address with no registers.
func absolute(offset int64) Address {
	return Address{Base: RZ, BaseWords: 1, Scale: 1, Uniform: URZ, UniformWords: 1, Descriptor: URZ, Offset: offset}
}

func (d *decoder) constant(t Type) Operand {
	return Operand{Kind: Constant, Words: t.words(), Bank: uint8(d.take(54, 5)), Address: absolute(d.signed(38, 16))}
}
