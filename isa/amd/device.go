package amd

import (
	"github.com/lockstep/lockstep/isa/internal/lsu"
	"github.com/lockstep/lockstep/mem/space"
)

var outcomes = [...]outcome{lsu.Done: proceed, lsu.Awaited: awaitCommit, lsu.Deferred: needCommit}

// device performs a transfer of the executor's payload at its access, in device memory.
func (w *wave) device(t *transfer) outcome {
	return w.settle(w.Device(&t.Transfer, &w.History, w.inst().Scope, w.launch.ops[w.current].ordered))
}

// settle concludes an access, unless it was put off.
func (w *wave) settle(progress lsu.Progress, fault *space.Fault) outcome {
	if progress != lsu.Deferred && w.conclude(fault) == faulted {
		return faulted
	}
	return outcomes[progress]
}

// conclude reports the access to the observer, or its fault to the user.
func (w *wave) conclude(fault *space.Fault) outcome {
	if fault != nil {
		return w.fail(fault.Lane, "%s", fault.Reason)
	}
	if w.observed {
		w.observer.Global(w.trace, w.inst(), &w.Access)
	}
	return proceed
}

// post hands an atomic at the executor's access to the view.
func (w *wave) post(atomic *space.Atomic) outcome { return w.settle(w.Post(atomic, &w.History)) }
