package space

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"
)

func update(op AtomicOp, size int, old, data, extra uint64) uint64 {
	cell := binary.LittleEndian.AppendUint64(nil, old)
	op.Update(cell[:size], data, extra)
	return binary.LittleEndian.Uint64(cell)
}

func TestAtomicCorners(t *testing.T) {
	const minusOne, one, nan, negativeZero, infinity = 0xffffffff, 0x3f800000, 0x7fc00000, 0x80000000, 0x7f800000
	f64 := math.Float64bits
	for _, c := range []struct {
		op                     AtomicOp
		size                   int
		old, data, extra, want uint64
	}{
		{Swap, 4, 1, 2, 0, 2},
		{CompareSwap, 4, 1, 2, 1, 2},
		{CompareSwap, 8, 1 << 32, 2, 0, 1 << 32},
		{Add, 4, minusOne, 2, 0, 1},
		{Add, 8, minusOne, 2, 0, 1<<32 + 1},
		{Sub, 4, 1, 2, 0, minusOne},
		{ReverseSub, 4, 1, 3, 0, 2},
		{MinSigned, 4, 1, minusOne, 0, minusOne},
		{MinSigned, 8, 1, minusOne, 0, 1},
		{MaxSigned, 8, math.MaxUint64, 1, 0, 1},
		{MinUnsigned, 4, 1, minusOne, 0, 1},
		{MaxUnsigned, 4, 1, minusOne, 0, minusOne},
		{And, 4, 6, 3, 0, 2},
		{Or, 4, 6, 3, 0, 7},
		{Xor, 4, 6, 3, 0, 5},
		{MaskOr, 4, 0xff, 0x0f, 0x101, 0x1f1},
		{Inc, 4, 4, 5, 0, 5},
		{Inc, 4, 5, 5, 0, 0},
		{Dec, 4, 5, 5, 0, 4},
		{Dec, 4, 0, 5, 0, 5},
		{Dec, 4, 6, 5, 0, 5},
		{Wrap, 4, 5, 5, 9, 0},
		{Wrap, 4, 4, 5, 9, 13},
		{AddFloat, 4, one, one, 0, 0x40000000},
		{AddFloat, 4, 1, 2, 0, 3},
		{AddFloat, 4, one, infinity + 1, 0, nan + 1},
		{AddFloat, 4, infinity, infinity | negativeZero, 0, nan | negativeZero},
		{AddFloat, 8, f64(0.5), f64(0.25), 0, f64(0.75)},
		{AddFlushed, 4, 1, 2, 0, 0},
		{AddFlushed, 4, 0x80800001, 0x00800000, 0, negativeZero},
		{MinFloat, 4, 0, negativeZero, 0, negativeZero},
		{MinFloat, 4, nan, one, 0, one},
		{MinFloat, 8, f64(-1), f64(-2), 0, f64(-2)},
		{MaxFloat, 4, one, nan, 0, one},
		{MaxFloat, 8, f64(-2), f64(-1), 0, f64(-1)},
		{CompareSwapFloat, 4, 0, one, negativeZero, one},
		{CompareSwapFloat, 4, nan, one, nan, nan},
		{AddHalves, 4, 0x7bff_3c00, 0x7bff_3c00, 0, 0x7c00_4000},
		{AddBFloats, 4, 0x7f7f_3f80, 0x7f7f_3f80, 0, 0x7f80_4000},
	} {
		if got := update(c.op, c.size, c.old, c.data, c.extra); got != c.want {
			t.Errorf("%+x: got %#x", c, got)
		}
	}
}

// TestNarrowSumsRoundOnce compares with sums that math/big rounds.
func TestNarrowSumsRoundOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for _, c := range []struct {
		op        AtomicOp
		precision uint
		value     func(bits uint64) float64
	}{
		{AddHalves, 11, func(bits uint64) float64 { return float64(float16.Float16(bits).Float32()) }},
		{AddBFloats, 8, func(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits << 16))) }},
	} {
		for range 20000 {
			// Clearing the top bit of the exponents rules out overflow and NaNs.
			a := random.Uint64() & 0xbfff
			b := a ^ random.Uint64()&(0x8000|0x3fff>>random.IntN(6))
			want, _ := new(big.Float).SetPrec(c.precision).Add(big.NewFloat(c.value(a)), big.NewFloat(c.value(b))).Float64()
			if got := update(c.op, 4, a<<16|b, b<<16|a, 0); got>>16 != got&0xffff || c.value(got>>16) != want {
				t.Fatalf("operation %d: %#x + %#x = %#x, want %g", c.op, a, b, got, want)
			}
		}
	}
}
