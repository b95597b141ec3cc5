package insts

import "slices"

// Modifiers are the suffixes of a mnemonic, each spelled as in assembly. A
// default that the text leaves out, such as RN or S32, is filled in.
type Modifiers struct {
	// Function picks the operation where an opcode has several, as in MUFU or ATOM.
	Function Function
	// DstType and SrcType are the types of a conversion or a matrix product. Other
	// instructions have only SrcType, which is also the type of a memory access.
	// SrcBType is that of the second factor in an integer product.
	DstType, SrcType, SrcBType Type
	Round                      Round
	Compare                    Compare
	// Combine joins a comparison with a predicate source: And, Or or Xor.
	Combine Function
	Order   Order
	Evict   Evict
	// Shape is the size of a matrix product. In LDSM, STSM and MOVM it is that of
	// one matrix, and the registers' width gives their number.
	Shape Shape

	suffixes [8]string // What the text shows, in its order.
}

// Has reports whether the instruction has a flag.
func (m *Modifiers) Has(f Flag) bool { return slices.Contains(m.suffixes[:], string(f)) }

// Flag is a modifier that is present or absent.
type Flag string

// The flags of arithmetic.
const (
	FTZ        Flag = "FTZ" // Subnormal values become zero.
	FMZ        Flag = "FMZ" // As FTZ, and zero times anything is zero.
	Sat        Flag = "SAT"
	SatFinite  Flag = "SATFINITE"
	ReLU       Flag = "RELU"
	KeepNaN    Flag = "NAN"
	XorSign    Flag = "XORSIGN"
	NTZ        Flag = "NTZ" // A NaN converts to zero.
	BoolFloat  Flag = "BF"  // True is 1.0, not all ones.
	OnTensor   Flag = "MMA" // HFMA2 runs in the tensor pipe.
	Sparse     Flag = "SP"  // Half of the first matrix is zeros, and is not stored.
	BothHalves Flag = "H_AND"
	Carry      Flag = "X"
	Extended   Flag = "EX" // The upper half of a 64-bit comparison.
	Wide       Flag = "WIDE"
	Hi         Flag = "HI"
	Lo         Flag = "LO"
	SX32       Flag = "SX32" // LEA sign-extends its first source.
	Wrap       Flag = "W"
	AsShift    Flag = "SH" // FLO counts from the top.
	Accumulate Flag = "ACC"
	PAnd       Flag = "PAND"
	PlusOne    Flag = "PO"
	Reversed   Flag = "BREV" // BFE reverses its source first.
	// These scale the product of FMUL.
	Div8   Flag = "D8"
	Div4   Flag = "D4"
	Div2   Flag = "D2"
	Times2 Flag = "M2"
	Times4 Flag = "M4"
	Times8 Flag = "M8"
)

// The flags of memory and control instructions.
const (
	Address64     Flag = "E"
	Prefetch64    Flag = "LTC64B"
	Prefetch128   Flag = "LTC128B"
	Prefetch256   Flag = "LTC256B"
	Bypass        Flag = "BYPASS" // LDGSTS leaves nothing in L1.
	ZeroFill      Flag = "ZFILL"
	Spin          Flag = "SPIN"
	DeferBlocking Flag = "DEFER_BLOCKING"
	Absolute      Flag = "ABS"
	NoIncrement   Flag = "NOINC"
	NoDecrement   Flag = "NODEC"
	Clear         Flag = "CLEAR"
	WholeQuads    Flag = "PQUAD"
	Exclusive     Flag = "EXCLUSIVE"
	Collective    Flag = "COLLECTIVE"
	OptOut        Flag = "OPTOUT" // Threads leave a barrier for good.
	ThreadMask    Flag = "TMASK"  // SYNCS also returns which threads arrived.
	// Join ends a side of a divergent branch on Kepler, after any instruction.
	Join Flag = "S"
)

// Function is an operation within an opcode. The tables spell those that only
// one opcode has, such as "RCP" or "BFLY".
type Function string

// The functions that several opcodes share.
const (
	And Function = "AND"
	Or  Function = "OR"
	Xor Function = "XOR"
	Add Function = "ADD"
	Min Function = "MIN"
	Max Function = "MAX"
	All Function = "ALL"
	Any Function = "ANY"
)

// Round is a rounding mode. Rounding to a whole number prints as FLOOR, CEIL or TRUNC.
type Round string

// To nearest even, toward minus infinity, toward plus infinity, toward zero.
const (
	RN    Round = "RN"
	RM    Round = "RM"
	RP    Round = "RP"
	RZero Round = "RZ"
)

// Compare is a comparison. With a U, it also holds if either value is a NaN.
type Compare string

// The comparisons.
const (
	LT     Compare = "LT"
	EQ     Compare = "EQ"
	LE     Compare = "LE"
	GT     Compare = "GT"
	NE     Compare = "NE"
	GE     Compare = "GE"
	LTU    Compare = "LTU"
	EQU    Compare = "EQU"
	LEU    Compare = "LEU"
	GTU    Compare = "GTU"
	NEU    Compare = "NEU"
	GEU    Compare = "GEU"
	Never  Compare = "F"
	Always Compare = "T"
	Num    Compare = "NUM"
	NaN    Compare = "NAN"
	// Minimum and Maximum make DSETP say which source to pick.
	Minimum Compare = "MIN"
	Maximum Compare = "MAX"
)

// Order says among which threads a memory access or a fence is coherent.
type Order string

// The orders of accesses, and then the scopes of fences.
const (
	Weak      Order = "WEAK"
	ReadOnly  Order = "CONSTANT"
	MMIO      Order = "MMIO.SYS"
	StrongSM  Order = "STRONG.SM"
	StrongGPU Order = "STRONG.GPU"
	StrongSys Order = "STRONG.SYS"
	CTA       Order = "CTA"
	SM        Order = "SM"
	GPU       Order = "GPU"
	Sys       Order = "SYS"
	VC        Order = "VC"
)

// Evict is the priority of a line in the cache.
type Evict string

// The priorities.
const (
	EvictFirst     Evict = "EF"
	EvictNormal    Evict = "EN"
	EvictLast      Evict = "EL"
	LastUse        Evict = "LU"
	EvictUnchanged Evict = "EU"
	NoAllocate     Evict = "NA"
)

// Shape is the size of a product of an M by K and a K by N matrix.
type Shape struct{ M, N, K uint16 }

// Type is the format of a value.
type Type string

// The types. Those with a B are plain bits.
const (
	B1     Type = "B1"
	B16    Type = "16"
	B32    Type = "32"
	B64    Type = "64"
	B128   Type = "128"
	U2     Type = "U2"
	U4     Type = "U4"
	U8     Type = "U8"
	U16    Type = "U16"
	U32    Type = "U32"
	U64    Type = "U64"
	S2     Type = "S2"
	S4     Type = "S4"
	S8     Type = "S8"
	S16    Type = "S16"
	S32    Type = "S32"
	S64    Type = "S64"
	E4M3   Type = "E4M3"
	E5M2   Type = "E5M2"
	F16    Type = "F16"
	BF16   Type = "BF16"
	TF32   Type = "TF32"
	F32    Type = "F32"
	F64    Type = "F64"
	B16x2  Type = "16x2"
	U16x2  Type = "U16x2"
	S16x2  Type = "S16x2"
	F16x2  Type = "F16x2"
	BF16x2 Type = "BF16x2"
	F32x2  Type = "F32x2"
	F32x4  Type = "F32x4"
)

// Bits returns the width of a value.
func (t Type) Bits() int {
	switch t {
	case B1:
		return 1
	case U2, S2:
		return 2
	case U4, S4:
		return 4
	case U8, S8, E4M3, E5M2:
		return 8
	case B16, U16, S16, F16, BF16:
		return 16
	case B64, U64, S64, F64, F32x2:
		return 64
	case B128, F32x4:
		return 128
	}
	return 32
}

func (t Type) words() uint8 { return uint8(t.Bits()+31) / 32 }
