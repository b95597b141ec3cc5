package space

import "fmt"

// Fault is an access that strays outside every allocation, or a misaligned atomic.
type Fault struct {
	// Lane is the first lane at fault, or -1 for a host or scalar access.
	Lane int
	// Addr is that lane's address.
	Addr Addr
	// Reason names the access, the address and the nearest allocation.
	Reason string
}

func (f *Fault) Error() string { return f.Reason }

// check returns a fault unless one allocation has all size bytes at addr.
func (s *Space) check(verb string, lane int, addr Addr, size uint64) *Fault {
	if size == 0 || s.holds(addr, addr+Addr(size)) {
		return nil
	}
	return &Fault{lane, addr, fmt.Sprintf("%s of %s at %#x %s", verb, plural(size), addr, s.stray(addr, size))}
}

// checkLanes returns the fault of the first lane that has one.
func (s *Space) checkLanes(verb string, a *Access) *Fault {
	if s.holds(a.Low, a.High) {
		return nil
	}
	for lane := range Active(a.Mask) {
		if fault := s.check(verb, lane, a.Lane(lane), uint64(a.Bytes)); fault != nil {
			return fault
		}
	}
	return nil
}

// farAway is the distance beyond which an allocation explains nothing.
const farAway = 4 << 30

// stray says how an access misses the nearest allocation.
func (s *Space) stray(addr Addr, size uint64) string {
	a, distance := s.nearest(addr)
	switch {
	case addr < granuleSize:
		return "is through a null pointer"
	case a == nil || distance >= farAway:
		return "is far from every allocation"
	case addr < a.low:
		return fmt.Sprintf("is %s before the start of %s", plural(uint64(distance)), a)
	}
	return fmt.Sprintf("reaches %s past the end of %s", plural(uint64(addr-a.high)+size), a)
}

// nearest returns the allocation closest to addr, if there is any.
func (s *Space) nearest(addr Addr) (best *allocation, distance Addr) {
	for _, a := range s.live {
		d := max(a.low, addr) - min(a.high, addr)
		if best == nil || d < distance || d == distance && a.low < best.low {
			best, distance = a, d
		}
	}
	return best, distance
}

func (a *allocation) String() string {
	return fmt.Sprintf("%s (%s at %#x)", a.name, plural(uint64(a.high-a.low)), a.low)
}

// Describe names an address for people: "flags+16", or its number if no
// allocation holds it.
func (s *Space) Describe(addr Addr) string {
	if !s.holds(addr, addr+1) {
		return fmt.Sprintf("%#x", addr)
	}
	a := s.owner(addr)
	return fmt.Sprintf("%s+%d", a.name, addr-a.low)
}

func plural(bytes uint64) string {
	if bytes == 1 {
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", bytes)
}
