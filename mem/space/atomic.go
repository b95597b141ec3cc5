package space

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// AtomicOp is a read-modify-write of a 4- or 8-byte cell, in device memory or a
// scratchpad. It makes the new value from the old one, data and extra.
type AtomicOp uint8

// The operations. Float additions round to nearest even.
const (
	Swap AtomicOp = iota
	// CompareSwap stores data if the old value equals extra.
	CompareSwap
	Add
	Sub
	// ReverseSub stores data minus the old value.
	ReverseSub
	MinSigned
	MinUnsigned
	MaxSigned
	MaxUnsigned
	And
	Or
	Xor
	// MaskOr clears the bits of data and sets those of extra.
	MaskOr
	// Inc and Dec count around the ring from 0 to data.
	Inc
	Dec
	// Wrap subtracts data or, if that would borrow, adds extra.
	Wrap
	AddFloat
	// AddFlushed is AddFloat of singles with denormals flushed to zero.
	AddFlushed
	// MinFloat and MaxFloat prefer a number to a NaN, and order -0 below +0.
	MinFloat
	MaxFloat
	// CompareSwapFloat is CompareSwap with the equality of floats.
	CompareSwapFloat
	// AddHalves and AddBFloats add two pairs of 16-bit floats.
	AddHalves
	AddBFloats
)

// Update applies the operation to a cell of 4 or 8 bytes, and returns its
// values before and after. The operands must be no wider than the cell.
func (op AtomicOp) Update(cell []byte, data, extra uint64) (old, updated uint64) {
	if len(cell) == 8 {
		old = binary.LittleEndian.Uint64(cell)
		updated = op.apply(old, data, extra, double)
		binary.LittleEndian.PutUint64(cell, updated)
		return old, updated
	}
	old = uint64(binary.LittleEndian.Uint32(cell))
	word := uint32(old + data)
	if op != Add { // counters are most of all atomics
		word = uint32(op.apply(old, data, extra, single))
	}
	binary.LittleEndian.PutUint32(cell, word)
	return old, uint64(word)
}

func (op AtomicOp) apply(old, data, extra uint64, f *format) uint64 {
	switch op {
	case Swap:
		return data
	case CompareSwap:
		return choose(old == extra, data, old)
	case Add:
		return old + data
	case Sub:
		return old - data
	case ReverseSub:
		return data - old
	case MinSigned:
		return min(old^f.sign, data^f.sign) ^ f.sign
	case MinUnsigned:
		return min(old, data)
	case MaxSigned:
		return max(old^f.sign, data^f.sign) ^ f.sign
	case MaxUnsigned:
		return max(old, data)
	case And:
		return old & data
	case Or:
		return old | data
	case Xor:
		return old ^ data
	case MaskOr:
		return old&^data | extra
	case Inc:
		return choose(old >= data, 0, old+1)
	case Dec:
		return choose(old == 0 || old > data, data, old-1)
	case Wrap:
		return choose(old >= data, old-data, old+extra)
	case AddFloat:
		return f.add(old, data)
	case AddFlushed:
		return f.flush(f.add(f.flush(old), f.flush(data)))
	case MinFloat:
		return choose(!f.isNaN(data) && (f.isNaN(old) || f.rank(data) < f.rank(old)), data, old)
	case MaxFloat:
		return choose(!f.isNaN(data) && (f.isNaN(old) || f.rank(data) > f.rank(old)), data, old)
	case CompareSwapFloat:
		return choose(old == extra && !f.isNaN(old) || (old|extra)&^f.sign == 0, data, old)
	case AddHalves:
		return half.addPairs(old, data)
	case AddBFloats:
		return bfloat.addPairs(old, data)
	}
	panic("space: unknown atomic operation")
}

func choose(condition bool, yes, no uint64) uint64 {
	if condition {
		return yes
	}
	return no
}

// format is a binary floating-point format. Values are held as their bits.
type format struct {
	// quiet is the top bit of the fraction.
	sign, infinity, quiet uint64
	sum                   func(a, b uint64) uint64
}

// A single has more than twice the digits of either 16-bit format, so rounding
// a sum to a single first does not change where it ends up.
var (
	double = &format{1 << 63, 0x7ff << 52, 1 << 51, func(a, b uint64) uint64 {
		return math.Float64bits(math.Float64frombits(a) + math.Float64frombits(b))
	}}
	single = &format{1 << 31, 0xff << 23, 1 << 22, sumSingles}
	half   = &format{1 << 15, 0x1f << 10, 1 << 9, func(a, b uint64) uint64 {
		return uint64(float16.Fromfloat32(float16.Float16(a).Float32() + float16.Float16(b).Float32()))
	}}
	bfloat = &format{1 << 15, 0xff << 7, 1 << 6, func(a, b uint64) uint64 {
		sum := sumSingles(a<<16, b<<16)
		return (sum + 0x7fff + sum>>16&1) >> 16
	}}
)

func sumSingles(a, b uint64) uint64 {
	return uint64(math.Float32bits(math.Float32frombits(uint32(a)) + math.Float32frombits(uint32(b))))
}

func (f *format) isNaN(x uint64) bool { return x&^f.sign > f.infinity }

// add spells out its NaNs, since hosts differ in which they produce.
func (f *format) add(a, b uint64) uint64 {
	switch {
	case f.isNaN(a):
		return a | f.quiet
	case f.isNaN(b):
		return b | f.quiet
	case a^b == f.sign && a&^f.sign == f.infinity:
		return f.sign | f.infinity | f.quiet
	}
	return f.sum(a, b)
}

func (f *format) addPairs(a, b uint64) uint64 {
	return f.add(a&0xffff, b&0xffff) | f.add(a>>16, b>>16)<<16
}

func (f *format) flush(x uint64) uint64 { return choose(x&f.infinity == 0, x&f.sign, x) }

// rank orders numbers as integers.
func (f *format) rank(x uint64) int64 {
	if x&f.sign != 0 {
		return ^int64(x &^ f.sign)
	}
	return int64(x)
}
