package insts

// floatCompare reads a comparison, whose first and last values only DSETP uses.
func floatCompare(first, last Compare) field {
	return choose(compare, 76, "", first, LT, EQ, LE, GT, NE, GE, Num, NaN, LTU, EQU, LEU, GTU, NEU, GEU, last)
}

// flushing reads how a product treats subnormal values.
func flushing() field { return on(76, flag(80, FTZ), seq(must(80, 1, 0), suffix(FMZ))) }

func floatRows() []row {
	ftz, sat, rnd := flag(80, FTZ), flag(77, Sat), rounding()
	fa, fb, fc := a(F32, negAbs), b(F32, negAbs), c(F32, negAbs)
	da, db, dc := a(F64, negAbs), b(F64, negAbs), c(F64, negAbs)
	test := seq(floatCompare("", ""), ftz, combining(74))
	scale := on(84, nil, suffix(Div8), suffix(Div4), suffix(Div2), nothing, suffix(Times2), suffix(Times4), suffix(Times8))
	single, half := seq(imply(srcType, F32), dst(F32), fb), seq(dst(B32), b(ofSrc, negAbs, parts(Whole, High)))
	f16, bf16 := seq(show(srcType, F16), half), seq(show(srcType, BF16), half)
	return []row{
		alu(0x008, "FSEL", varyB, dst(F32), fa, fb, pred(atP)),
		alu(0x009, "FMNMX", varyB, ftz, flag(81, KeepNaN), flag(82, XorSign), dst(F32), fa, fb, pred(atP)),
		alu(0x00a, "FSET", varyB, suffix(BoolFloat), test, dst(F32), fa, fb, pred(atP)),
		alu(0x00b, "FSETP", varyB, test, predDst(atU), predDst(atV), fa, fb, pred(atP)),
		alu(0x020, "FMUL", varyB, flushing(), scale, rnd, sat, dst(F32), fa, fb),
		alu(0x021, "FADD", varyC, ftz, rnd, sat, dst(F32), fa, addend(F32, negAbs)),
		alu(0x023, "FFMA", varyBC, flushing(), rnd, sat, dst(F32), fa, fb, fc),
		alu(0x102, "FCHK", varyB, predDst(atU), fa, fb),
		alu(0x108, "MUFU", varyB, functions(74, "COS", "SIN", "EX2", "LG2", "RCP", "RSQ", "RCP64H", "RSQ64H", "SQRT", "TANH"),
			byTarget(on(73, single, f16), on(72, single, f16, bf16)), upperWord),

		alu(0x028, "DMUL", varyB, rnd, dst(F64), da, db),
		alu(0x029, "DADD", varyC, rnd, dst(F64), da, dc),
		alu(0x02a, "DSETP", varyC, floatCompare(Minimum, Maximum), combining(74), predDst(atU), predDst(atV), da, addend(F64, negAbs), pred(atP)),
		alu(0x02b, "DFMA", varyBC, rnd, dst(F64), da, db, dc),
	}
}

// upperWord marks the source of the functions that read the upper word of a double.
func upperWord(d *decoder) {
	if f := d.in.Function; f == "RCP64H" || f == "RSQ64H" {
		d.last().notation = asDouble
	}
}

func halfRows() []row {
	ftz, sat := flag(80, FTZ), flag(77, Sat)
	format := func(at int) field {
		return on(at, imply(srcType, F16x2), seq(imply(srcType, BF16x2), suffix("BF16_V2")))
	}
	halves := func(d *decoder, o *Operand, s spot) {
		if parts(Whole, Whole, H0H0, H1H1)(d, o, s); d.peek(s.part, 2) == 1 {
			d.refuse(s.part, 2)
		}
	}
	ha, hb, hc, second := a(ofSrc, negAbs, halves), b(ofSrc, negAbs, halves), c(ofSrc, negAbs, halves), addend(ofSrc, negAbs, halves)
	fused := seq(format(85), flushing(), sat, flag(79, ReLU), dst(B32))
	relu := when(79, optional(pred(atP)))
	return []row{
		alu(0x030, "HADD2", varyC, format(85), when(78, show(dstType, F32)), ftz, sat, dst(B32), ha, second),
		alu(0x031, "HFMA2", varyBC, fused, ha, hb, when(86, negateHigh), hc, relu),
		alu(0x032, "HMUL2", varyB, format(85), flushing(), sat, dst(B32), ha, hb),
		alu(0x033, "HSET2", varyC, format(65), flag(71, BoolFloat), floatCompare("", ""), ftz, combining(69), dst(B32), ha, second, pred(atP)),
		alu(0x034, "HSETP2", varyC, format(65), floatCompare("", ""), flag(71, BothHalves), ftz, combining(69), predDst(atU), predDst(atV), ha, second, pred(atP)),
		alu(0x035, "HFMA2", varyBC, suffix(OnTensor), fused, a(ofSrc, negAbs), b(ofSrc, negAbs), c(ofSrc, negAbs), relu),
		alu(0x040, "HMNMX2", varyB, format(85), ftz, flag(81, KeepNaN), flag(82, XorSign), dst(B32), ha, hb, pred(atP)),
	}
}

func negateHigh(d *decoder) {
	o := d.last()
	if o.Part != Whole || o.Kind == Immediate {
		d.refuse(86, 1)
	}
	o.Part = H0NegH1
}

func conversionRows() []row {
	ftz := flag(80, FTZ)
	toWhole := toWhole(78, nothing)
	floatType := func(s slot[Type], at int, usual Type) field { return choose(s, at, usual, "", F16, F32, F64, BF16) }
	intType := func(s slot[Type], signAt, at int, usual Type) field {
		return on(signAt, choose(s, at, usual, U8, U16, U32, U64), choose(s, at, usual, S8, S16, S32, S64))
	}
	fromFloat := seq(dst(ofDst), b(ofSrc, negAbs, subword))
	f2f := seq(ftz, floatType(dstType, 75, ""), floatType(srcType, 84, ""), rounding(), fromFloat)
	// F2I keeps NTZ in the bit that otherwise widens the result's type.
	f2i := seq(ftz, intType(dstType, 72, 75, S32), floatType(srcType, 84, F32), toWhole, flag(77, NTZ), fromFloat)
	i2f := seq(floatType(dstType, 75, F32), intType(srcType, 74, 84, S32), rounding(), dst(ofDst), b(ofSrc, subword))
	frnd := seq(floatType(srcType, 84, F32), sameType, ftz, toWhole, fromFloat)
	narrow := seq(choose(dstType, 76, "", U8, S8, U16, S16, U2, S2, U4, S4), show(srcType, S32), suffix(Sat), dst(B32))
	return []row{
		// Each conversion has a second opcode, for a source or result of 64 bits.
		alu(0x104, "F2F", varyB, f2f), alu(0x110, "F2F", varyB, f2f),
		alu(0x105, "F2I", varyB, f2i), alu(0x111, "F2I", varyB, f2i),
		alu(0x106, "I2F", varyB, i2f), alu(0x112, "I2F", varyB, i2f),
		alu(0x107, "FRND", varyB, frnd), alu(0x113, "FRND", varyB, frnd),
		alu(0x038, "I2I", varyB, must(78, 1, 0), narrow, b(S32)),
		// Hopper's compiler always sets bit 74, and the text is the same.
		alu(0x039, "I2IP", varyB, narrow, byTarget(nothing, must(74, 1, 1)), a(S32), b(S32), c(B32), on(72, nothing, nil, withPart(Low24), withPart(Low28))),
		alu(0x03e, "F2FP", varyB, flag(77, SatFinite), flag(75, ReLU), byTarget(packOnAmpere(), packOnHopper())),
		alu(0x043, "F2IP", varyB, show(dstType, U8), show(srcType, F32), on(78, imply(round, RN), nil, nil, whole(RZero, "TRUNC")), must(74, 1, 1), suffix(NTZ),
			dst(B32), a(F32, negAbs), b(F32, negAbs), c(B32)).only(SM90),
		alu(0x045, "I2FP", varyB, must(75, 2, 2), must(84, 2, 2), show(dstType, F32), choose(srcType, 74, "", U32, S32), nearestOrZero(78), dst(F32), b(ofSrc)).only(SM90),
	}
}

func whole(r Round, name string) field { return seq(imply(round, r), suffix(name)) }

// toWhole reads how a value is rounded to a whole number. nearest adds to the text of RN.
func toWhole(at int, nearest field) field {
	return on(at, seq(imply(round, RN), nearest), whole(RM, "FLOOR"), whole(RP, "CEIL"), whole(RZero, "TRUNC"))
}

func nearestOrZero(at int) field { return choose(round, at, RN, RN, "", "", RZero) }

// sameType checks that the result's type is encoded as the source's is.
func sameType(d *decoder) {
	must(75, 3, d.peek(84, 3))(d)
	d.in.DstType = d.in.SrcType
}

// subword reads which part of a register holds a narrow source.
func subword(d *decoder, o *Operand, s spot) {
	switch d.in.SrcType.Bits() {
	case 8:
		parts(Whole, Byte1, Byte2, Byte3)(d, o, s)
	case 16:
		parts(Whole, High)(d, o, s)
	}
}

// pack reads the end of F2FP. Its function says which sources it has; the others are RZ.
func pack(f Function, hasA, hasC bool) field {
	first, third := must(atA, 8, RZ), must(atC, 8, RZ)
	if hasA {
		first = a(F32, negAbs)
	}
	if hasC {
		third = c(B32)
	}
	return seq(show(function, f), nearestOrZero(79), dst(B32), first, b(ofSrc, negAbs), third)
}

func packOnAmpere() field {
	return seq(choose(dstType, 76, F16, F16, BF16), imply(srcType, F32), pack("PACK_AB", true, false))
}

func packOnHopper() field {
	fromSingle := show(srcType, F32)
	toHalves := seq(choose(dstType, 76, "", F16, BF16), fromSingle, pack("PACK_AB", true, false))
	toTF32 := seq(must(76, 1, 1), must(78, 1, 1), show(dstType, TF32), fromSingle, pack("PACK_B", false, false))
	fromBytes := seq(must(74, 1, 1), show(dstType, F16), choose(srcType, 73, "", E5M2, E4M3), pack("UNPACK_B", false, false))
	toBytes := seq(must(87, 1, 1), choose(dstType, 76, "", E5M2, E4M3), on(78,
		seq(must(73, 1, 1), show(srcType, F16), pack("UNPACK_B_MERGE_C", false, true)),
		seq(fromSingle, pack("PACK_AB_MERGE_C", true, true))))
	return on(89, toHalves, on(86, fromBytes, toTF32), toBytes)
}
