package amdcu

import (
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/sim"
)

// recording is the operations of one burst.
type recording struct {
	ops   []isa.Op
	users int
}

// recordings keeps the bursts that waves are replaying. Most waves take the same
// path as others, and sharing one copy keeps it in the host's cache.
type recordings struct {
	recent [256]*recording
	spare  []*recording
}

// keep returns a recording equal to ops, which the caller must release.
func (r *recordings) keep(ops []isa.Op) *recording {
	hash := uint32(len(ops))
	if len(ops) > 0 {
		hash += ops[0].Inst*31 + ops[len(ops)-1].Inst*1021
	}
	slot := &r.recent[hash*0x9e3779b1>>24]
	if *slot == nil || !slices.Equal((*slot).ops, ops) {
		r.release(*slot)
		*slot = sim.Reuse(&r.spare, func() *recording { return new(recording) })
		(*slot).ops, (*slot).users = append((*slot).ops[:0], ops...), 1
	}
	(*slot).users++
	return *slot
}

// release gives up a use of a recording, which may be nil.
func (r *recordings) release(old *recording) {
	if old == nil {
		return
	}
	if old.users--; old.users == 0 {
		r.spare = append(r.spare, old)
	}
}
