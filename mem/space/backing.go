package space

// A Backing supplies the memory of a Space in place of the Go heap, so that
// another process can map the same bytes.
type Backing interface {
	// Bytes returns the memory behind size bytes at addr, which is zero at
	// first. Size is 2 MiB, and addr a multiple of it.
	Bytes(addr Addr, size uint64) ([]byte, error)
	// Discard zeroes a range and gives its memory back to the host.
	Discard(addr Addr, size uint64) error
}

// worthDiscarding is the least that is given back to a Backing. Less is
// quicker to clear than to fault in again.
const worthDiscarding = 1 << 20

// Back keeps the Space's data in b. It must precede every allocation.
func (s *Space) Back(b Backing) {
	if len(s.regions) > 0 {
		panic("space: Back after an allocation")
	}
	s.backing = b
}

// back enters the backing's pages for a range. They cannot wait for their first
// write, since that may be another process's.
func (s *Space) back(low, high Addr) error {
	for at := low - low%regionSize; s.backing != nil && at < high; at += regionSize {
		r := &s.regions[at/regionSize]
		if r.pages != &zeroTable {
			continue
		}
		data, err := s.backing.Bytes(at, regionSize)
		if err != nil {
			return err
		}
		r.pages = new(pageTable)
		for i := range r.pages {
			r.pages[i] = (*page)(data[i*pageSize:])
		}
	}
	return nil
}

// Reserves reports whether a Backing has memory at addr, allocated or not.
func (s *Space) Reserves(addr Addr) bool {
	return addr/regionSize < Addr(len(s.regions)) && s.regions[addr/regionSize].pages != &zeroTable
}
