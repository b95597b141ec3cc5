package space

import (
	"iter"
	"math/bits"
)

// Addr is a device address. Virtual and physical addresses are equal.
type Addr uint64

// Lanes is the widest wave of any modelled GPU.
const Lanes = 64

// Shape is the pattern of an access's addresses. The regular shapes let data
// movement and coalescing skip the work per lane.
type Shape uint8

// The shapes of an access.
const (
	// Scattered promises nothing.
	Scattered Shape = iota
	// Contiguous means that the active lanes are adjacent, and that each one's
	// bytes follow those of the lane before.
	Contiguous
	// Uniform means that all active lanes have one address.
	Uniform
)

// Access is the addresses of one memory instruction of one wave.
type Access struct {
	// Addr holds each lane's first byte. It is valid for active lanes only, and
	// only if Shape is Scattered; otherwise Low and High say everything.
	Addr [Lanes]Addr
	// Mask has a bit for each active lane.
	Mask uint64
	// Low is the lowest byte touched, and High is one past the highest.
	Low, High Addr
	// Bytes is the size of each lane's access.
	Bytes uint32
	Shape Shape
}

// SetContiguous describes adjacent active lanes whose bytes follow on from low.
func (a *Access) SetContiguous(low Addr, mask uint64, bytes uint32) {
	a.Shape, a.Mask, a.Bytes = Contiguous, mask, bytes
	a.Low, a.High = low, low+Addr(bits.OnesCount64(mask))*Addr(bytes)
}

// SetUniform describes active lanes that all access addr.
func (a *Access) SetUniform(addr Addr, mask uint64, bytes uint32) {
	a.Shape, a.Mask, a.Bytes = Uniform, mask, bytes
	a.Low, a.High = addr, addr+Addr(bytes)
}

// Classify describes the addresses that Addr holds for the lanes of mask, which
// must not be zero.
func (a *Access) Classify(mask uint64, bytes uint32) {
	first := a.Addr[First(mask)]
	low, high, next, stray := first, first, first, Addr(0)
	for lane := range Active(mask) {
		addr := a.Addr[lane]
		low, high = min(low, addr), max(high, addr)
		stray |= addr ^ next
		next += Addr(bytes)
	}
	switch {
	case stray == 0 && Adjacent(mask):
		a.SetContiguous(first, mask, bytes)
	case low == high:
		a.SetUniform(first, mask, bytes)
	default:
		a.Shape, a.Mask, a.Bytes = Scattered, mask, bytes
		a.Low, a.High = low, high+Addr(bytes)
	}
}

// Lane returns the first byte of an active lane, whatever the shape.
func (a *Access) Lane(lane int) Addr {
	switch a.Shape {
	case Contiguous:
		return a.Low + Addr(lane-First(a.Mask))*Addr(a.Bytes)
	case Uniform:
		return a.Low
	}
	return a.Addr[lane]
}

// Adjacent reports whether the lanes of a mask form one unbroken run.
func Adjacent(mask uint64) bool { return (mask+mask&-mask)&mask == 0 }

// Active yields the lanes of a mask in order. It counts through each run of
// them, since finding the next set bit is slow on some hosts.
func Active(mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for m := mask; m != 0; {
			beyond := m + m&-m // the carry stops just past the lowest run
			for lane, end := First(m), bits.TrailingZeros64(beyond); lane < end; lane++ {
				if !yield(lane & (Lanes - 1)) {
					return
				}
			}
			m &= beyond
		}
	}
}

// First returns the lowest lane of a mask that is not zero.
func First(mask uint64) int { return bits.TrailingZeros64(mask) & (Lanes - 1) }
