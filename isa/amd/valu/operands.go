package valu

import (
	"errors"
	"math"

	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/amd/state"
	"github.com/lockstep/lockstep/isa/lanes"
)

// dstOpSel is the bit of OpSel that belongs to the destination.
const dstOpSel = 3

// instruction writes the whole program: sources, meaning, result.
func (b *builder) instruction() {
	if b.row.has(ignoresExec) {
		b.always = lanes.All
	}
	if b.row.has(accumulates) {
		in := *b.Inst
		in.Src[2] = in.Dst
		b.Inst = &in
	}
	for i, o := range b.Src {
		b.fetched[i] = zero
		if o.Kind != insts.None && b.row.reads[i] != unread {
			b.fetched[i] = b.fetch(o)
		}
	}
	if b.Extension == insts.WithDPP {
		b.fetched[0] = b.permute(b.fetched[0])
	}
	if b.row.has(packed) {
		b.packedInstruction()
	} else if v := b.compute(b.source); v != nothing {
		b.place(b.finish(v, b.Dst.Type))
	}
	if b.OpSel&^b.opSel != 0 {
		b.fail(errors.New("op_sel is not supported on its 32-bit operands"))
	}
}

func (b *builder) compute(source func(i int) value) value {
	m := b.row.meaning
	// Conversions from floats saturate anyway, and in a comparison the bit only
	// asks for an exception.
	if b.Clamp && b.row.clamped != nil {
		m = b.row.clamped
	} else if b.Clamp && !isFloat(b.Dst.Type) && !isFloat(b.Src[0].Type) {
		b.fail(errors.New("clamp is not supported"))
	}
	return m(b, source(0), source(1), source(2))
}

func isFloat(t insts.Type) bool {
	t = element(t)
	return t == insts.F16 || t == insts.F32 || t == insts.F64
}

// element returns the type of each half of a packed type.
func element(t insts.Type) insts.Type {
	switch t {
	case insts.PackedB16:
		return insts.B16
	case insts.PackedF16:
		return insts.F16
	case insts.PackedB32:
		return insts.B32
	case insts.PackedF32:
		return insts.F32
	}
	return t
}

// fetch returns the lanes of a source, as they are.
func (b *builder) fetch(o insts.Operand) value {
	if o.Kind == insts.VGPR || o.Kind == insts.AGPR {
		return b.register(o)
	}
	s := b.scalarSource(o)
	if o.Dwords > 2 {
		b.fail(errors.New("a 128-bit source must be vector registers"))
	}
	if bits, ok := s.Constant(); ok {
		return constant(bits)
	}
	if o.Dwords == 2 {
		return b.emit(call{op: lanes.Broadcast64, scalar: s})
	}
	return b.emit(call{op: lanes.Broadcast, scalar: s})
}

// selects reports whether a bit of op_sel is set.
func (b *builder) selects(bit int) bool {
	b.opSel |= 1 << bit
	return b.OpSel>>bit&1 != 0
}

// source returns source i of an instruction that is not packed.
func (b *builder) source(i int) value {
	o, v, start := b.Src[i], b.fetched[i], 0
	if o.Kind == insts.None || b.row.reads[i] == unread {
		return zero
	}
	if b.row.has(paired) {
		return b.pairedSource(i)
	}
	short := o.Type == insts.F16 || b.row.reads[i] == u16 || b.row.reads[i] == i16
	if short && b.selects(i) {
		start = 16
	}
	if b.Extension == insts.WithSDWA && i < len(b.SDWA.SrcSel) {
		var width int
		if start, width = bitsOf(b.SDWA.SrcSel[i]); width == 8 || width == 16 && !short {
			v, start = b.field(v, start, width, o.Sext), 0
		}
	}
	return b.read(v, start, o, b.row.reads[i])
}

// read makes v ready for arithmetic. If it has 16 bits, they begin at bit start.
func (b *builder) read(v value, start int, o insts.Operand, how reading) value {
	switch {
	case how == u16 || how == i16:
		// Even for integers, neg and abs work on the top bit.
		return b.field(b.signed(v, o, start+15), start, 16, how == i16)
	case o.Type == insts.F16 && how == raw:
		return b.signed(b.field(v, start, 16, false), o, 15)
	case o.Type == insts.F16:
		return b.fromHalf(b.signed(v, o, start+15), start)
	case o.Type == insts.F64:
		v = b.signed(v, o, 63)
	default:
		v = b.signed(v, o, 31)
	}
	if (o.Type == insts.F32 || o.Type == insts.F64) && how != raw && b.flushes(o.Type, state.DenormIn32) {
		v = b.do(floatOf(o.Type).Flush, v)
	}
	return v
}

// signed applies abs and neg to the given sign bit.
func (b *builder) signed(v value, o insts.Operand, bit int) value {
	if !o.Abs && !o.Neg {
		return v
	}
	keep, flip := constant(^(uint64(lanes.Flag(o.Abs)) << bit)), constant(uint64(lanes.Flag(o.Neg))<<bit)
	if bit == 63 {
		return b.do(lanes.AndXor64, v, keep, flip)
	}
	return b.do(lanes.AndXor, v, keep, flip)
}

func (b *builder) fromHalf(v value, start int) value {
	if b.flushes(insts.F16, state.DenormIn32) {
		v, start = b.do(lanes.FlushF16, b.field(v, start, 16, false)), 0
	}
	if b.row.has(seesSignalling) {
		return b.do(lanes.ExtendF16, v, constant(start))
	}
	return b.do(lanes.F16ToF32, v, constant(start))
}

func (b *builder) field(v value, start, width int, signed bool) value {
	if signed {
		return b.do(lanes.FieldI, v, constant(start), constant(width))
	}
	return b.do(lanes.FieldU, v, constant(start), constant(width))
}

// bitsOf returns the bits that an SDWA selector names.
func bitsOf(s insts.Select) (start, width int) {
	switch {
	case s <= insts.Byte3:
		return 8 * int(s), 8
	case s <= insts.Word1:
		return 16 * int(s-insts.Word0), 16
	}
	return 0, 32
}

func floatOf(t insts.Type) *lanes.Float {
	if t == insts.F64 {
		return lanes.F64
	}
	return lanes.F32
}

// flushes reports whether denormals of type t become zero. The direction is
// given by float32's bit of MODE: DenormIn32 or DenormOut32.
func (b *builder) flushes(t insts.Type, direction state.Mode) bool {
	if t != insts.F32 {
		direction *= state.DenormIn64 / state.DenormIn32
	}
	return b.row.has(neverDenormal) || !b.modeHas(direction)
}

func (b *builder) rounding(t insts.Type) lanes.Rounding {
	if t == insts.F32 {
		return lanes.Rounding(b.modeField(state.Round32))
	}
	return lanes.Rounding(b.modeField(state.Round64) >> 2)
}

// finish applies the output modifiers to a result of type t, and narrows it if
// that has 16 bits.
func (b *builder) finish(v value, t insts.Type) value {
	switch t {
	case insts.B16:
		return b.do(lanes.And, v, constant(0xffff))
	case insts.F16:
		return b.toHalf(b.modified(v, t))
	case insts.F32, insts.F64:
		v = b.modified(v, t)
		if b.flushes(t, state.DenormOut32) {
			return b.do(floatOf(t).Flush, v)
		}
	}
	return v
}

// modified applies omod and clamp. The hardware ignores omod in IEEE mode and
// when it keeps denormal results; otherwise omod also turns -0 into +0.
func (b *builder) modified(v value, t insts.Type) value {
	f := floatOf(t)
	if b.OMod != 0 && !b.modeHas(state.IEEE) && b.flushes(t, state.DenormOut32) {
		scale := constant(f.Format.Round([]float64{1, 2, 4, 0.5}[b.OMod], lanes.NearestEven))
		v = b.do(f.Add, b.do(f.Rounded(b.rounding(t)).Mul, v, scale), zero)
	}
	switch {
	case !b.Clamp:
		return v
	case b.modeHas(state.DX10Clamp):
		return b.do(f.Saturate, v)
	}
	return b.do(mapFloats(f, func(x, _, _ float64) float64 { return min(max(x, 0), 1) }), v, zero, zero)
}

func (b *builder) toHalf(v value) value {
	if b.modeHas(state.FP16Overflow) {
		v = b.do(limitFinite(lanes.Half.Largest()), v)
	}
	r := lanes.TowardZero
	if !b.row.has(truncates) {
		r = b.rounding(insts.F16)
	}
	v = b.do(lanes.F32ToF16[r], v)
	if b.flushes(insts.F16, state.DenormOut32) {
		return b.do(lanes.FlushF16, v)
	}
	return v
}

// limitFinite limits the size of a float32, unless it is infinite.
func limitFinite(limit float64) lanes.Op {
	return lanes.Map1(func(x float32) float32 {
		if size := math.Abs(float64(x)); size > limit && size <= math.MaxFloat32 {
			return float32(math.Copysign(limit, float64(x)))
		}
		return x
	})
}

// place puts a finished result in its part of the destination.
func (b *builder) place(v value) {
	short := b.Dst.Type == insts.F16 || b.Dst.Type == insts.B16
	switch {
	case b.Extension == insts.WithSDWA && b.SDWA.DstSel != insts.Dword:
		start, width := bitsOf(b.SDWA.DstSel)
		if b.SDWA.DstUnused == insts.UnusedPreserve {
			v = b.insert(v, start, width)
		} else {
			v = b.do(lanes.Shl, b.field(v, 0, width, b.SDWA.DstUnused == insts.UnusedSext), constant(start))
		}
	case short && (b.row.has(highHalf) || b.selects(dstOpSel)):
		v = b.insert(v, 16, 16)
	case short && b.row.has(keepsHalf):
		v = b.insert(v, 0, 16)
	}
	b.store(b.register(b.Dst), v)
}

// insert returns the destination with some bits replaced by the low ones of v.
func (b *builder) insert(v value, start, width int) value {
	if start != 0 {
		v = b.do(lanes.Shl, v, constant(start))
	}
	return b.do(lanes.Merge, constant((uint32(1)<<width-1)<<start), v, b.register(b.Dst))
}

// join returns the word with two halves, of which low has its upper bits clear.
func (b *builder) join(low, high value) value { return b.do(lanes.ShlOr, high, constant(16), low) }

func (b *builder) packedInstruction() {
	var results [2]value
	for half := range results {
		v := b.compute(func(i int) value { return b.half(i, half, b.row.reads[i]) })
		results[half] = b.finish(v, element(b.Dst.Type))
	}
	if b.Dst.Dwords == 2 {
		b.storeWords(results[:]...)
	} else {
		b.place(b.join(results[0], results[1]))
	}
}

// half returns the half of source i that feeds the low (0) or high (1) result.
func (b *builder) half(i, result int, how reading) value {
	o, from := b.Src[i], result
	if o.Kind == insts.None {
		return zero
	}
	if b.Format == insts.VOP3P {
		b.selects(i)
		from = int([]uint8{b.OpSel, b.OpSelHi}[result] >> i & 1)
		o.Neg = []uint8{b.NegLo, b.NegHi}[result]>>i&1 != 0
	}
	o.Type = element(o.Type)
	if o.Dwords == 2 {
		return b.read(b.fetched[i].word(from), 0, o, how)
	}
	return b.read(b.fetched[i], 16*from, o, how)
}

// pairedSource returns the sum to which a dot product adds. The meaning gets
// the halves of the other two sources for itself.
func (b *builder) pairedSource(i int) value {
	if i < 2 {
		return zero
	}
	o := b.Src[i]
	o.Neg = b.NegLo>>i&1 != 0
	return b.read(b.fetched[i], 0, o, asTyped)
}
