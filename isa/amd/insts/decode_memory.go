package insts

// noBase in the saddr field is written "off".
const noBase = 0x7f

func (d *decoder) dataShare() {
	op, m := d.op, &d.Mem
	args := op.args
	acc := d.flag(25, args[0] != no || args[2] != no)
	register := func(at int, a arg, acc bool) Operand { return d.vector(d.option(at, 8, a != no), a, acc) }
	if op.is(onlyGDS) {
		// These have no address, and keep their data in its field.
		m.Data = register(32, args[2], acc)
		d.option(40, 24, false)
	} else {
		m.Addr = register(32, args[1], false)
		m.Data, m.Data1 = register(40, args[2], acc), register(48, args[3], acc)
		d.Dst = register(56, args[0], acc)
	}

	m.GDS = d.flag(16, op.is(onlyGDS))
	d.require(m.GDS || !op.is(onlyGDS), "it needs the gds bit")
	if op.is(twoOffsets) {
		m.Offset, m.Offset1 = int32(d.field(0, 8)), int32(d.field(8, 8))
	} else {
		m.Offset = int32(d.option(0, 16, op.args[0] != no || op.args[2] != no || m.GDS))
	}
}

// transfer decodes the result and the data of a vector memory instruction,
// once its sc0 and lds bits are known.
func (d *decoder) transfer(result, data uint32) {
	acc := d.flag(55, !d.Mem.LDS)
	if !d.Mem.LDS && (d.Mem.SC0 || !d.op.is(atomic)) {
		d.Dst = d.vector(result, d.op.args[0], acc)
	}
	d.Mem.Data = d.vector(data, d.op.args[1], acc)
}

// flat decodes flat, global and scratch instructions.
func (d *decoder) flat() {
	m := &d.Mem
	m.SC0, m.NT, m.SC1, m.LDS = d.bit(16), d.bit(17), d.bit(25), d.op.is(toLDS)
	d.transfer(d.field(56, 8), d.field(40, 8))
	m.Offset = d.signedField(0, 13)

	hasVector := d.flag(13, d.Format == Scratch)
	base := d.option(48, 7, d.Format != Flat)
	addr := b64
	switch d.Format {
	case Flat:
		m.Offset = int32(d.field(0, 13))
	case Global:
		if base != noBase {
			m.Base, addr = d.scalar(base, b64), b32
			d.require(base < Null, "its base cannot be exec or null")
		}
	case Scratch:
		if base != noBase {
			m.Base = d.scalar(base, b32)
		}
		if addr = no; hasVector {
			addr = b32
		}
	}
	m.Addr = d.vector(d.field(32, 8), addr, false)
}

// buffer decodes MUBUF and MTBUF.
func (d *decoder) buffer() {
	m := &d.Mem
	m.SC0 = d.bit(14)
	if d.Format == MTBUF {
		m.SC1, m.NT = d.bit(53), d.bit(54)
		m.DataFormat, m.NumFormat = uint8(d.field(19, 4)), uint8(d.field(23, 3))
	} else {
		m.SC1, m.LDS, m.NT = d.bit(15), d.flag(16, d.op.is(toLDS)), d.bit(17)
	}
	if d.op.args == (args{}) { // cache maintenance
		m.NT = false
		d.option(12, 2, false)
		d.option(55, 1, false)
		return
	}

	d.transfer(d.field(40, 8), d.field(40, 8))
	m.Offset, m.OffEn, m.IdxEn = int32(d.field(0, 12)), d.bit(12), d.bit(13)
	m.Addr = d.vector(d.field(32, 8), [...]arg{no, b32, b32, x2}[d.field(12, 2)], false)
	m.Base = d.scalar(4*d.field(48, 5), x4)
	m.SOffset = d.source(d.field(56, 8), b32)
}
