// Package tlb models the time that address translation takes: a small TLB beside
// each L1, a large one for each compute die, and a few page walkers.
//
// Addresses translate to themselves. A page walk takes a fixed time and makes no
// memory traffic. Misses overlap, and those to one page share one walk.
package tlb

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
)

// Counts is the activity of one die's TLBs. docs/counters.md defines each.
type Counts struct {
	L1Hits   uint64 `counter:"l1_hits"`
	L1Misses uint64 `counter:"l1_misses"`
	L2Hits   uint64 `counter:"l2_hits"`
	L2Misses uint64 `counter:"l2_misses"`
}

type entry struct {
	// page is the page's number plus one, or zero.
	page uint64
	// ready is when the translation arrives.
	ready sim.Cycle
}

// use brings a page to the front of a set that is in order of use, and reports
// whether it was there. If not, it replaces the last.
func use(set []entry, page uint64) (found bool) {
	carried := entry{page: page}
	for i := range set {
		carried, set[i] = set[i], carried
		if carried.page == page {
			set[0] = carried
			return true
		}
	}
	return false
}

// Shared is the second level.
type Shared struct {
	config               *configs.TLB
	counts               []Counts
	latency, walkLatency sim.Cycle
	entries              []entry
	// walkers has the cycle in which each comes free.
	walkers []sim.Cycle
}

// NewShared returns the second level of one die.
func NewShared(c *configs.TLB, clock configs.Hertz, counts []Counts) *Shared {
	return &Shared{
		config: c, counts: counts, walkers: make([]sim.Cycle, c.Walkers),
		latency: sim.Round(c.L2Latency.Cycles(clock)), walkLatency: sim.Round(c.WalkLatency.Cycles(clock)),
	}
}

func (s *Shared) translate(now sim.Cycle, owner sim.Owner, page uint64) sim.Cycle {
	ways := min(s.config.L2Ways, s.config.L2Entries)
	sets := s.config.L2Entries / ways
	if s.entries == nil {
		s.entries = make([]entry, sets*ways)
	}
	_, index := mem.DivMod(page, uint64(sets))
	set := s.entries[int(index)*ways:][:ways]
	now += s.latency
	if use(set, page) {
		s.counts[owner].L2Hits++
		return max(now, set[0].ready)
	}
	s.counts[owner].L2Misses++
	walker := &s.walkers[slices.Index(s.walkers, slices.Min(s.walkers))]
	*walker = max(*walker, now) + s.walkLatency
	set[0].ready = *walker
	return *walker
}

// Private is the first level.
type Private struct {
	entries   []entry
	pageShift uint8
	counts    []Counts
	next      *Shared
}

// NewPrivate returns a first level in front of s.
func (s *Shared) NewPrivate() *Private {
	return &Private{pageShift: uint8(bits.TrailingZeros64(uint64(s.config.Page))), counts: s.counts, next: s}
}

// Translate returns the cycle in which addr, asked for now, has been translated.
// A hit is hidden in the cache's latency.
func (t *Private) Translate(now sim.Cycle, owner sim.Owner, addr space.Addr) sim.Cycle {
	if t.entries == nil {
		t.entries = make([]entry, t.next.config.L1Entries)
	}
	page := uint64(addr>>t.pageShift) + 1
	if t.entries[0].page == page || use(t.entries, page) {
		t.counts[owner].L1Hits++
	} else {
		t.counts[owner].L1Misses++
		t.entries[0].ready = t.next.translate(now, owner, page)
	}
	return max(now, t.entries[0].ready)
}

// Empty forgets every translation, as at the end of a kernel.
func (t *Private) Empty() {
	if t.entries != nil && t.entries[0].page != 0 {
		clear(t.entries)
	}
}
