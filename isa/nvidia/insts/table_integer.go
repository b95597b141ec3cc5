package insts

func integerRows() []row {
	carry := flag(74, Carry)
	// Without X, a carry-in is encoded as false.
	carryIn := func(at int) field { return on(74, seq(must(at, 4, 8|PT), unshown(pred(at))), pred(at)) }
	carryOut := optional(predDst(atU))
	multiply := func(sum Type) field { return seq(a(S32), b(S32), c(sum, minus), carryIn(atP)) }
	wrap := flag(75, Wrap)
	simdType := choose(srcType, 72, S32, U32, S32, U16x2, S16x2)
	relu := flag(76, ReLU)
	flipped := seq(dst(B32), b(B32, invert))

	sel := alu(0x007, "SEL", varyB, dst(B32), a(B32), b(B32), pred(atP))
	isetp := alu(0x00c, "ISETP", varyB, choose(compare, 76, "", Never, LT, EQ, LE, GT, NE, GE, Always), signedness(), combining(74), flag(72, Extended),
		predDst(atU), predDst(atV), a(S32), b(S32), pred(atP), on(72, seq(must(68, 4, PT), unshown(pred(68))), pred(68)))
	sum := func(t Type) field {
		return seq(carry, dst(t), carryOut, optional(predDst(atV)), a(t, minus), b(t, minus), c(t, minus), carryIn(atP), carryIn(atQ))
	}
	iadd3 := alu(0x010, "IADD3", varyB, sum(S32))
	lea := alu(0x011, "LEA", varyBC, flag(80, Hi), carry, flag(73, SX32), dst(B32), carryOut, a(B32, minus), b(B32, leaMinus), leaHigh, number(75, 5), carryIn(atP))
	lop3 := alu(0x012, "LOP3", varyB, suffix("LUT"), flag(80, PAnd), carryOut, dst(B32), a(B32), b(B32), c(B32), number(72, 8), pred(atP))
	prmt := alu(0x016, "PRMT", varyBC, choose(function, 72, "IDX", "IDX", "F4E", "B4E", "RC8", "ECL", "ECR", "RC16"), dst(B32), a(B32), b(B32), c(B32))
	shf := alu(0x019, "SHF", varyBC, functions(76, "L", "R"), wrap, choose(srcType, 73, "", S64, U64, S32, U32), flag(80, Hi), dst(B32), a(B32), b(B32), c(B32))
	sgxt := alu(0x01a, "SGXT", varyB, wrap, signedness(), dst(B32), a(B32), b(B32))
	bmsk := alu(0x01b, "BMSK", varyB, wrap, dst(B32), a(B32), b(B32))
	imad := alu(0x024, "IMAD", varyBC, signedness(), carry, dst(B32), must(atU, 3, PT), carryOut, multiply(S32))
	imadWide := alu(0x025, "IMAD", varyBC, suffix(Wide), signedness(), carry, dst(B64), carryOut, multiply(S64))
	flo := alu(0x100, "FLO", varyB, signedness(), flag(74, AsShift), dst(B32), carryOut, b(B32, invert))
	brev := alu(0x101, "BREV", varyB, dst(B32), b(B32))
	popc := alu(0x109, "POPC", varyB, flipped)
	p2r := alu(0x003, "P2R", varyB, choose(function, 76, "B0", "B0", "B1", "B2", "B3"), dst(B32), allPredicates, a(B32), b(B32))
	r2p := alu(0x004, "R2P", varyB, result(allPredicates), a(B32, byteAt76), b(B32), usualMask)
	plop3 := seq(suffix("LUT"), predDst(atU), predDst(atV), pred(atP), pred(atQ), pred(68))

	return []row{
		sel, sel.twin(0x087),
		isetp, isetp.twin(0x08c),
		iadd3, iadd3.twin(0x090),
		alu(0x097, "UIADD3", []uint16{formRR, formIR}, usesUniform, show(srcType, B64), sum(S64)).scalar(),
		lea, lea.twin(0x091),
		lop3, lop3.twin(0x092),
		prmt, prmt.twin(0x096),
		shf, shf.twin(0x099),
		sgxt, sgxt.twin(0x09a),
		bmsk, bmsk.twin(0x09b),
		imad, imad.twin(0x0a4),
		imadWide, imadWide.twin(0x0a5),
		flo, flo.twin(0x0bd),
		brev, brev.twin(0x0be),
		popc, popc.twin(0x0bf),
		p2r, p2r.twin(0x083).called("UP2UR"),
		r2p, r2p.twin(0x084).called("UR2UP"),
		op(0x81c, "PLOP3", plop3, when(67, asUniform), splitTable, number(16, 8)),
		op(0x89c, "UPLOP3", plop3, splitTable, number(16, 8)).scalar(),
		alu(0x01f, "PLOP3", varyB, suffix("LUT"), predDst(atU), predDst(atV), a(B32, part(Sign)), b(B32, part(Sign)), c(B32, part(Sign)), number(72, 8), number(16, 8)),

		alu(0x002, "MOV", varyB, must(72, 4, 0xf), dst(B32), b(B32)),
		alu(0x082, "UMOV", []uint16{formIR, formUR}, dst(B32), b(B32)).scalar(),
		alu(0x013, "IABS", varyB, dst(B32), b(S32)),
		alu(0x014, "VABSDIFF", varyBC, signedness(), dst(B32), carryOut, a(B32), b(B32), c(B32)),
		alu(0x015, "VABSDIFF4", varyBC, choose(srcType, 73, S8, U8, S8), flag(75, Accumulate), dst(B32), carryOut, a(B32), b(B32), c(B32)),
		alu(0x017, "IMNMX", varyB, signedness(), dst(B32), a(S32), b(S32), pred(atP)).only(SM80),
		alu(0x026, "IDP", varyB,
			on(76,
				seq(show(function, "4A"), choose(srcType, 73, "", U8, S8)),
				seq(show(function, "2A"), on(77, suffix(Lo), suffix(Hi)), choose(srcType, 73, "", U16, S16))),
			choose(srcBType, 74, "", U8, S8), dst(B32), a(B32), b(B32), c(B32)),
		alu(0x027, "IMAD", varyBC, suffix(Hi), signedness(), carry, dst(B32), carryOut, multiply(S64)),

		alu(0x00f, "VIMNMX3", varyB, simdType, relu, dst(B32), a(B32), b(B32), c(B32), pred(atP)).only(SM90),
		alu(0x036, "VIADD", varyB, choose(srcType, 73, B32, B32, B16x2), dst(B32), a(B32, neg), b(B32, neg)).only(SM90),
		alu(0x046, "VIADDMNMX", varyBC, simdType, relu, dst(B32), a(B32), b(B32, neg), c(B32), pred(atP)).only(SM90),
		alu(0x048, "VIMNMX", varyB, simdType, relu, dst(B32), carryOut, optional(predDst(atV)), a(S32), b(S32), pred(atP)).only(SM90),
	}
}

// leaMinus is minus, but for a source that has moved next to the bits of the shift.
func leaMinus(d *decoder, o *Operand, s spot) {
	if s != spotC {
		minus(d, o, s)
	}
}

// leaHigh reads the upper word of what LEA shifts. Only LEA.HI without SX32 has one.
func leaHigh(d *decoder) {
	c(B32)(d)
	if o := d.last(); !d.in.Has(Hi) || d.in.Has(SX32) {
		o.implied = true
		if !o.isZero() {
			d.refuse(atC, 8)
		}
	}
}

func (o Operand) isZero() bool {
	return o.Kind == Register && o.Reg == RZ || o.Kind == UniformRegister && o.Reg == URZ
}

// splitTable reads the first truth table of PLOP3, which lies around a predicate.
func splitTable(d *decoder) {
	d.add(Operand{Kind: Immediate, Words: 1, Bits: d.take(64, 3) | d.take(72, 5)<<3})
}

func allPredicates(d *decoder) {
	if d.in.Uniform {
		d.add(Operand{Kind: AllUniformPredicates})
	} else {
		d.add(Operand{Kind: AllPredicates})
	}
}

func byteAt76(d *decoder, o *Operand, _ spot) {
	parts(Whole, Byte1, Byte2, Byte3)(d, o, spot{part: 76})
}

// usualMask leaves out of the text a mask that takes every predicate.
func usualMask(d *decoder) { d.last().implied = d.last().Bits == 0xff }
