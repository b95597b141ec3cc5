package insts

import (
	"math/bits"
	"slices"
)

// This file has the fields that choose between others, and those that read modifiers.

func nothing(*decoder) {}

func seq(fields ...field) field { return func(d *decoder) { d.run(fields) } }

// on reads a number, as wide as its cases need, and runs that case. A nil case is refused.
func on(at int, cases ...field) field {
	n := bits.Len(uint(len(cases) - 1))
	return func(d *decoder) {
		if i := int(d.take(at, n)); i < len(cases) && cases[i] != nil {
			cases[i](d)
		} else {
			d.refuse(at, n)
		}
	}
}

// when runs fields if a bit is set.
func when(at int, fields ...field) field { return on(at, nothing, seq(fields...)) }

func byTarget(sm80, sm90 field) field {
	return func(d *decoder) { [numTargets]field{SM80: sm80, SM90: sm90}[d.in.Target](d) }
}

// must reads bits that have only one known value.
func must(at, n int, value uint64) field {
	return func(d *decoder) {
		if d.take(at, n) != value {
			d.refuse(at, n)
		}
	}
}

// usesUniform reads the bit that every word with a uniform register in a source has.
func usesUniform(d *decoder) { must(91, 1, 1)(d) }

// suffix adds to the mnemonic.
func suffix[T ~string](text T) field {
	return func(d *decoder) { d.in.suffixes[slices.Index(d.in.suffixes[:], "")] = string(text) }
}

func flag(at int, f Flag) field { return when(at, suffix(f)) }

// A slot is one of the members of Modifiers.
type slot[T ~string] func(*Modifiers) *T

func function(m *Modifiers) *Function { return &m.Function }
func combine(m *Modifiers) *Function  { return &m.Combine }
func dstType(m *Modifiers) *Type      { return &m.DstType }
func srcType(m *Modifiers) *Type      { return &m.SrcType }
func srcBType(m *Modifiers) *Type     { return &m.SrcBType }
func round(m *Modifiers) *Round       { return &m.Round }
func compare(m *Modifiers) *Compare   { return &m.Compare }
func order(m *Modifiers) *Order       { return &m.Order }
func evict(m *Modifiers) *Evict       { return &m.Evict }

// imply sets a modifier, and show also adds it to the mnemonic.
func imply[T ~string](s slot[T], value T) field {
	return func(d *decoder) { *s(&d.in.Modifiers) = value }
}

func show[T ~string](s slot[T], value T) field { return seq(imply(s, value), suffix(value)) }

// choose reads a modifier as an index into values, where "" is refused. The text leaves out usual.
func choose[T ~string](s slot[T], at int, usual T, values ...T) field {
	cases := make([]field, len(values))
	for i, value := range values {
		switch value {
		case "":
		case usual:
			cases[i] = imply(s, value)
		default:
			cases[i] = show(s, value)
		}
	}
	return on(at, cases...)
}

func functions(at int, values ...Function) field { return choose(function, at, "", values...) }

func rounding() field        { return choose(round, 78, RN, RN, RM, RP, RZero) }
func combining(at int) field { return choose(combine, at, "", And, Or, Xor) }
func signedness() field      { return choose(srcType, 73, S32, U32, S32) }
