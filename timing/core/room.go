package core

import (
	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
)

// Need is what a workgroup takes of a core.
type Need struct {
	isa.Resources
	Barriers int
	// Shared is its scratchpad in whole granules, and Scratchpad the size that
	// the launch would have the core's be.
	Shared, Scratchpad configs.Bytes
}

// Room is what resident workgroups have left free on one core.
type Room struct {
	// Scratchpad is its present size, which changes only while the core is empty.
	Scratchpad configs.Bytes

	simds           []simdRoom
	slots, barriers int
	shared          configs.Bytes
	resident        int
	// nextSIMD is where the search for a free slot begins.
	nextSIMD int
	// groups holds every record made so far.
	groups []*Group
}

type simdRoom struct{ slots, vector, scalar int }

func (s *simdRoom) holds(waves int, n *Need) bool {
	return waves <= s.slots && waves*n.VectorRegisters <= s.vector && waves*n.ScalarRegisters <= s.scalar
}

func (r *Room) init(c *configs.CU) {
	*r = Room{simds: make([]simdRoom, c.SIMDs), slots: c.SIMDs * c.Waves, barriers: c.Barriers}
	for i := range r.simds {
		r.simds[i] = simdRoom{c.Waves, c.VectorRegisters, c.ScalarRegisters}
	}
}

// Fits reports whether another workgroup fits.
func (r *Room) Fits(n *Need) bool {
	waves := n.Waves
	if waves > r.slots || n.Barriers > r.barriers || n.Shared > r.shared && r.resident > 0 {
		return false
	}
	for i := range r.simds {
		for count := 1; waves > 0 && r.simds[i].holds(count, n); count++ {
			waves--
		}
	}
	return waves == 0
}

// take reserves all but the waves' slots, and returns a record with its number.
func (r *Room) take(n *Need) (g *Group, slot int) {
	if r.resident++; r.resident == 1 {
		r.Scratchpad, r.shared = n.Scratchpad, n.Scratchpad
	}
	r.barriers -= n.Barriers
	r.shared -= n.Shared
	for slot, g := range r.groups {
		if g.Live == nil {
			return g, slot
		}
	}
	r.groups = append(r.groups, &Group{})
	return r.groups[len(r.groups)-1], len(r.groups) - 1
}

func (r *Room) release(n *Need) {
	r.resident--
	r.barriers += n.Barriers
	r.shared += n.Shared
}

// TakeSlot reserves a wave's slot and returns its SIMD. Waves are dealt to the
// SIMDs in turn, passing over those that are full.
func (r *Room) TakeSlot(n *Need) int {
	for {
		simd := r.nextSIMD
		if r.nextSIMD++; r.nextSIMD == len(r.simds) {
			r.nextSIMD = 0
		}
		if r.simds[simd].holds(1, n) {
			r.reserve(simd, 1, n)
			return simd
		}
	}
}

// reserve takes what some waves need, or gives it back if they are negative.
func (r *Room) reserve(simd, waves int, n *Need) {
	s := &r.simds[simd]
	r.slots -= waves
	s.slots -= waves
	s.vector -= waves * n.VectorRegisters
	s.scalar -= waves * n.ScalarRegisters
}
