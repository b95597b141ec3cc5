package cache

import (
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/sim"
)

// Indexing chooses among sets for a line, given its number within its channel.
type Indexing func(line, sets uint64) uint64

// Indexings holds what a cache's indexing key can name.
var Indexings = sim.Registry[Indexing]{
	"modulo": indexModulo,
	"xor":    func(line, sets uint64) uint64 { return indexModulo(mem.FoldXOR(line, sets), sets) },
}

func indexModulo(line, sets uint64) uint64 {
	_, set := mem.DivMod(line, sets)
	return set
}

// line is the state of one way of one set.
type line struct {
	// valid and dirty are sectors of the block. A sector that was only partly
	// written is dirty but not valid.
	valid, dirty mem.Sectors
	// miss is one more than the number of the miss register that is fetching
	// into the line, or zero.
	miss uint16
}

// tag is the number of a line in the address space, plus one. Zero is an empty way.
type tag uint64

// tagStore is the directory of a cache. Ways are numbered through all the sets.
type tagStore struct {
	sets, ways int
	tags       []tag
	lines      []line
	policy     Policy
}

// find returns the way of the set that holds t, or -1.
func (s *tagStore) find(set int, t tag) int {
	first := set * s.ways
	for i, have := range s.tags[first : first+s.ways] {
		if have == t {
			return first + i
		}
	}
	return -1
}

// victim returns the way of the set that a new line should take, or -1 if all
// are being fetched into.
func (s *tagStore) victim(set int) int {
	if empty := s.find(set, 0); empty >= 0 {
		return empty
	}
	first := set * s.ways
	var candidates uint64
	for i, l := range s.lines[first : first+s.ways] {
		if l.miss == 0 {
			candidates |= 1 << (i & 63)
		}
	}
	if candidates == 0 {
		return -1
	}
	return first + s.policy.Victim(set, candidates)
}
