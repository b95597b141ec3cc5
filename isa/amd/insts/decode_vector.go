package insts

// shortVector decodes VOP1, VOP2 and VOPC, with their DPP and SDWA words.
func (d *decoder) shortVector() {
	op, args := d.op, d.op.args
	d.vectorResult(d.option(17, 8, args[0] != no || d.Format == VOPC))
	if d.Format == VOPC || op.is(maskOut) {
		d.SDst = b64.operand(SGPR, VCC)
	}
	if op.is(maskIn) {
		d.Src[2] = b64.operand(SGPR, VCC)
	}

	src0, src1 := d.field(0, 9), firstVGPR+d.field(9, 8)
	switch src0 {
	case sourceDPP:
		d.dpp(src1)
	case sourceSDWA:
		d.sdwa(src1)
	default:
		d.vectorSources(src0, src1)
	}

	switch {
	case op.is(literalFactor):
		d.Src[1], d.Src[2] = d.literal(args[2]), d.Src[1]
	case op.is(trailingLiteral):
		d.Src[2] = d.literal(args[3])
	}
}

func (d *decoder) vectorResult(reg uint32) {
	if d.op.is(readsLane) {
		d.Dst = d.scalar(reg, d.op.args[0])
		d.require(reg != M0, "it cannot write m0")
	} else {
		d.Dst = d.vector(reg, d.op.args[0], d.op.is(accDst))
	}
}

// vectorSources decodes the first sources from their nine-bit numbers.
func (d *decoder) vectorSources(codes ...uint32) {
	op := d.op
	for i, code := range codes {
		d.Src[i] = d.accSource(code, op.args[i+1], op.is(accSource))
		d.require(d.Src[i].Dwords <= 2 || d.Src[i].isVector(), "a wide source must be in vector registers")
	}
	if op.is(readsLane | registerSource | accSource) {
		direct := op.is(readsLane) && d.Target.IsVega() && d.Src[0].Kind == Special && d.Src[0].Reg == LDSDirect
		d.require(d.Src[0].isVector() || direct, "its source must be a vector register")
	}
	if op.is(writesLane) {
		d.require(!d.Src[0].isVector(), "its source must be scalar")
	}
	if op.is(readsLane | writesLane) {
		d.require(!d.Src[1].isVector() && d.Src[1].Reg != LDSDirect, "its lane number must be scalar")
	}
}

// floatModifiers decodes the neg and abs bits of a source.
func (d *decoder) floatModifiers(src, negBit, absBit int) {
	float := d.op.args[src+1].isFloat()
	d.Src[src].Neg, d.Src[src].Abs = d.flag(negBit, float), d.flag(absBit, float)
}

// extend marks the second word as a DPP or SDWA word.
func (d *decoder) extend(e Extension) {
	d.Extension, d.Size = e, 8
	d.require(!d.op.is(bare) && (d.op.sources() > 0 || !d.op.is(noSDWA)), "it has no DPP or SDWA form")
}

func (d *decoder) dpp(src1 uint32) {
	d.extend(WithDPP)
	d.vectorSources(firstVGPR+d.field(32, 8), src1)
	d.floatModifiers(0, 52, 53)
	d.floatModifiers(1, 54, 55)
	d.DPP = DPP{
		Control:   uint16(d.field(40, 9)),
		BoundCtrl: d.bit(51),
		BankMask:  uint8(d.field(56, 4)),
		RowMask:   uint8(d.field(60, 4)),
	}
	d.require(d.Format != VOPC, "a compare has no DPP form")
	d.require(dppName(d.DPP.Control) != "", "its DPP control is reserved")
	d.require(d.DPP.Control&^15 != DPPRowNewBcast || !d.Target.IsVega(), "its DPP control is reserved")
	if d.Dst.Dwords == 2 || d.Src[0].Dwords == 2 {
		d.require(d.DPP.Control&^15 == DPPRowNewBcast, "64-bit DPP can only broadcast")
	}
}

// isDouble reports whether the opcode runs on the 64-bit data path.
func (o *opcode) isDouble() bool {
	return o.args[0] == f64 || o.args[0] == b64 || shapes[o.args[1]].dwords == 2
}

func (d *decoder) sdwa(src1 uint32) {
	op := d.op
	d.extend(WithSDWA)
	d.require(!op.is(noSDWA) && !op.isDouble(), "it has no SDWA form")
	src0 := firstVGPR + d.field(32, 8)
	if d.flag(55, op.sources() > 0) {
		src0 -= firstVGPR
	}
	if d.flag(63, op.sources() > 1) {
		src1 -= firstVGPR
	}
	d.vectorSources(src0, src1)

	d.SDWA = SDWA{DstSel: Dword, SrcSel: [2]Select{Dword, Dword}}
	for i, at := range [...]int{48, 56} {
		a := op.args[i+1]
		if part := d.option(at, 3, a != no); a != no {
			d.SDWA.SrcSel[i] = d.part(part)
		}
		d.Src[i].Sext = d.flag(at+3, a != no && !a.isFloat())
		d.floatModifiers(i, at+4, at+5)
		d.require(a != pf16 || !d.Src[i].Neg && !d.Src[i].Abs, "a packed source takes no SDWA modifier")
	}
	d.sdwaResult()
}

func (d *decoder) sdwaResult() {
	result := d.op.args[0]
	if d.Format == VOPC {
		if d.bit(47) {
			d.SDst = d.scalar(d.field(40, 7), b64)
		}
		return
	}
	d.Clamp = d.flag(45, result != no)
	d.OMod = uint8(d.option(46, 2, result.isFloat()))
	switch {
	case d.op.is(wholeDst):
		d.require(Select(d.field(40, 3)) == Dword, "it writes whole registers")
	case result != no:
		d.SDWA.DstSel, d.SDWA.DstUnused = d.part(d.field(40, 3)), Unused(d.field(43, 2))
		d.require(d.SDWA.DstUnused <= UnusedPreserve, "its dst_unused is reserved")
	}
}

func (d *decoder) part(code uint32) Select {
	d.require(Select(code) <= Dword, "an SDWA select is reserved")
	return Select(code)
}

// longSources decodes the three source fields of VOP3 and VOP3P.
func (d *decoder) longSources() {
	d.vectorSources(d.field(32, 9), d.field(41, 9), d.field(50, 9))
}

func (d *decoder) longVector() {
	op := d.op
	d.require(!op.is(bare), "it has no VOP3 form")
	if d.Opcode < vop2InVOP3 {
		d.SDst = d.scalar(d.field(0, 8), b64)
	} else {
		d.vectorResult(d.option(0, 8, op.args[0] != no))
	}
	d.longSources()
	if op.is(maskIn) {
		d.require(d.Src[2].Kind == SGPR || d.Src[2].Kind == Special, "its lane mask must be a scalar register")
	}
	d.Clamp = d.flag(15, op.is(clamp))
	d.OMod = uint8(d.option(59, 2, op.is(omod)))

	// A second result takes the place of abs and op_sel.
	if op.is(maskOut) {
		d.SDst = d.scalar(d.field(8, 7), b64)
		for i := range d.Src {
			d.Src[i].Neg = d.flag(61+i, op.args[i+1].isFloat())
		}
		return
	}
	for i := range d.Src {
		d.floatModifiers(i, 61+i, 8+i)
	}
	if op.is(opSel) {
		d.OpSel = uint8(d.field(11, 4))
		d.option(13, 1, op.sources() == 3 || op.is(byteSel))
	}
}

func (d *decoder) packed() {
	op := d.op
	d.vectorResult(d.field(0, 8))
	d.longSources()
	if op.is(accDst | accSource) {
		d.option(8, 6, false)
		d.option(61, 3, false)
		return
	}

	present := uint8(1)<<op.sources() - 1
	d.Clamp = d.bit(15)
	d.NegLo, d.NegHi = uint8(d.field(61, 3)), uint8(d.field(8, 3))
	d.OpSel = uint8(d.option(11, 3, op.is(opSel)))
	d.require((d.NegLo|d.NegHi|d.OpSel)&^present == 0, "it modifies a source that it does not have")
	if op.is(opSel) {
		d.OpSelHi = uint8(d.field(59, 2)|d.field(14, 1)<<2) & present
	}
	if op.is(mixed) {
		d.mixedSources()
	}
}

// mixedSources gives each source of v_fma_mix its own precision and modifiers.
func (d *decoder) mixedSources() {
	for i := range d.Src {
		if d.OpSelHi>>i&1 != 0 {
			d.Src[i] = d.source(d.field(32+9*i, 9), f16)
		}
		d.floatModifiers(i, 61+i, 8+i)
	}
	d.NegLo, d.NegHi = 0, 0
}

func (d *decoder) matrix() {
	args, isSparse := d.op.args, d.op.is(sparse)
	acc := d.bit(15)
	d.Dst = d.vector(d.field(0, 8), args[0], acc)
	for i, inAGPRs := range [...]bool{d.bit(59), d.bit(60), acc && !isSparse} {
		src := d.accSource(d.field(32+9*i, 9), args[i+1], inAGPRs)
		constantC := i == 2 && !isSparse && (src.Kind == Inline || src.Kind == Special && src.Dwords == 2)
		d.require(src.isVector() || constantC, "a matrix must be in vector registers")
		d.Src[i] = src
	}
	d.Matrix = Matrix{CBSZ: uint8(d.field(8, 3)), ABID: uint8(d.field(11, 4)), BLGP: uint8(d.option(61, 3, !isSparse))}
}
