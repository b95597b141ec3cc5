// Package scratchpad models a banked scratchpad: AMD's LDS, and NVIDIA's shared memory.
//
// Lanes go in phases of as many neighbours as the banks could serve at once. A
// phase takes as many cycles as its busiest bank has different words to serve;
// lanes that read or write one word share a cycle, but atomics do not.
package scratchpad

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/space"
)

// Offsets is the byte offset of each lane.
type Offsets = [space.Lanes]uint32

// Cost is the bank cycles of one access.
type Cost struct {
	// Cycles includes Conflicts, the cycles beyond one a phase.
	Cycles, Conflicts uint16
}

// Banks works out the cost of accesses, on one host thread.
type Banks struct {
	layout
	// recent remembers a pattern for each of some instructions. Waves and loop
	// turns mostly repeat it at another base, which only rotates the banks.
	recent *[256]pattern
}

type layout struct {
	banks uint64
	lanes int
	// A bank serves a word a cycle, and addresses move on to the next bank after a piece.
	wordShift, pieceShift uint8
	pairing               bool
}

type pattern struct {
	mask  uint64
	bytes uint32
	kind  mem.Kind
	// fragile is set if the cost holds only for a move by whole rows.
	fragile bool
	cost    Cost
	offsets Offsets
}

// Configure makes these the banks of a GPU's scratchpad. If wide is set, each
// holds whole words, whatever the config's interleave.
func (b *Banks) Configure(c *configs.Config, wide bool) {
	s := &c.Shared
	piece := s.BankWidth
	if s.Interleave != 0 && !wide {
		piece = min(s.Interleave, piece)
	}
	l := layout{uint64(s.Banks), c.Lanes(), uint8(bits.TrailingZeros64(uint64(s.BankWidth))), uint8(bits.TrailingZeros64(uint64(piece))), s.Pairing}
	if l != b.layout {
		*b = Banks{layout: l}
	}
}

// Cost returns the cost of an access of bytes a lane by the instruction at pc.
func (b *Banks) Cost(pc space.Addr, offsets *Offsets, mask uint64, bytes uint32, kind mem.Kind) Cost {
	if b.recent == nil {
		b.recent = new([256]pattern)
	}
	p := &b.recent[uint8(pc/8^pc>>11)]
	shift := int32(offsets[0] - p.offsets[0])
	if p.mask != mask || p.bytes != bytes || p.kind != kind || shift&(1<<b.wordShift-1) != 0 ||
		p.fragile && shift%int32(b.banks<<b.wordShift) != 0 || !shifted(offsets, &p.offsets, shift, b.lanes) {
		p.mask, p.bytes, p.kind, p.offsets = mask, bytes, kind, *offsets
		p.cost, p.fragile = b.count(offsets, mask, bytes, kind)
	}
	return p.cost
}

// shifted reports whether each of a is that of b plus shift, two lanes at a time.
func shifted(a, b *Offsets, shift int32, lanes int) bool {
	pair := func(o *Offsets, i int) uint64 { return uint64(o[i]) | uint64(o[i+1])<<32 }
	want := uint64(int64(shift) * (1<<32 + 1))
	var differs uint64
	for i := 0; i <= space.Lanes-8 && i < lanes; i += 8 {
		differs |= (pair(a, i) - pair(b, i) ^ want) | (pair(a, i+2) - pair(b, i+2) ^ want) |
			(pair(a, i+4) - pair(b, i+4) ^ want) | (pair(a, i+6) - pair(b, i+6) ^ want)
	}
	return differs == 0
}

// paired reports whether each active lane has the address of the one a distance away, if that is active.
func paired(offsets *Offsets, mask uint64, distance int) bool {
	for lane := range space.Active(mask) {
		if mask>>(lane^distance)&1 != 0 && offsets[lane] != offsets[lane^distance] {
			return false
		}
	}
	return true
}

func (b *Banks) count(offsets *Offsets, mask uint64, bytes uint32, kind mem.Kind) (cost Cost, fragile bool) {
	wordsPerLane := max(int(bytes>>b.wordShift), 1)
	// A three-word access takes the place of a four-word one.
	lanesPerPhase := max(int(b.banks)>>bits.Len(uint(wordsPerLane-1)), 1)
	if b.pairing && wordsPerLane > 1 && kind == mem.Read && (paired(offsets, mask, 1) || paired(offsets, mask, 2)) {
		lanesPerPhase *= 2
	}
	for first := 0; first < b.lanes; first += lanesPerPhase {
		if lanes := mask & ((1<<lanesPerPhase - 1) << first); lanes != 0 {
			cycles := b.phase(offsets, lanes, bytes, kind == mem.Atomic, b.wordShift-b.pieceShift)
			cost.Cycles += cycles
			cost.Conflicts += cycles - 1
			// Two pieces of one word may come to lie in two.
			fragile = fragile || b.pieceShift != b.wordShift && b.phase(offsets, lanes, bytes, false, 0) > 1
		}
	}
	return cost, fragile
}

// phase returns the load of the busiest bank, whose words have 2^join pieces.
func (b *Banks) phase(offsets *Offsets, lanes uint64, bytes uint32, atomic bool, join uint8) uint16 {
	var storage [2 * space.Lanes]uint32
	var load [64]uint8
	words, busiest := storage[:0], uint8(0)
	for ; lanes != 0; lanes &= lanes - 1 {
		offset := uint64(offsets[bits.TrailingZeros64(lanes)%space.Lanes])
		for piece := offset >> b.pieceShift; piece <= (offset+uint64(bytes)-1)>>b.pieceShift; piece++ {
			row, bank := mem.DivMod(piece, b.banks)
			word := uint32(row>>join<<6 | bank)
			if !atomic && load[bank] > 0 && (words[len(words)-1] == word || slices.Contains(words, word)) {
				continue
			}
			words = append(words, word)
			load[bank]++
			busiest = max(busiest, load[bank])
		}
	}
	return uint16(busiest)
}
