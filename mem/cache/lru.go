package cache

// lru evicts the line that was used longest ago.
type lru struct {
	ways int
	// order lists each set's ways, the most recently used first. Each is stored
	// XORed with its position, so that untouched memory is a valid order.
	order []uint8
}

func newLRU(sets, ways int) Policy { return &lru{ways, make([]uint8, sets*ways)} }

// moveTo moves a way to one end of its set's order, and the others up by step.
func (p *lru) moveTo(set, way, end, step int) {
	order, carried := p.order[set*p.ways:][:p.ways], uint8(way)
	for i := end; ; i += step {
		if carried, order[i] = order[i]^uint8(i), carried^uint8(i); carried == uint8(way) {
			return
		}
	}
}

func (p *lru) Insert(set, way int, nonTemporal bool) {
	if nonTemporal {
		p.moveTo(set, way, p.ways-1, -1)
	} else {
		p.moveTo(set, way, 0, 1)
	}
}

func (p *lru) Touch(set, way int) { p.moveTo(set, way, 0, 1) }

func (p *lru) Victim(set int, candidates uint64) int {
	for i := p.ways - 1; ; i-- {
		if way := p.order[set*p.ways+i] ^ uint8(i); candidates>>way&1 != 0 {
			return int(way)
		}
	}
}

// fifo evicts the line that came in longest ago: it is lru, blind to hits.
type fifo struct{ Policy }

func newFIFO(sets, ways int) Policy { return fifo{newLRU(sets, ways)} }

func (fifo) Touch(_, _ int) {}
