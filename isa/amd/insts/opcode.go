package insts

// opcode is one row of an opcode table. Its index is its number.
type opcode struct {
	name   string
	args   args
	traits trait
}

// args are the shapes of a result and up to three sources.
type args [4]arg

// arg is the shape of an operand.
type arg uint8

const (
	no arg = iota
	b16
	b32
	b64
	i64 // b64, but a literal is sign-extended
	h16 // an integer, but constants are those of f16
	m32 // b32, but takes the float modifiers
	f16
	f32
	f64
	pb16
	pf16
	pb32
	pf32
	x2 // that many registers of 32-bit elements
	x3
	x4
	x8
	x16
	x32
	f64x4
)

var shapes = [...]struct {
	typ    Type
	dwords uint8
	float  bool // takes neg and abs
}{
	b16: {B16, 1, false}, b32: {B32, 1, false}, b64: {B64, 2, false}, i64: {B64, 2, false},
	h16: {F16, 1, false}, m32: {B32, 1, true}, f16: {F16, 1, true}, f32: {F32, 1, true}, f64: {F64, 2, true},
	pb16: {PackedB16, 1, false}, pf16: {PackedF16, 1, true},
	pb32: {PackedB32, 2, false}, pf32: {PackedF32, 2, true},
	x2: {B32, 2, false}, x3: {B32, 3, false}, x4: {B32, 4, false},
	x8: {B32, 8, false}, x16: {B32, 16, false}, x32: {B32, 32, false},
	f64x4: {F64, 8, false},
}

func (a arg) isFloat() bool { return shapes[a].float }

// trait is a way in which an opcode departs from the plain form of its format.
type trait uint32

const (
	// The modifiers that a vector opcode accepts.
	clamp trait = 1 << iota
	omod
	opSel
	// byteSel reads op_sel bits 2 and 3 as a byte of the destination.
	byteSel
	// mixed reads op_sel_hi as the precision of each source, and neg_hi as abs.
	mixed

	// maskIn and maskOut read and write a lane mask, which is vcc in VOP2.
	maskIn
	maskOut
	// bare has no VOP3, DPP or SDWA form.
	bare
	noSDWA
	// wholeDst has no SDWA destination select.
	wholeDst
	// literalFactor and trailingLiteral always carry a literal: as the second
	// source, and as the last.
	literalFactor
	trailingLiteral
	// registerSource allows no constant as a source.
	registerSource
	// readsLane and writesLane move one lane to or from a scalar register.
	readsLane
	writesLane
	accDst
	accSource
	// sparse accumulates in place; its third source holds indices.
	sparse

	// How the immediate of a scalar opcode is written.
	immNumber
	immOptional
	immHex
	immBranch
	immHwreg
	immWaitcnt
	immMessage
	immIndexMode

	// atomic returns its result only if sc0 is set.
	atomic
	// toLDS loads into LDS: always if it has no result, and otherwise on request.
	toLDS
	fromLDS
	twoOffsets
	swizzle
	onlyGDS
)

const anyImm = immNumber | immOptional | immHex | immBranch | immHwreg | immWaitcnt | immMessage | immIndexMode

// is reports whether the opcode has any of the traits.
func (o *opcode) is(traits trait) bool { return o.traits&traits != 0 }

// sources counts the opcode's sources.
func (o *opcode) sources() int {
	n := 0
	for n < 3 && o.args[n+1] != no {
		n++
	}
	return n
}

// Where the opcodes of the short vector formats lie among those of VOP3.
const (
	vop2InVOP3 = 256
	vop1InVOP3 = 320
	vop3Only   = 448
)

// home returns the format whose table holds an opcode, and its number there.
func home(format Format, number uint16) (Format, uint16) {
	switch {
	case format != VOP3 || number >= vop3Only:
		return format, number
	case number >= vop1InVOP3:
		return VOP1, number - vop1InVOP3
	case number >= vop2InVOP3:
		return VOP2, number - vop2InVOP3
	}
	return VOPC, number
}
