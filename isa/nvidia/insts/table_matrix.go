package insts

import "fmt"

const warpSize = 32

func matrixRows() []row {
	floats, integers := product(Whole, Whole), seq(imply(dstType, S32), must(74, 1, 1), product(Rows, Columns))
	halves := seq(on(78, on(75, shape(16, 8), shape(16, 16)), seq(must(73, 1, 1), must(75, 1, 1), shape(16, 32))),
		choose(dstType, 76, "", F16, F32), choose(srcType, 82, F16, F16, BF16))
	tf32 := seq(on(73, on(78, shape(16, 8), shape(16, 4)), on(75, shape(16, 8), shape(16, 16))),
		must(76, 1, 1), show(dstType, F32), show(srcType, TF32))
	bytes := seq(on(85, shape(8, 16), nil, on(75, shape(16, 16), shape(16, 32)), seq(must(72, 1, 1), shape(16, 64))),
		choose(srcType, 76, "", U8, S8), choose(srcBType, 78, "", U8, S8))
	nibbles := seq(on(85, nil, shape(8, 32), seq(must(75, 1, 1), shape(16, 32)), on(75, shape(16, 64), seq(must(72, 1, 1), shape(16, 128)))),
		choose(srcType, 76, "", U4, S4), choose(srcBType, 78, "", U4, S4))
	tile := func(d *decoder) { d.in.Shape = Shape{M: 8, N: 8} }
	tiles := seq(tile, show(srcType, B16), functions(78, "M88", "MT88"))
	count := func(at int) field {
		return on(72, reg(at, B32), seq(suffix("2"), reg(at, B64)), seq(suffix("4"), reg(at, B128)))
	}
	return []row{
		op(0x23c, "HMMA", flag(73, Sparse), on(83, halves, tf32), floats),
		op(0x237, "IMMA", flag(72, Sparse), on(83, bytes, nil, nil, nibbles), flag(82, Sat), integers),
		op(0x23d, "BMMA", on(75, shape(8, 128), shape(16, 128), shape(16, 256)), functions(78, Xor, And), must(80, 1, 1), suffix("POPC"), imply(srcType, B1), integers),
		op(0x23f, "DMMA", byTarget(shape(8, 4), on(76, crossed(8, 4), crossed(16, 4), crossed(16, 8), crossed(16, 16))),
			rounding(), imply(srcType, F64), imply(dstType, F64), floats, signs),
		op(0x23a, "MOVM", tile, show(srcType, B16), show(function, "MT88"), dst(B32), reg(atA, B32)),
		op(0x83b, "LDSM", tiles, result(count(atD)), windowAddress(atB)),
		op(0x844, "STSM", tiles, windowAddress(atC), count(atB)).only(SM90),
	}
}

// shape and crossed are two spellings of a product, whose N is always 8.
func shape(m, k uint16) field   { return spelled("%d%d%d", Shape{m, 8, k}) }
func crossed(m, k uint16) field { return spelled("%dx%dx%d", Shape{m, 8, k}) }

func spelled(format string, s Shape) field {
	return seq(suffix(fmt.Sprintf(format, s.M, s.N, s.K)), func(d *decoder) { d.in.Shape = s })
}

// product reads the operands of D = A*B + C, given the layouts of A and B.
func product(first, second Part) field {
	return func(d *decoder) {
		s, in, out := d.in.Shape, d.in.SrcType, d.in.DstType
		stored, pattern := s.K, field(nothing)
		if d.in.Has(Sparse) { // A register, and which threads hold it, say where the zeros are.
			stored, pattern = s.K/2, seq(reg(40, B32), func(d *decoder) { d.last().Reuse = d.bit(50) }, number(48, 2))
			d.in.Control.SameMetadata = d.bit(atReuse + 3)
		}
		d.run([]field{
			result(fragment(atD, s.M*s.N, out)),
			factor(0, atA, s.M*stored, in, first),
			factor(1, atB, s.K*s.N, in, second),
			factor(2, atC, s.M*s.N, out, Whole),
			pattern,
		})
	}
}

// fragment reads the registers that hold a thread's share of a matrix.
func fragment(at int, elements uint16, t Type) field {
	return func(d *decoder) {
		words := int(elements) * t.Bits() / 32 / warpSize
		if words == 0 {
			d.fail(fmt.Errorf("no product has the shape %v", d.in.Shape))
		}
		d.add(d.registers(at, uint8(max(words, 1)), false))
	}
}

func factor(i, at int, elements uint16, t Type, layout Part) field {
	return seq(fragment(at, elements, t), func(d *decoder) { d.last().Part, d.last().Reuse = layout, d.bit(atReuse+i) })
}

// signs reads the negation and absolute value of the three matrices.
func signs(d *decoder) {
	for i, s := range []spot{spotA, spotB, spotC} {
		negAbs(d, &d.in.operands[1+i], s)
	}
}
