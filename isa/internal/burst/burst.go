// Package burst has what both vendors' executors say of an instruction that may
// end a burst. Their loops stay apart, since a call between them would cost
// more than most instructions do.
package burst

import "github.com/lockstep/lockstep/isa"

// Outcome is how an instruction's effect ended.
type Outcome uint8

// The outcomes.
const (
	Proceed Outcome = iota
	// These end the burst after the instruction.
	AtBarrier
	AwaitCommit
	Ended
	// These end it before.
	Paused
	NeedCommit
	Faulted
)

var stops = [...]isa.Stop{
	AtBarrier: isa.StopBarrier, AwaitCommit: isa.StopCommit, Ended: isa.StopDone,
	Paused: isa.StopPaused, NeedCommit: isa.StopCommit, Faulted: isa.StopFault,
}

// Executed reports whether the instruction took effect. If not, it is the next to run.
func (o Outcome) Executed() bool { return o < Paused }

// Stop returns why the burst ends, for any outcome but Proceed.
func (o Outcome) Stop() isa.Stop { return stops[o] }
