package amdcu

import (
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/sim"
)

// scalarTag sets the numbers of scalar accesses apart from vector ones in a log.
const scalarTag = maxVectorCount + 1

// logIssue tells the log of an instruction that has just been given to its port,
// after it was passed over for some reason.
func (w *wave) logIssue(now sim.Cycle, in *inst, op *isa.Op, passedOver stall) {
	w.log.Spend(op.Inst, uint8(passedOver), w.accounted, now)
	w.log.Issue(now, op)
	w.log.Spend(op.Inst, uint8(issuing), now, now+sim.Cycle(w.simd.period))
	switch {
	case in.port == portMemory:
		number := (w.vectorTail - 1) & maxVectorCount
		w.log.Await(number, int(w.vectorReplies[number]))
	case in.Unit == isa.UnitScalarMemory && (op.Segments > 0 || in.Action == isa.Invalidate || in.Action == isa.WriteBack):
		w.log.Await(scalarTag+w.scalarLast, int(w.scalarReplies[w.scalarLast]))
	}
	if in.port == portShared || in.port == portMemory && op.BankCycles > 0 {
		w.log.Complete(w.sharedLast)
	}
}
