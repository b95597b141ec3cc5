package insts

// The numbering of source operands, beyond the scalar registers.
const (
	numSGPRs      = FlatScratch
	inlineZero    = 128
	inlineMax     = 192 // 64
	inlineMin     = 208 // -16
	inlineFloat   = 240
	sourceSDWA    = 249
	sourceDPP     = 250
	sourceLiteral = 255
	firstVGPR     = 256
	numVGPRs      = 256
)

// inlineFloats are the float constants from inlineFloat on.
var inlineFloats = [...]struct {
	text   string
	half   uint16
	single uint32
	double uint64
}{
	{"0.5", 0x3800, 0x3f000000, 0x3fe0000000000000},
	{"-0.5", 0xb800, 0xbf000000, 0xbfe0000000000000},
	{"1.0", 0x3c00, 0x3f800000, 0x3ff0000000000000},
	{"-1.0", 0xbc00, 0xbf800000, 0xbff0000000000000},
	{"2.0", 0x4000, 0x40000000, 0x4000000000000000},
	{"-2.0", 0xc000, 0xc0000000, 0xc000000000000000},
	{"4.0", 0x4400, 0x40800000, 0x4010000000000000},
	{"-4.0", 0xc400, 0xc0800000, 0xc010000000000000},
	{"0.15915494", 0x3118, 0x3e22f983, 0x3fc45f306dc9c882}, // 1/(2π)
}

// inlineFloatBits returns inlineFloats[i] as an operand of type t sees it.
func inlineFloatBits(i int, t Type) uint64 {
	switch t {
	case F16, PackedF16:
		return uint64(inlineFloats[i].half)
	case B64, F64:
		return inlineFloats[i].double
	}
	return uint64(inlineFloats[i].single)
}

// inlineIntBits returns a small integer as an operand of type t sees it.
func inlineIntBits(n int64, t Type) uint64 {
	if t == B64 || t == F64 {
		return uint64(n)
	}
	return uint64(uint32(n))
}

func (a arg) operand(kind Kind, reg uint32) Operand {
	return Operand{Kind: kind, Type: shapes[a].typ, Dwords: shapes[a].dwords, Reg: uint16(reg)}
}

func (o Operand) isVector() bool { return o.Kind == VGPR || o.Kind == AGPR }

// scalar decodes the number of a scalar register.
func (d *decoder) scalar(reg uint32, a arg) Operand {
	if a == no {
		return Operand{}
	}
	n := uint32(shapes[a].dwords)
	switch {
	case reg > Exec+1:
		d.require(false, "an operand must be a scalar register")
	case reg == Null && n <= 2:
	case reg%min(n, 4) != 0:
		d.require(false, "a range of scalar registers is misaligned")
	default:
		general := reg+n <= numSGPRs
		trap := reg >= TTMP0 && reg+n <= M0
		named := n == 1 || n == 2 && reg != M0
		d.require(general || trap || named, "a range of scalar registers runs past the last")
	}
	return a.operand(SGPR, reg)
}

// vector decodes the number of a VGPR or, if acc is set, of an AGPR.
func (d *decoder) vector(reg uint32, a arg, acc bool) Operand {
	if a == no {
		return Operand{}
	}
	n := uint32(shapes[a].dwords)
	d.require(reg+n <= numVGPRs, "a range of vector registers runs past the last")
	d.require(n == 1 || reg%2 == 0 || d.Target.IsVega(), "a range of vector registers is misaligned")
	if acc {
		return a.operand(AGPR, reg)
	}
	return a.operand(VGPR, reg)
}

// source decodes a field that may name a register, a constant or a special source.
func (d *decoder) source(code uint32, a arg) Operand {
	switch {
	case a == no:
		return Operand{}
	case code >= firstVGPR:
		return d.vector(code-firstVGPR, a, false)
	case code < inlineZero:
		return d.scalar(code, a)
	case code == sourceLiteral:
		d.require(encodings[d.Format].size == 4 && d.Extension == NoExtension, "its encoding has no room for a literal")
		return d.literal(a)
	case code >= SharedBase && code <= PopsExitingWaveID, code >= VCCZ:
		vectorALU := d.Format >= VOP1 && d.Format <= VOP3P
		d.require(code != LDSDirect || vectorALU && shapes[a].dwords == 1, "it cannot read LDS directly")
		return a.operand(Special, code)
	}
	return d.inline(code, a)
}

// accSource is source for a field whose vector registers may be AGPRs.
func (d *decoder) accSource(code uint32, a arg, acc bool) Operand {
	o := d.source(code, a)
	if acc && o.Kind == VGPR {
		o.Kind = AGPR
	}
	return o
}

func (d *decoder) inline(code uint32, a arg) Operand {
	o := a.operand(Inline, code)
	switch {
	case code <= inlineMax:
		o.Bits = uint64(code - inlineZero)
	case code <= inlineMin:
		o.Bits = inlineIntBits(inlineMax-int64(code), o.Type)
	case code >= inlineFloat && int(code) < inlineFloat+len(inlineFloats):
		o.Bits = inlineFloatBits(int(code-inlineFloat), o.Type)
	default:
		d.require(false, "a source has a reserved number")
	}
	return o
}

// literal decodes the word that follows a 32-bit instruction.
func (d *decoder) literal(a arg) Operand {
	d.Size = 8
	o := a.operand(Literal, 0)
	o.Bits = uint64(d.field(32, 32))
	switch a {
	case f64:
		o.Bits <<= 32
	case i64:
		o.Bits = uint64(int32(o.Bits))
	}
	return o
}
