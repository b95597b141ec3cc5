package lanes

import "math"

// Conversions between float types, which round to nearest even. A half is the
// low 16 bits of its word, and is written with the others clear.
var (
	F32ToF64 = define("F32ToF64", Map1(func(a float32) float64 { return Quiet(widen(a)) }))
	F64ToF32 = define("F64ToF32", Map1(narrow[float32]))
	// F16ToF32 converts the half of a that starts at bit b.
	F16ToF32 = define("F16ToF32", Map2(fromHalf))
	// ExtendF16 is F16ToF32, except that a signalling NaN stays one.
	ExtendF16 = define("ExtendF16", Map2(func(a, b uint32) uint32 {
		return math.Float32bits(fromHalf(a, b)) &^ (Flag(Half.Class(uint64(a>>b)) == 0) << 22)
	}))
	// FlushF16 turns a denormal half into a zero of the same sign.
	FlushF16 = define("FlushF16", Map1(func(a uint16) uint16 { return a &^ uint16(Flag(a&0x7c00 == 0)*0x3ff) }))
)

// Conversions of 8-bit floats, which are the low byte of a word.
var (
	FP8ToF32 = define("FP8ToF32", Map1(func(a uint32) float32 { return narrow[float32](FP8.Value(uint64(a))) }))
	BF8ToF32 = define("BF8ToF32", Map1(func(a uint32) float32 { return narrow[float32](BF8.Value(uint64(a))) }))
	F32ToFP8 = define("F32ToFP8", Map1(func(a float32) uint32 { return uint32(FP8.Round(widen(a), NearestEven)) }))
	F32ToBF8 = define("F32ToBF8", Map1(func(a float32) uint32 { return uint32(BF8.Round(widen(a), NearestEven)) }))
)

// F32ToF16 holds the conversion from float32 to a half for each [Rounding].
var F32ToF16 = [...]Op{
	NearestEven: define("F32ToF16", toHalf(NearestEven)),
	Up:          define("F32ToF16Up", toHalf(Up)),
	Down:        define("F32ToF16Down", toHalf(Down)),
	TowardZero:  define("F32ToF16TowardZero", toHalf(TowardZero)),
}

func toHalf(r Rounding) Op {
	return Map1(func(a float32) uint16 { return uint16(Half.Round(widen(a), r)) })
}

// FMAForF16 is a×b+c for halves that have been converted to float32. Its result
// is rounded to odd, so that converting it to a half rounds as if only once.
var FMAForF16 = define("FMAForF16", Map3(fmaToOdd))

// PackedFMAF16 is a×b+c on both halves of each word, rounded to nearest even.
var PackedFMAF16 = define("PackedFMAF16", Map3(func(a, b, c uint32) uint32 {
	half := func(at uint32) uint32 {
		sum := fmaToOdd(fromHalf(a, at), fromHalf(b, at), fromHalf(c, at))
		return uint32(Half.Round(widen(sum), NearestEven)) << at
	}
	return half(0) | half(16)
}))

func fromHalf(word, at uint32) float32 { return narrow[float32](Half.Value(uint64(word >> at))) }

func fmaToOdd(a, b, c float32) float32 {
	sum := FMA32(a, b, c)
	return toOdd(sum, sumError(float32(a*b), c, sum))
}
