package cache

// pool is a table of numbered entries that grows to the most ever in use.
type pool[T any] struct {
	entries []T
	free    []uint32
}

func (p *pool[T]) used() int         { return len(p.entries) - len(p.free) }
func (p *pool[T]) at(id uint32) *T   { return &p.entries[id] }
func (p *pool[T]) release(id uint32) { p.free = append(p.free, id) }

// take returns the number of an unused entry, whose contents are stale.
func (p *pool[T]) take() uint32 {
	if last := len(p.free) - 1; last >= 0 {
		id := p.free[last]
		p.free = p.free[:last]
		return id
	}
	p.entries = append(p.entries, *new(T))
	return uint32(len(p.entries) - 1)
}
