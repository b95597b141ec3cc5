package scalar

import (
	"math"
	"testing"
)

// Between each pair of neighbouring 16-bit floats, the midpoint goes to the even
// one, and the smallest step of a float64 off it decides for the nearer.
func TestRoundingToSixteenBits(t *testing.T) {
	for _, half := range []Type{F16, BF16} {
		for bits := uint64(0); !math.IsInf(half.Value(bits), 0); bits++ {
			low, high := half.Value(bits), half.Value(bits+1)
			if math.IsInf(high, 0) {
				high = 2*low - half.Value(bits-1)
			}
			middle := (low + high) / 2
			for _, c := range []struct {
				x    float64
				want uint64
			}{{low, bits}, {math.Nextafter(middle, 0), bits}, {middle, bits + bits%2}, {math.Nextafter(middle, high), bits + 1}} {
				if half.Round(c.x) != c.want || half.Round(-c.x) != c.want|0x8000 {
					t.Fatalf("%s: %v rounds to %#x, want %#x", half.Name, c.x, half.Round(c.x), c.want)
				}
			}
		}
		if !math.IsNaN(half.Value(half.Round(math.NaN()))) || !math.IsInf(half.Value(half.Round(-1e300)), -1) {
			t.Errorf("%s loses a NaN or an overflow", half.Name)
		}
	}
}

func TestEncodeKeepsToTheRange(t *testing.T) {
	for _, c := range []struct {
		t      Type
		number any
		want   string // empty if refused
	}{
		{I8, int64(-128), "-128"}, {I8, int64(-129), ""}, {I8, int64(127), "127"}, {I8, int64(128), ""},
		{U8, 255.0, "255"}, {U8, 256.0, ""}, {U8, int64(-1), ""}, {I32, -1e6, "-1000000"}, {I32, 0.5, ""},
		{I64, int64(math.MinInt64), "-9223372036854775808"}, {I64, int64(math.MaxInt64), "9223372036854775807"},
		{I64, uint64(1 << 63), ""}, {I64, -1e19, ""}, {U64, uint64(math.MaxUint64), "18446744073709551615"},
		{U64, 0x1p64, ""}, {U32, math.NaN(), ""}, {U32, math.Inf(1), ""}, {U32, "1", ""},
		{F16, 65504.0, "65504"}, {F16, 65520.0, ""}, {F32, 0.1, "0.1"}, {F32, math.Inf(-1), "-Inf"}, {F64, int64(3), "3"},
	} {
		got := ""
		if data, err := c.t.Bytes(c.number); err == nil {
			got = c.t.Format(c.t.Get(data, 0))
		}
		if got != c.want {
			t.Errorf("%v as %s: got %q, want %q", c.number, c.t.Name, got, c.want)
		}
	}
}
