package timing

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/core"
)

// Watch is what to observe of a timed launch, beyond its counts.
type Watch struct {
	// Activity asks for [Stats].Activity.
	Activity bool
	Trace    *Trace
}

// Trace records the pipeline of one compute unit for one launch.
type Trace struct {
	// Window is given with Unit counted over the launch's dies, and with times
	// from the launch's start. Once that has begun, they are the die's and the run's.
	core.Window
	// Reasons names those of the spans, once the launch has begun.
	Reasons []string
	// Step is given each step, in the order in which they began over all traces,
	// and End is called after the last. Both run on the caller's goroutine.
	Step func(*core.Step)
	End  func()

	closed bool
}

// beginTrace attaches a trace to a queue's launch.
func (t *timed) beginTrace(q *queue, trace *Trace) {
	if q.trace = trace; trace == nil {
		return
	}
	units, start := t.config.Compute.Units, q.job.Start
	q.parts[trace.Unit/units].Window = &trace.Window
	trace.Unit, trace.Reasons = trace.Unit%units, t.cores.Stalls()
	trace.From, trace.To = start+min(trace.From, sim.Never-start), start+min(trace.To, t.limit-start)
	t.traces = append(t.traces, trace)
}

// endTrace closes the trace of a queue's launch, if it has one.
func (t *timed) endTrace(q *queue) {
	if q.trace != nil {
		q.trace.Close(q.job.End)
		q.trace.closed = true
		t.deliver(t.engine.Now())
	}
}

// deliver hands on the steps that no other can come before.
func (t *timed) deliver(now sim.Cycle) {
	horizon := sim.Never
	for _, trace := range t.traces {
		if !trace.closed {
			horizon = min(horizon, trace.Horizon(now))
		}
	}
	for len(t.traces) > 0 {
		first := slices.MinFunc(t.traces, func(a, b *Trace) int { return cmp.Compare(a.Next(), b.Next()) })
		if first.Next() >= horizon {
			break
		}
		first.Step(first.Take())
	}
	t.traces = slices.DeleteFunc(t.traces, func(trace *Trace) bool {
		over := trace.closed && trace.Next() == sim.Never
		if over {
			trace.End()
		}
		return over
	})
}
