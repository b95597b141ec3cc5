package insts

func warpRows() []row {
	shuffle := func(opcode uint16, lane, limit field) row {
		return op(opcode, "SHFL", functions(58, "IDX", "UP", "DOWN", "BFLY"), predDst(atU), dst(B32), reg(atA, B32), lane, limit)
	}
	vote := functions(72, All, Any, "EQ")
	ballot := func(d *decoder) { d.last().implied = d.last().isZero() }
	matched := choose(srcType, 73, U32, U32, U64)
	toUniform := result(ureg(atD, B32))
	// A barrier with no count of threads waits for the whole block.
	threads := seq(number(42, 12), func(d *decoder) { d.last().implied = d.last().Bits == 0 })
	barrier := func(opcode uint16, id, count field) row {
		return op(opcode, "BAR", on(77, show(function, "SYNC"), show(function, "ARV"), functions(74, "RED.POPC", "RED.AND", "RED.OR")),
			flag(80, DeferBlocking), id, count, when(78, pred(atP)))
	}
	return []row{
		shuffle(0x389, reg(atB, B32), reg(atC, B32)),
		shuffle(0x589, reg(atB, B32), number(40, 13)),
		shuffle(0x989, number(53, 5), reg(atC, B32)),
		shuffle(0xf89, number(53, 5), number(40, 13)),
		op(0x806, "VOTE", vote, dst(B32), ballot, predDst(atU), pred(atP)),
		op(0x886, "VOTEU", vote, toUniform, ballot, predDst(atU), asUniform, pred(atP)),
		op(0x3a1, "MATCH", functions(79, All, Any), matched, on(79, predDst(atU), seq(must(atU, 3, PT), unshown(predDst(atU)))), dst(B32), reg(atA, ofSrc)),
		op(0x3c4, "REDUX", choose(function, 78, And, And, Or, Xor, "SUM", Min, Max), choose(srcType, 73, U32, U32, S32), toUniform, reg(atA, B32)),
		op(0x3c2, "R2UR", optional(predDst(atU)), toUniform, reg(atA, B32)).only(SM80),
		op(0x2ca, "R2UR", when(84, show(function, Or)), optional(predDst(atU)), toUniform, a(B32)).only(SM90),
		op(0x82f, "ELECT", predDst(atU), toUniform, pred(atP)).only(SM90),

		barrier(0x31d, reg(atB, B32), reg(atB, B32)),
		barrier(0x51d, reg(atB, B32), threads),
		barrier(0x91d, number(54, 4), reg(atB, B32)),
		barrier(0xb1d, number(54, 4), threads),
		op(0x31c, "B2R", must(78, 2, 1), show(function, "RESULT"), dst(B32), optional(predDst(atU))),

		op(0x805, "CS2R", choose(dstType, 80, B64, B32, B64), dst(ofDst), special),
		op(0x919, "S2R", dst(B32), special),
		op(0x9c3, "S2UR", dst(B32), special).scalar(),
	}
}

func flowRows() []row {
	condition := optional(pred(atP))
	barrier, moved := numbered(Convergence, atD, 4), numbered(Convergence, atA, 4)
	target := func(d *decoder) { d.add(Operand{Kind: Relative, Address: Address{Offset: d.distance()}}) }
	// An indirect branch adds its register to the target.
	added := func(n notation) field { return seq(target, written(n)) }
	fixed := func(d *decoder) { d.add(Operand{Kind: Immediate, Words: 2, Bits: uint64(d.distance())}) }
	call, rel, abs := flag(86, NoIncrement), suffix("REL"), suffix(Absolute)
	ret := seq(flag(86, NoDecrement), condition, reg(atA, B64))
	activeMask := seq(must(atA, 5, 0x1a), func(d *decoder) { d.add(Operand{Kind: ActiveMask}) })
	returnAddress := numbered(ReturnAddress, 31, 1)
	branch := on(32, nothing, show(function, "U"), show(function, "DIV"), show(function, "CONV"))
	return []row{
		op(0x947, "BRA", branch, byTarget(nothing, when(84, suffix(Any))), condition, when(91, ureg(atA, B32), inverted(30)), target),
		op(0x547, "BRA", usesUniform, must(32, 2, 1), branch, condition, pred(atA), asUniform, target),
		op(0x949, "BRX", condition, reg(atA, B64), added(asDistance)),
		op(0x958, "BRXU", usesUniform, condition, ureg(atA, B64), added(asDistance)),
		op(0x943, "CALL", abs, call, condition, fixed),
		op(0x343, "CALL", abs, call, condition, reg(atA, B64)),
		op(0x944, "CALL", rel, call, condition, target),
		op(0x344, "CALL", rel, call, condition, reg(atA, B64), added(asOrigin)),
		op(0x950, "RET", on(85, seq(rel, ret, added(asOrigin)), seq(abs, ret, fixed, written(asOrigin)))),
		op(0x34e, "LEPC", dst(B64)),
		op(0x94e, "LEPC", dst(B64), relative(24, 58, 1)).only(SM90),
		op(0x352, "RPCMOV", show(srcType, B32), result(returnAddress), reg(atB, B32)),
		op(0x353, "RPCMOV", show(srcType, B32), dst(B32), returnAddress),
		op(0x94d, "EXIT", condition),

		op(0x945, "BSSY", condition, barrier, relative(34, 30, 4)),
		op(0x941, "BSYNC", condition, barrier),
		op(0x942, "BREAK", condition, barrier),
		op(0x355, "BMOV", show(srcType, B32), flag(84, Clear), dst(B32), moved),
		op(0x356, "BMOV", show(srcType, B32), result(moved), reg(atB, B32)),
		op(0xf55, "BMOV", show(srcType, B32), result(barrier), activeMask),
		op(0xf56, "BMOV", show(srcType, B32), flag(84, WholeQuads), result(activeMask), barrier),
		op(0x946, "YIELD", condition),
		alu(0x148, "WARPSYNC", []uint16{formRR, formIR, formCR}, flag(86, Exclusive), condition, b(B32)).only(SM80),
		op(0x348, "WARPSYNC", flag(85, Exclusive), flag(86, Collective), condition, reg(atA, B32), when(86, target)).only(SM90),
		op(0x948, "WARPSYNC", flag(86, Collective), show(function, All), condition, when(86, target)).only(SM90),
		op(0x91b, "ENDCOLLECTIVE", condition).only(SM90),

		op(0x918, "NOP"),
		op(0x82d, "PREEXIT").only(SM90),
		op(0x82e, "ACQBULK").only(SM90),
		alu(0x15d, "NANOSLEEP", varyB, byTarget(nothing, when(84, suffix("SYNCS"))), condition, b(B32)),
		op(0x95c, "BPT", must(84, 3, 3), show(function, "TRAP"), number(34, 3)),
		op(0x801, "PMTRIG", condition, number(32, 16)),
	}
}

// distance reads how many bytes a branch goes. Hopper keeps the low bits apart.
func (d *decoder) distance() int64 {
	if d.in.Target == SM90 {
		return d.signed(34, 48)<<10 | int64(d.take(16, 8))<<2
	}
	return d.signed(34, 48) << 2
}

func relative(at, n int, unit int64) field {
	return func(d *decoder) { d.add(Operand{Kind: Relative, Address: Address{Offset: unit * d.signed(at, n)}}) }
}

var specialNames = [256]string{
	0x00: "SR_LANEID", 0x02: "SR_VIRTCFG", 0x03: "SR_VIRTID",
	0x21: "SR_TID.X", 0x22: "SR_TID.Y", 0x23: "SR_TID.Z",
	0x25: "SR_CTAID.X", 0x26: "SR_CTAID.Y", 0x27: "SR_CTAID.Z",
	0x2f: "SR_SWINHI", 0x32: "SR_SMEMSZ", 0x37: "SR_LMEMHIOFF",
	0x38: "SR_EQMASK", 0x39: "SR_LTMASK", 0x3a: "SR_LEMASK", 0x3b: "SR_GTMASK", 0x3c: "SR_GEMASK",
	0x43: "SR_VIRTUALSMID",
	0x50: "SR_CLOCKLO", 0x51: "SR_CLOCKHI", 0x52: "SR_GLOBALTIMERLO", 0x53: "SR_GLOBALTIMERHI",
	0x64: "SR_PM0", 0x66: "SR_PM1", 0x68: "SR_PM2", 0x6a: "SR_PM3",
	0x6c: "SR_PM4", 0x6e: "SR_PM5", 0x70: "SR_PM6", 0x72: "SR_PM7",
	0x88: "SR_CgaCtaId",
	0xff: "SRZ",
}

func special(d *decoder) {
	numbered(Special, 72, 8)(d)
	if specialNames[d.last().Reg] == "" {
		d.refuse(72, 8)
	}
}
