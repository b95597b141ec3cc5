package nvsm

import "github.com/lockstep/lockstep/sim"

// logTurn tells the log that the warp is selected, and why it was not sooner.
// Of those cycles a slot has only the totals, so their order is nominal.
func (w *warp) logTurn(now sim.Cycle, sl *slot) {
	passed := now - sim.Cycle(sl.passed)
	banked := passed - sim.Cycle(sl.banked)
	w.log.Spend(w.next, uint8(sl.pipe.throttle()), w.accounted, banked)
	w.log.Spend(w.next, uint8(dispatchStall), banked, passed)
	w.log.Spend(w.next, uint8(notSelected), passed, now)
	w.log.Spend(w.next, uint8(selected), now, now+1)
}
