package space

import (
	"math/bits"
	"unsafe"
)

// View is memory as one die sees it between commits: the Space, overlaid with
// the die's own stores. One thread at a time may use it.
//
// Data passes in lane order: that of lane i is at i*Access.Bytes of a buffer
// with room for all [Lanes]. An access must have an active lane, and has no
// effect if it faults.
type View struct {
	space   *Space
	epoch   uint64
	stores  overlay
	atomics atomicLog
	// The padding keeps the views of two threads out of one host cache line.
	_ [64]byte
}

// NewView returns a view with nothing to commit.
func (s *Space) NewView() *View {
	return &View{space: s, stores: overlay{table: make([]uint32, minTable)}}
}

// Describe is [Space.Describe].
func (v *View) Describe(addr Addr) string { return v.space.Describe(addr) }

// Dirty reports whether the view has stores or atomics to commit.
func (v *View) Dirty() bool { return len(v.stores.chunks)|len(v.atomics.posts) != 0 }

// Pending returns roughly the bytes of host memory that await the next commit.
func (v *View) Pending() int {
	return len(v.stores.chunks)*int(unsafe.Sizeof(chunk{})) + len(v.atomics.lanes)*int(unsafe.Sizeof(laneAtomic{}))
}

// Epoch counts the commits that found this view dirty. A store or an atomic of
// an earlier epoch is complete.
func (v *View) Epoch() uint64 { return v.epoch }

// Commit applies the stores of every view, in the order given, and then their
// atomics in the same order. It reports whether any byte took a new value.
func (s *Space) Commit(views ...*View) (changed bool) {
	for _, v := range views {
		if v.Dirty() {
			v.epoch++
		}
		if len(v.stores.chunks) != 0 && v.stores.drain(s, !changed) {
			changed = true
		}
	}
	for _, v := range views {
		if len(v.atomics.posts) != 0 {
			changed = v.atomics.drain(s) || changed
		}
	}
	return changed
}

// Load reads the bytes of each active lane into buf, and leaves the rest of it.
// A uniform access is read once, to the start of buf.
func (v *View) Load(a *Access, buf []byte) *Fault {
	if fault := v.space.checkLanes("load", a); fault != nil {
		return fault
	}
	size := int(a.Bytes)
	switch {
	case a.Shape == Contiguous:
		v.read(a.Low, buf[First(a.Mask)*size:][:a.High-a.Low])
	case a.Shape == Uniform:
		v.read(a.Low, buf[:size])
	case size == 1:
		gather[[1]byte](v, a, buf)
	case size == 2:
		gather[[2]byte](v, a, buf)
	case size == 4:
		gather[[4]byte](v, a, buf)
	case size == 8:
		gather[[8]byte](v, a, buf)
	case size == 16:
		gather[[16]byte](v, a, buf)
	default:
		for lane := range Active(a.Mask) {
			v.read(a.Addr[lane], buf[lane*size:][:size])
		}
	}
	return nil
}

// Window lets a caller gather for itself. If an access is within bounds, and
// lies with slack more bytes in one page that has no uncommitted store, Window
// returns that page, which must not be written, and its address.
func (v *View) Window(a *Access, slack Addr) (data []byte, first Addr) {
	if a.Low/pageSize != (a.High+slack-1)/pageSize || !v.space.holds(a.Low, a.High) || v.stores.mayHold(a.Low) {
		return nil, 0
	}
	return v.space.readable(a.Low)[:], a.Low - a.Low%pageSize
}

// LoadScalar fills buf, of at most 4 KiB, from addr. Compilers widen scalar
// loads, so only the first byte must lie in an allocation; those beyond its end
// read as zero.
func (v *View) LoadScalar(addr Addr, buf []byte) *Fault {
	if !v.space.holds(addr, addr+1) {
		return v.space.check("load", -1, addr, uint64(len(buf)))
	}
	v.read(addr, buf)
	return nil
}

// Store writes the bytes of each active lane from buf. Where lanes overlap, the
// highest wins.
func (v *View) Store(a *Access, buf []byte) *Fault {
	if fault := v.space.checkLanes("store", a); fault != nil {
		return fault
	}
	size := int(a.Bytes)
	switch {
	case a.Shape == Contiguous:
		v.stores.store(a.Low, buf[First(a.Mask)*size:][:a.High-a.Low])
	case a.Shape == Uniform:
		v.stores.store(a.Low, buf[(bits.Len64(a.Mask)-1)*size:][:size])
	case size == 1:
		scatter[[1]byte](&v.stores, a, buf)
	case size == 2:
		scatter[[2]byte](&v.stores, a, buf)
	case size == 4:
		scatter[[4]byte](&v.stores, a, buf)
	case size == 8:
		scatter[[8]byte](&v.stores, a, buf)
	case size == 16:
		scatter[[16]byte](&v.stores, a, buf)
	default:
		for lane := range Active(a.Mask) {
			v.stores.store(a.Addr[lane], buf[lane*size:][:size])
		}
	}
	return nil
}

// read fills buf from allocated addresses.
func (v *View) read(addr Addr, buf []byte) {
	for len(buf) > 0 {
		var n int
		if v.stores.mayHold(addr) {
			n = copy(buf, v.chunk(addr)[addr%chunkSize:])
		} else {
			n = copy(buf, v.space.readable(addr)[addr%pageSize:])
		}
		addr, buf = addr+Addr(n), buf[n:]
	}
}

// chunk returns what the view sees of the chunk that holds addr.
func (v *View) chunk(addr Addr) *[chunkSize]byte {
	committed := v.space.readable(addr).chunk(addr)
	c, _ := v.stores.find(addr)
	if c == nil {
		return committed
	}
	if !c.filled {
		merge(&c.data, committed, &c.stored, ^uint64(0), false)
		c.filled = true
	}
	return &c.data
}
