package insts

import "encoding/binary"

// Example is a valid instruction and its encoding.
type Example struct {
	Inst Inst
	Code []byte
}

// Examples returns one example of every opcode of a target, in its shortest
// encoding, with no modifiers and with its operands in low registers.
func Examples(target Target) []Example {
	var all []Example
	for format := range numFormats {
		for number := range uint16(1) << encodings[format].opcode.width {
			op := lookup(target, format, number)
			if own, _ := home(format, number); op == nil || own != format {
				continue
			}
			code := binary.LittleEndian.AppendUint64(nil, exampleBits(format, number, op))
			in, err := Decode(target, code)
			if err != nil {
				panic(err) // the tables disagree with the decoder
			}
			all = append(all, Example{in, code[:in.Size]})
		}
	}
	return all
}

// opcodeBits returns the bits that select an opcode.
func opcodeBits(format Format, number uint16) uint64 {
	e := &encodings[format]
	return uint64(e.match) | uint64(number)<<e.opcode.low
}

// exampleBits leaves every register field zero, which is valid but for the
// sources that must be vectors and the bits that must be set.
func exampleBits(format Format, number uint16, op *opcode) uint64 {
	bits := opcodeBits(format, number)
	switch format {
	case VOP1, VOP2, VOPC:
		if op.sources() > 0 {
			bits |= firstVGPR
		}
	case VOP3, VOP3P, MFMA:
		for i := range op.sources() {
			if scalar := op.is(writesLane) || i == 1 && op.is(readsLane); !scalar {
				bits |= firstVGPR << (32 + 9*i)
			}
		}
		if format == VOP3P && !op.is(mixed) {
			bits |= 3<<59 | 1<<14 // op_sel_hi
		}
	case SMEM:
		if op.args[1] != no {
			bits |= 1 << 17 // an immediate offset
		}
	case DS, MUBUF:
		if op.is(onlyGDS | fromLDS) {
			bits |= 1 << 16
		}
	}
	return bits
}
