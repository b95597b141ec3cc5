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

// at returns the element that begins at b. The caller has checked that it fits.
func at[E element](b *byte) *E { return (*E)(unsafe.Pointer(b)) }

// gather loads the lanes of a scattered access.
func gather[E element](v *View, a *Access, buf []byte) {
	out, m := elements[E](buf), a.Mask
	size := Addr(len(out[0]))
	if v.stores.avoids(a.Low, a.High) {
		// This loop makes no call, so that its variables stay in registers.
		for regions := v.space.regions; m != 0; m &= m - 1 {
			lane := lowest(m)
			addr := a.Addr[lane]
			if addr%pageSize > pageSize-size {
				break
			}
			out[lane] = *at[E](&regions[addr/regionSize].page(addr)[addr%pageSize])
		}
	}
	for ; m != 0; m &= m - 1 {
		lane := lowest(m)
		switch addr := a.Addr[lane]; {
		case addr%chunkSize > chunkSize-size:
			v.read(addr, buf[Addr(lane)*size:][:size])
		case v.stores.mayHold(addr):
			out[lane] = *at[E](&v.chunk(addr)[addr%chunkSize])
		default:
			out[lane] = *at[E](&v.space.readable(addr)[addr%pageSize])
		}
	}
}

// scatter stores the lanes of a scattered access.
func scatter[E element](o *overlay, a *Access, buf []byte) {
	in, size := elements[E](buf), Addr(a.Bytes)
	var c *chunk
	for m := a.Mask; m != 0; m &= m - 1 {
		lane := lowest(m)
		addr := a.Addr[lane]
		if addr%64+size > 64 {
			o.store(addr, buf[Addr(lane)*size:][:size])
			c = nil
			continue
		}
		if c == nil || addr-c.addr >= chunkSize {
			c = o.claim(addr)
		}
		*at[E](&c.data[addr%chunkSize]) = in[lane]
		c.stored[addr%chunkSize/64] |= (1<<(size%64) - 1) << (addr % 64)
	}
}
