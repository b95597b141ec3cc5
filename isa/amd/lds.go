package amd

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/amd/state"
	"github.com/lockstep/lockstep/isa/lanes"
	"github.com/lockstep/lockstep/isa/lanes/move"
	"github.com/lockstep/lockstep/mem/space"
)

// sharedAtomics holds the LDS atomics, by name less "ds_", "_rtn" and the width.
var sharedAtomics = map[string]space.AtomicOp{
	"add_u": space.Add, "sub_u": space.Sub, "rsub_u": space.ReverseSub, "inc_u": space.Inc, "dec_u": space.Dec,
	"min_i": space.MinSigned, "max_i": space.MaxSigned, "min_u": space.MinUnsigned, "max_u": space.MaxUnsigned,
	"and_b": space.And, "or_b": space.Or, "xor_b": space.Xor, "mskor_b": space.MaskOr, "wrap_b": space.Wrap,
	"wrxchg_b": space.Swap, "wrxchg2_b": space.Swap, "wrxchg2st64_b": space.Swap,
	"cmpst_b": space.CompareSwap, "cmpst_f": space.CompareSwapFloat,
	"add_f": space.AddFloat, "min_f": space.MinFloat, "max_f": space.MaxFloat,
	"pk_add_f": space.AddHalves, "pk_add_bf": space.AddBFloats,
}

// m0Address is the part of m0 that holds an LDS address.
const m0Address = 0xffff

// dataShare compiles DS instructions.
func (c *compiler) dataShare() {
	c.inst.Unit = isa.UnitShared
	if c.in.Mem.GDS {
		c.refuse(fmt.Errorf("%s on the global data share is not supported", c.in.Name))
		return
	}
	name := strings.TrimPrefix(c.in.Name, "ds_")
	verb, typeName, _ := strings.Cut(name, "_")
	var t *transfer
	switch verb {
	case "nop":
		c.step = nothing
		return
	case "swizzle", "permute", "bpermute":
		c.crossLane(verb)
		return
	case "append", "consume":
		c.sharedCounter(verb)
		return
	case "read", "read2", "read2st64":
		t = c.loadOrStore(isa.Load, typeName)
	case "write", "write2", "write2st64":
		t = c.loadOrStore(isa.Store, typeName)
	default:
		t = c.sharedAtomic(name)
	}
	c.inst.Action, c.ordered = t.action, t.action != isa.Load

	addr, offset := c.vectors(c.in.Mem.Addr), uint32(c.in.Mem.Offset)
	switch {
	case strings.HasSuffix(verb, "2st64"):
		c.sharedPair(t, addr, 64)
	case strings.HasSuffix(verb, "2"):
		c.sharedPair(t, addr, 1)
	case addr.count() == 0: // addtid
		c.routed(t, func(w *wave, mask uint64) outcome {
			return w.local(t, &laneOrder[4], w.S[insts.M0]&m0Address+offset, mask)
		})
	default:
		c.routed(t, func(w *wave, mask uint64) outcome { return w.local(t, &w.V[addr.first], offset, mask) })
	}
}

func (c *compiler) sharedAtomic(name string) *transfer {
	op, ok := sharedAtomics[strings.TrimRight(strings.Replace(name, "_rtn", "", 1), "0123456789")]
	if !ok {
		c.unsupported()
	}
	data, extra := c.vectors(c.in.Mem.Data), c.vectors(c.in.Mem.Data1)
	if op == space.CompareSwap || op == space.CompareSwapFloat {
		data, extra = extra, data // LDS takes the comparand first
	}
	return atomicTransfer(op, c.vectors(c.in.Dst), data, extra)
}

// sharedPair compiles an instruction with two addresses, whose offsets count
// elements times stride. It is two transfers, one after the other.
func (c *compiler) sharedPair(whole *transfer, addr registers, stride uint32) {
	first := *whole
	first.extra = registers{}
	if whole.action == isa.Load {
		first.bytes /= 2
	}
	second := first
	first.result, second.result = whole.result.halves()
	second.data = c.vectors(c.in.Mem.Data1)
	offset0, offset1 := uint32(c.in.Mem.Offset)*stride*first.bytes, uint32(c.in.Mem.Offset1)*stride*first.bytes
	// The first result waits on the side if the second transfer reads its registers.
	staged := first.result.overlaps(addr) || first.result.overlaps(second.data)
	c.routed(&first, func(w *wave, mask uint64) outcome {
		result := w.payload.result
		if staged {
			w.payload.result = w.staged[:len(result)]
		}
		w.local(&first, &w.V[addr.first], offset0, mask)
		w.bind(&second)
		w.local(&second, &w.V[addr.first], offset1, mask)
		if staged {
			for i := range result {
				move.Copy(&result[i], &w.staged[i], mask)
			}
		}
		return proceed
	})
}

// sharedCounter compiles ds_append and ds_consume, which count the active lanes
// up or down at one address and give them all the old value.
func (c *compiler) sharedCounter(verb string) {
	op := space.Add
	if verb == "consume" {
		op = space.Sub
	}
	t := &transfer{action: isa.AtomicReturn, op: op, bytes: 4, result: c.vectors(c.in.Dst)}
	offset := uint32(c.in.Mem.Offset)
	c.inst.Action, c.ordered = t.action, true
	c.routed(t, func(w *wave, mask uint64) outcome {
		counter := w.staged[:1]
		counter[0][0] = uint32(bits.OnesCount64(mask))
		w.payload = payload{result: counter, data: counter}
		w.local(t, &laneOrder[0], w.S[insts.M0]&m0Address+offset, 1)
		move.Fill(&w.V[t.result.first], counter[0][0], mask)
		return proceed
	})
}

// local performs a transfer of the executor's payload in LDS, at offsets plus
// add. As in hardware, what is out of range reads as zero and takes no write.
func (w *wave) local(t *transfer, offsets *lanes.Vec, add uint32, mask uint64) outcome {
	if w.observed {
		move.Offset(&w.reported, offsets, add)
		w.observer.Shared(w.trace, w.inst(), (*[space.Lanes]uint32)(&w.reported), mask, t.bytes)
	}
	if t.action == isa.Store {
		t.scatter(w.group.shared, w.payload.data, offsets, add, mask)
		return proceed
	}
	w.noteRead(space.Addr(offsets[lowest(mask)]+add), true)
	if t.action == isa.Load {
		w.gather(t, w.payload.result, w.group.shared, offsets, add, mask)
	} else {
		w.localAtomic(t, offsets, add, mask)
	}
	return proceed
}

// localAtomic serves the lanes in order. Addresses are rounded down to the
// atomic's size, and the addition of singles heeds the wave's denormal mode.
func (w *wave) localAtomic(t *transfer, offsets *lanes.Vec, add uint32, mask uint64) {
	a, shared := w.payload.atomic(t.op), w.group.shared
	if a.Op == space.AddFloat && t.bytes == 4 && w.Mode&state.DenormOut32 == 0 {
		a.Op = space.AddFlushed
	}
	for m := mask; m != 0; m &= m - 1 {
		lane := lowest(m)
		cell := move.Cell(shared, (offsets[lane]+add)&^(t.bytes-1))
		old, _ := a.Op.Update(cell[:t.bytes], a.Data.Get(lane), a.Extra.Get(lane))
		a.Result.Set(lane, old)
		move.ClearPad(shared)
	}
}
