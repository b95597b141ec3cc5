package cache

// entry numbers the entries of a pool.
type entry uint16

// pool is a table of numbered entries that grows to the most ever in use.
type pool[T any] struct {
	entries []pooled[T]
	// free is one more than the latest entry to be released, or zero.
	free  entry
	inUse entry
}

type pooled[T any] struct {
	value T
	// free is what the pool's was when this entry was released.
	free entry
}

// reserve spares the host the copying of a table that grows towards most entries.
func (p *pool[T]) reserve(most int) { p.entries = make([]pooled[T], 0, min(most, 256)) }

func (p *pool[T]) used() int      { return int(p.inUse) }
func (p *pool[T]) at(id entry) *T { return &p.entries[id].value }

func (p *pool[T]) release(id entry) {
	p.entries[id].free, p.free = p.free, id+1
	p.inUse--
}

// take returns the number of an unused entry, whose contents are stale.
func (p *pool[T]) take() entry {
	p.inUse++
	if p.free == 0 {
		p.entries = append(p.entries, pooled[T]{})
		return p.inUse - 1
	}
	id := p.free - 1
	p.free = p.entries[id].free
	return id
}
