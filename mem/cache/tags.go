package cache

import (
	"bytes"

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
	// The line's number in the address space, in two parts so that it packs.
	tagLow  uint32
	tagHigh uint16
	// valid and dirty are sectors of the block. A sector that was only partly
	// written is dirty but not valid.
	valid, dirty mem.Sectors
	// miss is one more than the number of the miss register that is fetching
	// into the line, or zero.
	miss entry
}

// tag is the number of a line in the address space.
type tag uint64

func (l *line) tag() tag { return tag(l.tagHigh)<<32 | tag(l.tagLow) }

// hint is a byte that tells most tags apart. It is never zero.
func (t tag) hint() byte { return byte(t*0x9e3779b97f4a7c15>>57) | 0x80 }

// tagStore is the directory of a cache.
//
// It is laid out for the host's own caches, whose misses are what a look-up
// costs. A search reads only a byte for each way. Lines are numbered way by
// way, so that a cache that is mostly empty occupies a small, dense part.
type tagStore struct {
	// hints has the hint of each way of each set, or zero if the way is empty.
	hints      []byte
	lines      []line
	sets, ways int
	policy     Policy
}

// place is where a request's line is, or would be.
type place struct {
	tag tag
	// way is -1 if the line is absent.
	set, way int
}

// index numbers the line at a place.
func (s *tagStore) index(at place) int { return at.way*s.sets + at.set }

func (s *tagStore) line(at place) *line { return &s.lines[s.index(at)] }

// find returns the way of the set that holds t, or -1.
func (s *tagStore) find(set int, t tag) int {
	hints := s.hints[set*s.ways:][:s.ways]
	for way := 0; ; way++ {
		skip := bytes.IndexByte(hints[way:], t.hint())
		if skip < 0 {
			return -1
		}
		if way += skip; s.lines[way*s.sets+set].tag() == t {
			return way
		}
	}
}

// victim returns the way of the set that a new line should take, or -1 if all
// are being fetched into, and whether that way is empty.
func (s *tagStore) victim(set int) (way int, empty bool) {
	if way = bytes.IndexByte(s.hints[set*s.ways:][:s.ways], 0); way >= 0 {
		return way, true
	}
	for candidates := uint64(1)<<s.ways - 1; candidates != 0; candidates &^= 1 << way {
		if way = s.policy.Victim(set, candidates); s.lines[way*s.sets+set].miss == 0 {
			return way, false
		}
	}
	return -1, false
}

// insert puts a line with no valid sectors at a place.
func (s *tagStore) insert(at place, nonTemporal bool) {
	s.hints[at.set*s.ways+at.way] = at.tag.hint()
	*s.line(at) = line{tagLow: uint32(at.tag), tagHigh: uint16(at.tag >> 32)}
	s.policy.Insert(at.set, at.way, nonTemporal)
}

// drop empties a place.
func (s *tagStore) drop(at place) { s.hints[at.set*s.ways+at.way] = 0 }
