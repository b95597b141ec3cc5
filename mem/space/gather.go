package space

import "unsafe"

// element is what one lane moves. Each size is a type of its own, so that the
// compiler moves it in one instruction.
type element interface {
	[1]byte | [2]byte | [4]byte | [8]byte | [16]byte
}

// elements returns buf as one element for each lane.
func elements[E element](buf []byte) *[Lanes]E {
	var e E
	return (*[Lanes]E)(unsafe.Pointer(&buf[:Lanes*len(e)][0]))
}

// at returns an element of a page or a chunk. The caller has checked that it fits.
func at[E element](data unsafe.Pointer, offset Addr) *E { return (*E)(unsafe.Add(data, offset)) }

// gather loads the lanes of a scattered access.
func gather[E element](v *View, a *Access, buf []byte) {
	out, rest := elements[E](buf), a.Mask
	size := Addr(len(out[0]))
	if v.stores.avoids(a.Low, a.High) {
		rest = gatherCommitted(v.space, a, out)
	}
	for lane := range Active(rest) {
		switch addr := a.Addr[lane]; {
		case addr%chunkSize > chunkSize-size:
			v.read(addr, buf[Addr(lane)*size:][:size])
		case v.stores.mayHold(addr):
			out[lane] = *at[E](unsafe.Pointer(v.chunk(addr)), addr%chunkSize)
		default:
			out[lane] = *at[E](unsafe.Pointer(v.space.readable(addr)), addr%pageSize)
		}
	}
}

// gatherCommitted is gather with no overlay. It makes no call, so that its
// variables stay in registers, and returns the lanes that straddle two pages.
func gatherCommitted[E element](s *Space, a *Access, out *[Lanes]E) (rest uint64) {
	regions, size := s.regions, Addr(len(out[0]))
	for lane := range Active(a.Mask) {
		if addr := a.Addr[lane]; addr%pageSize <= pageSize-size {
			out[lane] = *at[E](unsafe.Pointer(regions[addr/regionSize].page(addr)), addr%pageSize)
		} else {
			rest |= 1 << lane
		}
	}
	return rest
}

// scatter stores the lanes of a scattered access.
func scatter[E element](o *overlay, a *Access, buf []byte) {
	in, size := elements[E](buf), Addr(a.Bytes)
	var c *chunk
	for lane := range Active(a.Mask) {
		addr := a.Addr[lane]
		if addr%64+size > 64 {
			o.store(addr, buf[Addr(lane)*size:][:size])
			c = nil
			continue
		}
		if c == nil || addr-c.addr >= chunkSize {
			c = o.claim(addr)
		}
		*at[E](unsafe.Pointer(&c.data), addr%chunkSize) = in[lane]
		c.stored[addr%chunkSize/64] |= (1<<(size%64) - 1) << (addr % 64)
	}
}
