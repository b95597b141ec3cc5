package insts

import "fmt"

// This file has the fields that read Kepler's operands.

// Where most of Kepler's instructions keep their registers and predicates.
const (
	keplerD, keplerA, keplerB, keplerC = 2, 10, 23, 42
	keplerU, keplerV                   = 5, 2 // Predicate results.
	keplerP                            = 42   // A predicate source.
)

func keplerDst(t Type) field { return result(reg(keplerD, t)) }

// keplerSecond reads the source that may be a register, a constant or an immediate.
func keplerSecond(t Type) field {
	return func(d *decoder) {
		switch form := d.peek(keplerOpcodeAt, opcodeBits) & noConstant; {
		case d.peek(0, 2) == classImmediate:
			d.add(d.shortImmediate(d.resolve(t)))
		case form == secondIsConstant:
			d.add(d.keplerConstant(d.resolve(t)))
		case form == thirdIsConstant:
			reg(keplerC, t)(d)
		default:
			reg(keplerB, t)(d)
		}
	}
}

func keplerThird(t Type) field {
	return func(d *decoder) {
		if d.peek(0, 2) == classRegister && d.peek(keplerOpcodeAt, opcodeBits)&noConstant == thirdIsConstant {
			d.add(d.keplerConstant(d.resolve(t)))
		} else {
			reg(keplerC, t)(d)
		}
	}
}

func (d *decoder) keplerConstant(t Type) Operand {
	return Operand{Kind: Constant, Words: t.words(), Bank: uint8(d.take(37, 5)), Address: absolute(4 * int64(d.take(keplerB, 14)))}
}

// shortImmediate has the top 20 bits of a float, or the low 20 of an integer.
func (d *decoder) shortImmediate(t Type) Operand {
	o := Operand{Kind: Immediate, Words: t.words(), Bits: d.take(keplerB, 19) | d.take(59, 1)<<19, notation: notationOf(t)}
	switch t {
	case F32, F64:
		o.Bits <<= t.Bits() - 20
	default:
		o.Bits = uint64(int64(o.Bits)<<44>>44) & (1<<(32*o.Words) - 1)
	}
	return o
}

// longImmediate has all 32 bits, and the text says so in the mnemonic.
func longImmediate(t Type) field {
	return func(d *decoder) {
		d.in.long = true
		d.add(Operand{Kind: Immediate, Words: 1, Bits: d.take(keplerB, 32), notation: notationOf(t)})
	}
}

// These modify the operand just read.
func negated(at int) field  { return func(d *decoder) { d.last().Neg = d.bit(at) } }
func inverted(at int) field { return func(d *decoder) { d.last().Not = d.bit(at) } }
func negatedAbs(negAt, absAt int) field {
	return func(d *decoder) { d.last().Neg, d.last().Abs = d.bit(negAt), d.bit(absAt) }
}

// termSigns reads whether the first source of a sum is negated, or another. Both bits together mean neither, but one more.
func termSigns(at, second int) field {
	negate := func(source int) field { return func(d *decoder) { d.in.Src()[source].Neg = true } }
	return on(at, nothing, negate(second), negate(0), suffix(PlusOne))
}

func setsCC(at int) field { return func(d *decoder) { d.in.SetsCC = d.bit(at) } }

// Test is a condition on the flags that an instruction with SetsCC leaves. Up
// to [TestAlways] they are in the order of a float's comparisons.
type Test uint8

// The tests.
const (
	TestNever Test = iota
	TestLT
	TestEQ
	TestLE
	TestGT
	TestNE
	TestGE
	TestNum
	TestNaN
	TestLTU
	TestEQU
	TestLEU
	TestGTU
	TestNEU
	TestGEU
	TestAlways
	TestNoOverflow
	TestLower
	TestNoSign
	TestLowerOrSame
	TestHigher
	TestSign
	TestHigherOrSame
	TestOverflow
)

var testNames = [...]string{
	"F", "LT", "EQ", "LE", "GT", "NE", "GE", "NUM", "NAN", "LTU", "EQU", "LEU", "GTU", "NEU", "GEU", "T",
	"OFF", "LO", "SFF", "LS", "HI", "SFT", "HS", "OFT",
}

// String returns the test's name in assembly.
func (t Test) String() string {
	if int(t) >= len(testNames) {
		return fmt.Sprint("test ", uint8(t))
	}
	return testNames[t]
}

// ccTest reads a test of the condition code, which the text leaves out if it always holds.
func ccTest(at int) field {
	return func(d *decoder) {
		test := Test(d.take(at, 5))
		if test > TestOverflow {
			d.refuse(at, 5)
		}
		d.add(Operand{Kind: ConditionCode, Reg: uint8(test), implied: test == TestAlways})
	}
}
