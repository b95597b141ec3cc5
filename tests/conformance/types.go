package conformance

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// valueType is a type of common.h: a number, or a vector of count numbers.
type valueType struct {
	class       byte // 'u', 'i' or 'f'
	bits, count int
}

var (
	u32      = valueType{'u', 32, 1}
	integers = []valueType{{'u', 8, 1}, {'i', 8, 1}, {'u', 16, 1}, {'i', 16, 1}, u32, {'i', 32, 1}, {'u', 64, 1}, {'i', 64, 1}}
	floats   = []valueType{{'f', 16, 1}, {'f', 32, 1}, {'f', 64, 1}}
	scalars  = slices.Concat(integers, floats)
	vectors  = []valueType{
		{'u', 8, 4}, {'i', 8, 4}, {'u', 16, 2}, {'i', 16, 2}, {'i', 16, 4}, {'u', 32, 2}, {'i', 32, 4},
		{'f', 16, 2}, {'f', 16, 4}, {'f', 32, 2}, {'f', 32, 4}, {'f', 64, 2},
	}
)

func (t valueType) String() string {
	if t.count > 1 {
		return fmt.Sprintf("%c%dx%d", t.class, t.bits, t.count)
	}
	return fmt.Sprintf("%c%d", t.class, t.bits)
}

func (t valueType) element() valueType { return valueType{t.class, t.bits, 1} }

// rowBytes is the size of the input of one type.
const rowBytes = 4096

// Input returns the data that kernels read: a row each of 8, 16, 32 and 64-bit
// integers, halves, floats and doubles, rich in corner cases.
func (d Dialect) Input(seed uint64) []byte {
	r := rand.New(rand.NewPCG(seed, math.MaxUint64))
	var data []byte
	for _, t := range []valueType{{'u', 8, 1}, {'u', 16, 1}, u32, {'u', 64, 1}, floats[0], floats[1], floats[2]} {
		for range rowBytes * 8 / t.bits {
			x := randomBits(r, t)
			if d.NoLeastShort && t == (valueType{'u', 16, 1}) && x == 0x8000 {
				x++
			}
			data = append(data, binary.LittleEndian.AppendUint64(nil, x)[:t.bits/8]...)
		}
	}
	return data
}

// randomBits returns the encoding of a number. It is never a signalling NaN,
// which min and max treat differently from one processor to the next.
func randomBits(r *rand.Rand, t valueType) uint64 {
	if t.class != 'f' {
		return randomInteger(r, t.bits)
	}
	exponentBits := map[int]int{16: 5, 32: 8, 64: 11}[t.bits]
	fractionBits, top := t.bits-1-exponentBits, uint64(1)<<exponentBits-1
	exponent, fraction := top/2-3+r.Uint64N(10), r.Uint64N(1<<fractionBits)
	switch r.IntN(8) {
	case 0:
		exponent = r.Uint64N(top)
	case 1:
		exponent, fraction = pick(r, []uint64{0, 0, 1, top / 2, top - 1, top}), randomInteger(r, fractionBits)
	case 2: // few digits, so that sums tie and roundings to integers do
		fraction &^= 1<<r.IntN(fractionBits+1) - 1
	case 3: // within reach of the integers
		exponent = min(top/2+r.Uint64N(66), top-1)
	}
	if exponent == top {
		fraction = r.Uint64N(2) << (fractionBits - 1)
	}
	return r.Uint64N(2)<<(t.bits-1) | exponent<<fractionBits | fraction
}

func randomInteger(r *rand.Rand, bits int) uint64 {
	x := r.Uint64()
	switch r.IntN(8) {
	case 0:
		x = r.Uint64N(5) - 2
	case 1:
		x = r.Uint64N(90) - 20
	case 2:
		x = 1<<r.IntN(bits) - r.Uint64N(2)
	case 3:
		x = uint64(int64(x) >> (63 - r.IntN(bits)))
	case 4:
		x = 1<<(bits-1) + r.Uint64N(3) - 1
	}
	return x << (64 - bits) >> (64 - bits)
}
