// Package insts decodes AMD GPU machine code and prints it as llvm-objdump
// does. It knows encodings and operand shapes, and nothing of what an
// instruction means.
//
// A decoded [Inst] is normalised: operands that an encoding leaves implicit
// (vcc, the constant of v_fmaak_f32) are spelled out, and constants are expanded
// for their operand's type, so one meaning serves every encoding of an opcode.
package insts

// Format is an instruction encoding.
type Format uint8

// The formats. DPP and SDWA extend VOP1, VOP2 and VOPC; see [Inst.Extension].
const (
	SOP1 Format = iota
	SOP2
	SOPC
	SOPK
	SOPP
	SMEM
	VOP1
	VOP2
	VOPC
	// VOP3 is the 64-bit vector encoding, also of VOP1, VOP2 and VOPC opcodes.
	VOP3
	// VOP3P is packed and mixed-precision arithmetic, and v_accvgpr_read/write.
	VOP3P
	// MFMA is the matrix variant of VOP3P, dense (v_mfma) and sparse (v_smfmac).
	MFMA
	DS
	Flat
	Global
	Scratch
	MUBUF
	MTBUF
	numFormats
)

// Inst is one decoded instruction. Fields that it does not have are zero.
type Inst struct {
	// Name is the mnemonic with no _e32, _e64, _dpp or _sdwa suffix.
	Name   string
	Target Target
	Format Format
	// Opcode is the value of the format's opcode field.
	Opcode uint16
	// Size is the encoded length in bytes.
	Size uint8

	// Dst is the result, or what a load or a returning atomic brings back. It is
	// a scalar register for scalar instructions, v_readlane_b32 and
	// v_readfirstlane_b32, and absent for compares. Instructions that also read
	// it (v_fmac_f32, s_addk_i32, v_writelane_b32) do not repeat it in Src.
	Dst Operand
	// SDst is the lane mask that a vector instruction writes: a compare result,
	// a carry-out, or the flag of v_div_scale. An implicit vcc is spelled out.
	SDst Operand
	// Src holds the sources of an ALU instruction in assembly order. A carry-in
	// or the selector of v_cndmask_b32 is Src[2], also when it is an implicit
	// vcc; the vcc that v_div_fmas reads is not listed. The register that
	// s_cmpk, s_setreg_b32 and s_cbranch_i_fork read, and the literal of
	// s_setreg_imm32_b32, are Src[0].
	Src [3]Operand
	// Imm is the 16-bit immediate of SOPK and SOPP, not extended, and the mode
	// of s_set_gpr_idx_on.
	Imm uint16

	Modifiers
	// Extension says which of DPP and SDWA, if any, applies.
	Extension Extension
	DPP       DPP
	SDWA      SDWA
	Matrix    Matrix
	Mem       Memory
}

// Kind says where an operand lives.
type Kind uint8

// The kinds.
const (
	// None marks an absent operand, or one written "off".
	None Kind = iota
	// SGPR is any scalar register, numbered as encoded: s0 to s101, then
	// [FlatScratch] to [Exec].
	SGPR
	VGPR
	// AGPR is an accumulation register, a0 to a255.
	AGPR
	// Inline and Literal are constants, whose value is Operand.Bits.
	Inline
	Literal
	// Special is a read-only source, [SharedBase] to [LDSDirect].
	Special
)

// Numbers of the named scalar registers (the low half, for pairs) and of the
// special sources.
const (
	FlatScratch = 102
	XnackMask   = 104
	VCC         = 106
	TTMP0       = 108
	M0          = 124
	// Null reads as zero and drops what is written to it.
	Null = 125
	Exec = 126

	SharedBase        = 235
	SharedLimit       = 236
	PrivateBase       = 237
	PrivateLimit      = 238
	PopsExitingWaveID = 239
	VCCZ              = 251
	ExecZ             = 252
	SCC               = 253
	LDSDirect         = 254
)

// Type is how an operand's bits are read, as far as the encoding cares: it
// decides what a constant expands to. Signedness is a matter of meaning.
type Type uint8

// The types.
const (
	// B32 is 32 bits of integer, or any number of registers of plain data.
	B32 Type = iota
	B16
	B64
	F16
	F32
	F64
	// PackedB16 and PackedF16 are two halves of one register.
	PackedB16
	PackedF16
	// PackedB32 and PackedF32 are two registers.
	PackedB32
	PackedF32
)

// Operand is a register range or a constant.
type Operand struct {
	Kind Kind
	Type Type
	// Dwords is the width in 32-bit registers.
	Dwords uint8
	// Neg and Abs are float modifiers; Abs applies first. In VOP3P they are set
	// only for v_fma_mix; the others use Modifiers.NegLo and NegHi.
	Neg, Abs bool
	// Sext sign-extends the part that SDWA selects.
	Sext bool
	// Reg is the first register's number within its kind. For an inline
	// constant it is the encoding.
	Reg uint16
	// Bits is what a register (pair) would hold in place of a constant. Inline
	// integers are sign-extended to 32 bits, or 64 for B64 and F64. Inline floats
	// are halves, zero-extended, for F16 and PackedF16; doubles for B64 and F64;
	// and otherwise singles. A literal is the high word of an F64, is sign-extended
	// where the mnemonic reads an i64, and is otherwise zero-extended. A constant
	// matrix operand gives its value to every element.
	Bits uint64
}

// IsConstant reports whether the operand's value is Bits.
func (o Operand) IsConstant() bool { return o.Kind == Inline || o.Kind == Literal }

// Modifiers are the options of VOP3, VOP3P and SDWA. In the masks, bit i
// belongs to Src[i].
type Modifiers struct {
	Clamp bool
	// OMod scales a float result: 1 doubles it, 2 quadruples it, 3 halves it.
	OMod uint8
	// OpSel picks the high half of a source; in VOP3, bit 3 picks that of Dst.
	// In VOP3P, OpSel feeds the low result and OpSelHi the high one; in
	// v_fma_mix, OpSelHi marks the sources that are halves. Both are zero where
	// an opcode has no choice of halves, as in v_dot4_i32_i8.
	OpSel, OpSelHi uint8
	// NegLo and NegHi negate the inputs of the low and the high result.
	NegLo, NegHi uint8
}

// Extension is a second word that a 32-bit vector instruction may carry.
type Extension uint8

// The extensions.
const (
	NoExtension Extension = iota
	WithDPP
	WithSDWA
)

// DPP makes Src[0] come from another lane.
type DPP struct {
	// Control is the dpp_ctrl field: a quad permutation below 0x100, or one of
	// the DPP constants.
	Control           uint16
	RowMask, BankMask uint8
	// BoundCtrl makes a missing source lane read zero, not disable the write.
	BoundCtrl bool
}

// Values of DPP.Control. The row shifts and rotation add a count of 1 to 15,
// and DPPRowNewBcast a lane of 0 to 15.
const (
	DPPRowShl        = 0x100
	DPPRowShr        = 0x110
	DPPRowRor        = 0x120
	DPPWaveShl       = 0x130
	DPPWaveRol       = 0x134
	DPPWaveShr       = 0x138
	DPPWaveRor       = 0x13c
	DPPRowMirror     = 0x140
	DPPRowHalfMirror = 0x141
	DPPRowBcast15    = 0x142
	DPPRowBcast31    = 0x143
	DPPRowNewBcast   = 0x150
)

// Select is the part of a register that SDWA reads or writes.
type Select uint8

// The parts.
const (
	Byte0 Select = iota
	Byte1
	Byte2
	Byte3
	Word0
	Word1
	Dword
)

// Unused says what SDWA does with the rest of the destination.
type Unused uint8

// The choices.
const (
	UnusedPad Unused = iota
	UnusedSext
	UnusedPreserve
)

// SDWA makes an instruction work on parts of registers. Parts that the
// instruction lacks are [Dword].
type SDWA struct {
	DstSel    Select
	DstUnused Unused
	SrcSel    [2]Select
}

// Matrix holds the broadcast controls of a matrix instruction. In the f64
// instructions of gfx942, bit i of BLGP negates Src[i] instead.
type Matrix struct {
	CBSZ, ABID, BLGP uint8
}

// Memory holds the operands of SMEM, DS, flat, global, scratch and buffer
// instructions. What they return goes to Inst.Dst; an atomic that returns
// nothing, and a load into LDS, have no Dst.
type Memory struct {
	// Addr is the vector address: 64 bits, or 32 in DS, in scratch and beside a
	// scalar Base. In a buffer access it is the index, the offset, or both.
	Addr Operand
	// Data is what a store or an atomic sends; Data1 is the second of DS.
	Data, Data1 Operand
	// Base is scalar: SMEM's sbase, global and scratch saddr, or a buffer's
	// four-register descriptor.
	Base Operand
	// SOffset is the scalar offset of SMEM and buffer instructions.
	SOffset Operand
	// Offset is the immediate byte offset, sign-extended where it is signed, or
	// the pattern of ds_swizzle_b32. In the two-address DS instructions Offset
	// and Offset1 are offset0 and offset1, not yet scaled.
	Offset, Offset1 int32
	// HasOffset says that an SMEM instruction encodes an Offset, if only zero.
	HasOffset bool
	// SC0, SC1 and NT are the cache controls, which SMEM and older targets call
	// glc, scc and slc. On an atomic, SC0 asks for the old value.
	SC0, SC1, NT bool
	IdxEn, OffEn bool
	// LDS sends a load's data to LDS.
	LDS bool
	GDS bool
	// TFE adds a status register to a buffer access, for textures that are partly resident.
	TFE bool
	// DataFormat and NumFormat are the element format of MTBUF.
	DataFormat, NumFormat uint8
}
