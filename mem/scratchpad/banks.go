// Package scratchpad models a banked scratchpad: AMD's LDS.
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
	banks     uint64
	wordShift uint8
	// recent remembers a pattern for each of some instructions. Waves and loop
	// turns mostly repeat it at another base, which only rotates the banks.
	recent *[256]pattern
}

type pattern struct {
	mask    uint64
	bytes   uint32
	atomic  bool
	cost    Cost
	offsets Offsets
}

// NewBanks returns the banks of a scratchpad.
func NewBanks(c *configs.Shared) Banks {
	return Banks{banks: uint64(c.Banks), wordShift: uint8(bits.TrailingZeros64(uint64(c.BankWidth)))}
}

// Cost returns the cost of an access of bytes a lane by the instruction at pc.
func (b *Banks) Cost(pc space.Addr, offsets *Offsets, mask uint64, bytes uint32, atomic bool) Cost {
	if b.recent == nil {
		b.recent = new([256]pattern)
	}
	p := &b.recent[uint8(pc/8)]
	shift := int32(offsets[0] - p.offsets[0])
	if p.mask != mask || p.bytes != bytes || p.atomic != atomic ||
		shift&(1<<b.wordShift-1) != 0 || !shifted(offsets, &p.offsets, shift) {
		p.mask, p.bytes, p.atomic, p.offsets = mask, bytes, atomic, *offsets
		p.cost = b.count(offsets, mask, bytes, atomic)
	}
	return p.cost
}

// shifted reports whether each of a is that of b plus shift, two lanes at a time.
func shifted(a, b *Offsets, shift int32) bool {
	pair := func(o *Offsets, i int) uint64 { return uint64(o[i]) | uint64(o[i+1])<<32 }
	want := uint64(int64(shift) * (1<<32 + 1))
	var differs uint64
	for i := 0; i <= space.Lanes-8; i += 8 {
		differs |= (pair(a, i) - pair(b, i) ^ want) | (pair(a, i+2) - pair(b, i+2) ^ want) |
			(pair(a, i+4) - pair(b, i+4) ^ want) | (pair(a, i+6) - pair(b, i+6) ^ want)
	}
	return differs == 0
}

func (b *Banks) count(offsets *Offsets, mask uint64, bytes uint32, atomic bool) Cost {
	wordsPerLane := max(int(bytes>>b.wordShift), 1)
	// A three-word access takes the place of a four-word one.
	lanesPerPhase := max(int(b.banks)>>bits.Len(uint(wordsPerLane-1)), 1)
	var cost Cost
	for first := 0; first < space.Lanes; first += lanesPerPhase {
		if lanes := mask & ((1<<lanesPerPhase - 1) << first); lanes != 0 {
			cycles := b.phase(offsets, lanes, bytes, atomic)
			cost.Cycles += cycles
			cost.Conflicts += cycles - 1
		}
	}
	return cost
}

func (b *Banks) phase(offsets *Offsets, lanes uint64, bytes uint32, atomic bool) uint16 {
	// A phase has at most a word for each bank, and a straddled one for each lane.
	var storage [2 * space.Lanes]uint32
	var load [64]uint8
	words, busiest := storage[:0], uint8(0)
	for ; lanes != 0; lanes &= lanes - 1 {
		offset := uint64(offsets[bits.TrailingZeros64(lanes)%space.Lanes])
		for word := offset >> b.wordShift; word <= (offset+uint64(bytes)-1)>>b.wordShift; word++ {
			_, bank := mem.DivMod(word, b.banks)
			if !atomic && load[bank] > 0 && (words[len(words)-1] == uint32(word) || slices.Contains(words, uint32(word))) {
				continue
			}
			words = append(words, uint32(word))
			load[bank]++
			busiest = max(busiest, load[bank])
		}
	}
	return uint16(busiest)
}
