package amd

import (
	"math/bits"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/lanes"
	"github.com/lockstep/lockstep/isa/lanes/move"
	"github.com/lockstep/lockstep/mem/space"
)

// locate sets the executor's access to base plus each active lane's offset.
func (x *executor) locate(base space.Addr, offsets *lanes.Vec, mask uint64, bytes uint32) {
	a := &x.access
	x.lowWords = offsets
	low, high, strided := move.Survey(offsets, bytes, mask)
	switch {
	case strided && space.Adjacent(mask) && high-low == uint32(bits.OnesCount64(mask)-1)*bytes:
		a.SetContiguous(base+space.Addr(low), mask, bytes)
	case low == high:
		a.SetUniform(base+space.Addr(low), mask, bytes)
	default:
		move.Widen(&a.Addr, base, offsets)
		a.Shape, a.Mask, a.Bytes = space.Scattered, mask, bytes
		a.Low, a.High = base+space.Addr(low), base+space.Addr(high)+space.Addr(bytes)
	}
}

// locateWide is locate for 64-bit addresses in a pair of registers. The lanes
// nearly always agree in the high word.
func (x *executor) locateWide(addr []lanes.Vec, offset space.Addr, mask uint64, bytes uint32) {
	if top, _, same := move.Survey(&addr[1], 0, mask); same {
		x.locate(space.Addr(top)<<32+offset, &addr[0], mask, bytes)
		return
	}
	for lane := range x.access.Addr {
		x.access.Addr[lane] = wideAddress(addr, lane) + offset
	}
	x.lowWords = &addr[0]
	x.access.Classify(mask, bytes)
}

func wideAddress(addr []lanes.Vec, lane int) space.Addr {
	return space.Addr(addr[1][lane])<<32 | space.Addr(addr[0][lane])
}

// device performs a transfer of the executor's payload at its access, in device memory.
func (w *wave) device(t *transfer) outcome {
	var fault *space.Fault
	switch {
	case t.action == isa.Atomic, t.action == isa.AtomicReturn:
		atomic := w.payload.atomic(t.op)
		return w.post(&atomic)
	case w.behindAtomics():
		return needCommit
	case t.action == isa.Load && w.behindStores():
		return needCommit
	case t.action == isa.Load:
		fault = w.load(t, w.payload.result)
		w.noteRead(w.access.Low, false)
	default:
		fault = w.store(t, w.payload.data)
		if w.launch.ops[w.current].ordered {
			w.published = w.memory.Epoch() + 1
		}
	}
	return w.conclude(fault)
}

// behindAtomics reports whether the access may touch what the wave's posted
// atomics have yet to change.
func (w *wave) behindAtomics() bool {
	return w.posted.any && w.access.Low < w.posted.high && w.posted.low < w.access.High
}

// behindStores reports whether a load of device scope would overtake an ordered
// store. Two dies could then each miss the other's, which hardware rules out.
func (w *wave) behindStores() bool {
	return w.published > w.memory.Epoch() && w.inst().Scope >= isa.ScopeDevice
}

// conclude reports the access to the observer, or its fault to the user.
func (w *wave) conclude(fault *space.Fault) outcome {
	if fault != nil {
		return w.fail(fault.Lane, "%s", fault.Reason)
	}
	if w.observed {
		w.observer.Global(w.trace, w.inst(), &w.access)
	}
	return proceed
}

func (x *executor) load(t *transfer, result []lanes.Vec) *space.Fault {
	a := &x.access
	if a.Shape == space.Contiguous && t.bytes == 4 {
		return x.memory.Load(a, move.Bytes(result))
	}
	if a.Shape != space.Uniform {
		// The low words of the addresses tell the lanes of one page apart.
		if window, first := x.memory.Window(a, move.Pad); window != nil {
			x.gather(t, result, window, x.lowWords, uint32(a.Lane(space.First(a.Mask))-first)-x.lowWords[space.First(a.Mask)], a.Mask)
			return nil
		}
		if t.bytes == 4 {
			return x.memory.Load(a, move.Bytes(result))
		}
	}

	packed := move.Bytes(x.packed[:])
	switch fault := x.memory.Load(a, packed); {
	case fault != nil:
		return fault
	case a.Shape != space.Uniform:
		x.gather(t, result, packed, &laneOrder[t.bytes], 0, a.Mask)
	case t.bytes < 4:
		x.gather(t, result, packed, &laneOrder[0], 0, a.Mask)
	default:
		for i := range result {
			move.Fill(&result[i], x.packed[0][i], a.Mask)
		}
	}
	return nil
}

func (x *executor) store(t *transfer, data []lanes.Vec) *space.Fault {
	if t.bytes == 4 {
		return x.memory.Store(&x.access, move.Bytes(data))
	}
	packed := move.Bytes(x.packed[:])
	t.scatter(packed, data, &laneOrder[t.bytes], 0, x.access.Mask)
	return x.memory.Store(&x.access, packed)
}

// post hands an atomic at the executor's access to the view. The log keeps
// atomics in order, so one never waits for another.
func (w *wave) post(atomic *space.Atomic) outcome {
	a := &w.access
	if w.conclude(w.memory.Post(a, atomic)) == faulted {
		return faulted
	}
	w.noteRead(a.Low, false)
	low, high := a.Low, a.High
	if w.posted.any {
		low, high = min(low, w.posted.low), max(high, w.posted.high)
	}
	w.posted = posted{any: true, awaited: atomic.Result.Low != nil, epoch: w.memory.Epoch(), low: low, high: high}
	if w.posted.awaited {
		return awaitCommit
	}
	return proceed
}
