package coalesce

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/space"
)

// Banks works out how long an access occupies an L1, whose tags and data both
// lie in banks. Lanes go in phases of a few neighbours, and a phase takes as many
// cycles as its busiest bank has different lines or words to serve.
type Banks struct {
	// gatherLanes go in one phase, or runLanes if their 32-bit words follow on.
	gatherLanes, runLanes int
	// rowBytes is the width of all the data banks.
	rowBytes, tagBanks int
	lineShift          uint8
}

// NewBanks returns the banks of a GPU's L1.
func NewBanks(c *configs.Config) Banks {
	return Banks{
		gatherLanes: min(c.CU.GatherLanes, c.CU.AddressLanes), runLanes: c.CU.AddressLanes, tagBanks: c.CU.TagBanks,
		rowBytes: int(c.CU.DataRate.BytesPerCycle(c.Clock)), lineShift: uint8(bits.TrailingZeros64(uint64(c.L1.Line))),
	}
}

// Cycles returns the time that an access takes.
func (b *Banks) Cycles(a *space.Access) (cycles int) {
	wordShift := max(bits.Len32(a.Bytes-1), 2)
	banks := min(max(b.rowBytes>>wordShift, 1), space.Lanes)
	lanes := min(b.gatherLanes, banks)
	if a.Shape != space.Scattered {
		if wordShift == 2 {
			lanes = b.runLanes
		}
		return (bits.OnesCount64(a.Mask)-1)/lanes + 1
	}
	if wordShift == 2 {
		banks = lanes
	}
	for first := 0; a.Mask>>first != 0; first += lanes {
		phase := a.Mask & ((1<<lanes - 1) << first)
		if phase != 0 && (wordShift > 2 || first%b.runLanes == 0 || !followsOn(a, first-lanes, first+lanes)) {
			cycles += b.phase(a, phase, uint8(wordShift), uint64(banks))
		}
	}
	return cycles
}

// followsOn reports whether some lanes are all active, and each has the word of the one before, or each the next.
func followsOn(a *space.Access, first, end int) bool {
	if want := uint64(1)<<(end-first) - 1; first < 0 || end > space.Lanes || a.Mask>>first&want != want {
		return false
	}
	step := a.Addr[first+1] - a.Addr[first]
	for lane := first + 2; lane < end && step <= 4; lane++ {
		if a.Addr[lane]-a.Addr[lane-1] != step {
			return false
		}
	}
	return step <= 4
}

func (b *Banks) phase(a *space.Access, lanes uint64, wordShift uint8, banks uint64) int {
	var data, tags [space.Lanes]uint8
	var words, lines seen
	busiest := uint8(0)
	for ; lanes != 0; lanes &= lanes - 1 {
		addr := uint64(a.Addr[bits.TrailingZeros64(lanes)%space.Lanes])
		if !words.add(uint32(addr >> wordShift)) {
			continue
		}
		_, bank := mem.DivMod(addr>>wordShift, banks)
		data[bank]++
		busiest = max(busiest, data[bank])
		if line := addr >> b.lineShift; lines.add(uint32(line)) {
			_, bank := mem.DivMod(mem.FoldXOR(line, uint64(b.tagBanks)), uint64(b.tagBanks))
			tags[bank]++
			busiest = max(busiest, tags[bank])
		}
	}
	return int(busiest)
}

// seen is a small set, to which values mostly come in order.
type seen struct {
	count   int
	highest uint32
	values  [space.Lanes]uint32
}

// add reports whether a value is new.
func (s *seen) add(v uint32) bool {
	if s.count > 0 && (v == s.highest || v < s.highest && slices.Contains(s.values[:s.count], v)) {
		return false
	}
	s.values[s.count], s.highest = v, max(s.highest, v)
	s.count++
	return true
}
