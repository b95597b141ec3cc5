package space

import (
	"bytes"
	"math/bits"
)

// chunkSize is what one contiguous store of a dword a lane covers.
const chunkSize = 256

// chunk holds uncommitted stores to chunkSize aligned bytes.
type chunk struct {
	addr Addr
	// slot is its place in the overlay's table.
	slot uint32
	// filled says that the bytes not stored have been copied from the Space.
	filled bool
	// stored has a bit for each byte.
	stored [chunkSize / 64]uint64
	_      [16]byte // so that data begins on a host cache line
	data   [chunkSize]byte
}

// mark records a store to n bytes from offset on.
func (c *chunk) mark(offset, n uint) {
	for end := offset + n; offset < end; offset = offset&^63 + 64 {
		c.stored[offset/64%4] |= ^uint64(0) >> (64 - min(end-offset, 64)) << (offset % 64)
	}
}

// merge copies the bytes of src whose bits, after an exclusive or with invert,
// are set in mask. If compare is set, it reports whether dst changed.
func merge(dst, src *[chunkSize]byte, mask *[chunkSize / 64]uint64, invert uint64, compare bool) (changed bool) {
	if (mask[0]^invert)&(mask[1]^invert)&(mask[2]^invert)&(mask[3]^invert) == ^uint64(0) {
		changed = compare && *dst != *src
		*dst = *src
		return changed
	}
	for word, m := range mask {
		for m ^= invert; m != 0; {
			beyond := m + m&-m // the carry stops just past the lowest run
			from, to := word*64+bits.TrailingZeros64(m), word*64+bits.TrailingZeros64(beyond)
			changed = changed || compare && !bytes.Equal(dst[from:to], src[from:to])
			copy(dst[from:to], src[from:to])
			m &= beyond
		}
	}
	return changed
}

// overlay is the stores of one view since its last commit. Its storage is
// reused from one epoch to the next.
type overlay struct {
	// chunks is in the order of first store.
	chunks []chunk
	// table is open-addressed, at most half full, and holds indices into chunks
	// plus one.
	table []uint32
	// pages is a one-hash Bloom filter of the pages that have a chunk.
	pages [32]uint64
	// bounds encloses the chunks, if there are any.
	bounds span
}

const minTable = 256

// hash spreads a number over 32 bits, by Fibonacci hashing.
func hash(n Addr) uint32 { return uint32(n * 0x9e3779b97f4a7c15 >> 32) }

// mayHold reports whether the page of addr may have a chunk.
func (o *overlay) mayHold(addr Addr) bool {
	bit := hash(addr/pageSize) >> 21
	return o.pages[bit/64]>>(bit%64)&1 != 0
}

// avoids reports whether it is quick to see that no chunk lies between two addresses.
func (o *overlay) avoids(low, high Addr) bool {
	const worthChecking = 16 * pageSize
	switch {
	case len(o.chunks) == 0 || high <= o.bounds.low || o.bounds.high <= low:
		return true
	case high-low > worthChecking:
		return false
	}
	for at := low - low%pageSize; at < high; at += pageSize {
		if o.mayHold(at) {
			return false
		}
	}
	return true
}

// find returns the chunk that holds addr, or nil and the slot where it belongs.
func (o *overlay) find(addr Addr) (*chunk, uint32) {
	addr &^= chunkSize - 1
	wrap := uint32(len(o.table) - 1)
	for slot := hash(addr/chunkSize) & wrap; ; slot = (slot + 1) & wrap {
		i := o.table[slot]
		if i == 0 {
			return nil, slot
		}
		if c := &o.chunks[i-1]; c.addr == addr {
			return c, slot
		}
	}
}

// claim returns the chunk that holds addr, adding it if need be. The pointer is
// good until the next claim.
func (o *overlay) claim(addr Addr) *chunk {
	c, slot := o.find(addr)
	if c != nil {
		return c
	}
	n := len(o.chunks)
	if n == cap(o.chunks) {
		o.grow()
		_, slot = o.find(addr)
	}
	o.chunks = o.chunks[:n+1]
	o.table[slot] = uint32(n + 1)
	c = &o.chunks[n]
	c.addr, c.slot, c.filled = addr&^(chunkSize-1), slot, false
	clear(c.stored[:])
	if n == 0 {
		o.bounds = span{c.addr, c.addr}
	}
	o.bounds = span{min(o.bounds.low, c.addr), max(o.bounds.high, c.addr+chunkSize)}
	bit := hash(addr/pageSize) >> 21
	o.pages[bit/64] |= 1 << (bit % 64)
	return c
}

// grow doubles the room for chunks, and rebuilds the table.
func (o *overlay) grow() {
	room := max(2*cap(o.chunks), 16)
	o.chunks = append(make([]chunk, 0, room), o.chunks...)
	o.table = make([]uint32, max(2*room, minTable))
	for i := range o.chunks {
		c := &o.chunks[i]
		_, c.slot = o.find(c.addr)
		o.table[c.slot] = uint32(i + 1)
	}
}

// store records a store of data at addr.
func (o *overlay) store(addr Addr, data []byte) {
	for len(data) > 0 {
		c := o.claim(addr)
		n := copy(c.data[addr%chunkSize:], data)
		c.mark(uint(addr%chunkSize), uint(n))
		addr, data = addr+Addr(n), data[n:]
	}
}

// drain moves the stores to s. If compare is set, it reports whether a byte changed.
func (o *overlay) drain(s *Space, compare bool) (changed bool) {
	for i := range o.chunks {
		c := &o.chunks[i]
		if merge(s.writable(c.addr).chunk(c.addr), &c.data, &c.stored, 0, compare && !changed) {
			changed = true
		}
		o.table[c.slot] = 0
	}
	o.chunks = o.chunks[:0]
	clear(o.pages[:])
	return changed
}

// chunk returns the part of the page that has the same chunk as addr.
func (p *page) chunk(addr Addr) *[chunkSize]byte {
	return (*[chunkSize]byte)(p[addr%pageSize&^(chunkSize-1):])
}
