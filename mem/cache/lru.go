package cache

import "bytes"

// lru evicts the line that was used longest ago.
type lru struct {
	ways int
	// order lists each set's ways, the most recently used first.
	order []uint8
}

func newLRU(sets, ways int) Policy {
	set := make([]uint8, ways)
	for way := range set {
		set[way] = uint8(way)
	}
	return &lru{ways, bytes.Repeat(set, sets)}
}

func (p *lru) set(set int) []uint8 { return p.order[set*p.ways:][:p.ways] }

func (p *lru) Insert(set, way int, nonTemporal bool) {
	if !nonTemporal {
		p.Touch(set, way)
		return
	}
	order := p.set(set)
	at := bytes.IndexByte(order, uint8(way))
	copy(order[at:], order[at+1:])
	order[len(order)-1] = uint8(way)
}

func (p *lru) Touch(set, way int) {
	order, carried := p.set(set), uint8(way)
	for i := range order {
		if carried, order[i] = order[i], carried; carried == uint8(way) {
			return
		}
	}
}

func (p *lru) Victim(set int, candidates uint64) int {
	order := p.set(set)
	at := len(order) - 1
	for candidates>>order[at]&1 == 0 {
		at--
	}
	return int(order[at])
}

// fifo evicts the line that came in longest ago: it is lru, blind to hits.
type fifo struct{ Policy }

func newFIFO(sets, ways int) Policy { return fifo{newLRU(sets, ways)} }

func (fifo) Touch(_, _ int) {}
