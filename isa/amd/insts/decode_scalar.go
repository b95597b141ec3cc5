package insts

// scalarALU decodes SOP1, SOP2 and SOPC, whose fields lie in the same places.
func (d *decoder) scalarALU() {
	args := d.op.args
	d.Dst = d.scalar(d.field(16, 7), args[0])
	d.Src[0] = d.source(d.field(0, 8), args[1])
	d.Src[1] = d.source(d.field(8, 8), args[2])
	if d.op.is(registerSource) {
		d.require(!d.Src[0].IsConstant(), "its source must be a register")
	}
	if d.op.is(immIndexMode) {
		d.Imm = uint16(d.field(8, 8))
	}
}

// scalarImmediate decodes SOPK and SOPP.
func (d *decoder) scalarImmediate() {
	d.Imm = uint16(d.option(0, 16, d.op.is(anyImm)))
	if d.op.is(trailingLiteral) {
		d.Src[0] = d.literal(b32)
		return
	}
	d.Dst = d.scalar(d.field(16, 7), d.op.args[0])
	d.Src[0] = d.scalar(d.field(16, 7), d.op.args[1])
}

func (d *decoder) scalarMemory() {
	m := &d.Mem
	result, base, data := d.op.args[0], d.op.args[1], d.op.args[2]
	reg := d.field(6, 7)
	m.SC0 = d.bit(16) && base != no && (result != no || data != no)
	if m.SC0 || !d.op.is(atomic) {
		d.Dst = d.scalar(reg, result)
	}
	m.Data = d.scalar(reg, data)
	if d.op.is(immNumber) {
		d.Imm = uint16(reg)
	} else if result != no || data != no {
		d.require(reg != M0 && reg < Exec, "it cannot transfer m0 or exec")
	}
	m.HasOffset = d.flag(17, base != no)
	if base == no {
		return
	}

	m.Base = d.scalar(2*d.field(0, 6), base)
	if m.HasOffset {
		m.Offset = d.signedField(32, 21)
	}
	switch {
	case d.bit(14):
		m.SOffset = d.scalar(d.field(57, 7), b32)
	case !m.HasOffset:
		m.SOffset = d.scalar(d.field(32, 7), b32)
	}
}
