package amd

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/lanes"
	"github.com/lockstep/lockstep/isa/lanes/move"
	"github.com/lockstep/lockstep/mem/space"
)

// scratchRow is the bytes that hold one dword of every lane. Hardware
// interleaves private memory so, which makes a spill one contiguous access.
const scratchRow = 4 * lanes.Count

// maxDieScratch bounds the private memory that the waves of one executor hold.
// On a full die of an MI300X it comes to over 6 KiB for each work-item.
const maxDieScratch = 512 << 20

// Before gfx942 a kernel finds its private memory for itself: it adds its wave's
// offset to the base of a buffer resource, and to flat_scratch. Every wave is
// told that its own lies at scratchWindow, beyond all device memory.
const (
	scratchWindow = 1 << 47
	// The resource is swizzled, adds the lane's number to the index, and
	// interleaves 64 lanes.
	scratchResourceLow  = scratchWindow | 1<<63
	scratchResourceHigh = (1<<23|3<<21)<<32 | math.MaxUint32
)

// throughResource is private for a buffer access whose base lies in
// scratchWindow. That base and the scalar offset count the bytes of all lanes.
func (w *wave) throughResource(b *bufferAccess, d *descriptor, mask uint64) outcome {
	skipped := uint32(d.base) + d.skipped
	if !d.swizzled || !d.addLane || d.indexStride != lanes.Count || b.indexed || skipped%scratchRow != 0 {
		return w.fail(-1, "this access to private memory reaches that of other work-items, which is not supported")
	}
	offsets := &laneOrder[0]
	if b.moved {
		offsets = &w.V[b.addr.first]
	}
	move.Offset(&w.offsets, offsets, skipped/lanes.Count+b.offset)
	return w.private(b.transfer, &w.offsets, mask)
}

// throughFlatScratch is private for a flat or scratch instruction.
func (w *wave) throughFlatScratch(t *transfer, offsets *lanes.Vec, mask uint64) outcome {
	if !w.launch.target.HasArchitectedScratch() && w.Pair(insts.FlatScratch) != scratchWindow {
		return w.fail(-1, "access to private memory, but flat_scratch does not hold flat_scratch_init plus the wave's offset")
	}
	return w.private(t, offsets, mask)
}

// interleave returns where a byte of one lane's private memory lies in its wave's.
func interleave(offset uint32, lane int) uint32 {
	return offset/4*scratchRow + uint32(lane)*4 + offset%4
}

// private performs a transfer of the executor's payload at offsets in scratch.
func (w *wave) private(t *transfer, offsets *lanes.Vec, mask uint64) outcome {
	if t.action != isa.Load && t.action != isa.Store {
		return w.fail(space.First(mask), "atomic on private memory, which the hardware cannot do")
	}
	low, high, _ := move.Survey(offsets, 0, mask)
	end := uint64(high) + uint64(t.bytes)
	if limit := w.launch.scratchLimit(); end > uint64(limit) {
		lane := space.First(mask)
		for mask>>lane&1 == 0 || offsets[lane] != high {
			lane++
		}
		return w.fail(lane, "access of %d bytes at offset %d of private memory, of which a work-item has %d bytes: a local array is overrun or the stack overflows",
			t.bytes, int32(high), limit)
	}
	if !w.growScratch(int(roundUp(end, 4) / 4)) {
		return w.fail(-1, "the resident waves of one die use over %d MiB of private memory, which is Lockstep's limit: "+
			"look for runaway recursion, or shrink local arrays or the grid", maxDieScratch>>20)
	}
	if w.observed {
		w.reportScratch(t, offsets, mask)
	}

	if low != high || low%4 != 0 || t.bytes < 4 {
		w.privateLanes(t, offsets, mask)
		return proceed
	}
	from, to := w.scratch[low/4:], w.payload.result
	if t.action == isa.Store {
		from, to = w.payload.data, from
	}
	for i := range t.bytes / 4 {
		move.Copy(&to[i], &from[i], mask)
	}
	return proceed
}

// growScratch gives the wave at least some rows of private memory, unless that
// takes its executor over the limit.
func (w *wave) growScratch(rows int) bool {
	old := len(w.scratch)
	if rows <= old {
		return true
	}
	if more := rows - w.deepest; more > 0 {
		if w.scratchBytes += more * scratchRow; w.scratchBytes > maxDieScratch {
			return false
		}
		w.deepest = rows
	}
	w.scratch = slices.Grow(w.scratch, rows-old)[:rows]
	clear(w.scratch[old:])
	return true
}

// privateLanes is the general case of private: any offsets, any size.
func (w *wave) privateLanes(t *transfer, offsets *lanes.Vec, mask uint64) {
	packed, scratch, order := move.Bytes(w.packed[:]), move.Bytes(w.scratch), &laneOrder[t.bytes]
	if t.action == isa.Store {
		t.scatter(packed, w.payload.data, order, 0, mask)
	}
	for lane := range space.Active(mask) {
		for offset, rest := offsets[lane], packed[order[lane]:][:t.bytes]; len(rest) > 0; {
			from, to := scratch[interleave(offset, lane):][:4-offset%4], rest
			if t.action == isa.Store {
				from, to = to, from
			}
			n := copy(to, from)
			offset, rest = offset+uint32(n), rest[n:]
		}
	}
	if t.action == isa.Load {
		w.gather(t, w.payload.result, packed, order, 0, mask)
	}
}

// reportScratch shows the observer one access for each dword of a transfer. A
// stack that outgrows its reservation wraps around within it.
func (w *wave) reportScratch(t *transfer, offsets *lanes.Vec, mask uint64) {
	reserved := w.launch.scratchReserved()
	base := w.group.at.Scratch + space.Addr(w.index)*space.Addr(reserved)*lanes.Count
	for done := uint32(0); done < t.bytes; done += 4 {
		for lane := range space.Active(mask) {
			offset := offsets[lane] + done
			if offset >= reserved {
				offset %= reserved
			}
			w.reported[lane] = interleave(offset&^(min(t.bytes, 4)-1), lane)
		}
		w.locate(base, &w.reported, mask, min(t.bytes, 4))
		w.observer.Global(w.trace, w.inst(), &w.access)
	}
}
