package core

import (
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/grid"
)

// Span is the cycles from From up to To, spent for one of [Model].Stalls.
type Span struct {
	From, To sim.Cycle
	Reason   uint8
}

// Step is one execution of an instruction by a wave.
type Step struct {
	// Wave indexes Window.Waves, and Inst the launch's code.
	Wave  int
	Inst  uint32
	Lanes uint8
	// Issue is sim.Never until it issues. Done is when its access completed, or zero.
	Begin, Issue, Done sim.Cycle
	Spans              []Span

	// unanswered counts its packets under way.
	unanswered int
	// tag is what their replies carry.
	tag uint8
	// order counts the wave's earlier steps.
	order int
}

func (s *Step) end() sim.Cycle {
	if len(s.Spans) == 0 {
		return s.Begin + 1
	}
	return s.Spans[len(s.Spans)-1].To
}

// Log gathers what a pipeline says of one wave into steps. A wave that nobody
// watches has none, so a pipeline pays one test for each call that it skips.
type Log struct {
	// window is nil if only a debugger watches.
	window *Window
	life   Life
	// number is its index in the window's waves, or -1, and steps counts those begun.
	number, steps int
	// trailed is the last span of the step before the current one.
	trailed Span
	// step is the current one, and accesses has the earlier ones that await replies.
	step     *Step
	accesses []*Step
	spare    []*Step
	// trailing has a bit for each reason that can follow an instruction's issue.
	trailing uint32
	// past is set once the wave has left the window, or ended.
	past bool
}

// Watch returns the log for a wave of the group that is placed now, or nil.
// trailing has a bit for each reason, such as a barrier, that can follow an issue.
func (g *Group) Watch(now sim.Cycle, live *grid.Wave, simd, slot int, trailing uint32) *Log {
	window := g.Work.Window
	if window == nil || window.Unit != g.Unit || now >= window.To {
		if live.Debugged() {
			return &Log{trailing: trailing}
		}
		return nil
	}
	l := &Log{window: window, number: -1, trailing: trailing, life: Life{Group: g.Live.ID, Index: live.Index(), SIMD: simd, Slot: slot, Placed: now, Ended: sim.Never}}
	window.logs = append(window.logs, l)
	return l
}

// at returns the step that an instruction's next event belongs to, or nil. Only
// if the event trails can that be one that has issued.
func (l *Log) at(inst uint32, trails bool, begin sim.Cycle) *Step {
	if s := l.step; s != nil && (s.Issue == sim.Never || s.Inst == inst && trails) {
		s.Inst = inst
		return s
	}
	l.close()
	if l.past = l.past || l.window != nil && begin >= l.window.To; l.past {
		return nil
	}
	l.step = sim.Reuse(&l.spare, func() *Step { return new(Step) })
	*l.step = Step{Inst: inst, Begin: begin, Issue: sim.Never, Spans: l.step.Spans[:0], order: l.steps}
	l.steps++
	return l.step
}

// close ends the current step.
func (l *Log) close() {
	s := l.step
	if s == nil {
		return
	}
	if l.step = nil; len(s.Spans) > 0 {
		l.trailed = s.Spans[len(s.Spans)-1]
	}
	if s.unanswered > 0 {
		l.accesses = append(l.accesses, s)
	} else {
		l.finish(s)
	}
}

// finish hands on a step that nothing more can happen to.
func (l *Log) finish(s *Step) {
	if l.window == nil || !l.window.admit(l, s) {
		l.spare = append(l.spare, s)
	}
}

// Spend gives an instruction the cycles from one up to another.
func (l *Log) Spend(inst uint32, reason uint8, from, to sim.Cycle) {
	if l.past || from >= to {
		return
	}
	switch s := l.at(inst, l.trailing>>reason&1 != 0, from); {
	case s == nil:
	case len(s.Spans) > 0 && s.Spans[len(s.Spans)-1].Reason == reason:
		s.Spans[len(s.Spans)-1].To = to
	default:
		s.Spans = append(s.Spans, Span{from, to, reason})
	}
}

// Issue notes that an instruction issues now. Its cycles and accesses are told afterwards.
func (l *Log) Issue(now sim.Cycle, op *isa.Op) {
	if l.past {
		return
	}
	if s := l.at(op.Inst, false, now); s != nil {
		s.Issue, s.Lanes = now, op.Lanes
		if l.window != nil {
			l.window.count(now)
		}
	}
}

// Await notes that the instruction that has issued needs so many replies with a tag.
func (l *Log) Await(tag uint8, replies int) {
	if l.step != nil {
		l.step.tag, l.step.unanswered = tag, replies
	}
}

// Complete notes that the instruction that has issued is done no sooner than at.
func (l *Log) Complete(at sim.Cycle) {
	if l.step != nil {
		l.step.Done = max(l.step.Done, at)
	}
}

// Reply gives a reply to the oldest step that awaits its tag, if any does.
func (l *Log) Reply(now sim.Cycle, tag uint8) {
	i := slices.IndexFunc(l.accesses, func(s *Step) bool { return s.tag == tag })
	s := l.step
	if i >= 0 {
		s = l.accesses[i]
	}
	if s == nil || s.tag != tag || s.unanswered == 0 {
		return
	}
	s.Done = max(s.Done, now)
	if s.unanswered--; s.unanswered == 0 && i >= 0 {
		l.accesses = slices.Delete(l.accesses, i, i+1)
		l.finish(s)
	}
}

// End notes that the wave has ended. Replies may still follow.
func (l *Log) End(at sim.Cycle) {
	l.close()
	l.life.Ended, l.past = at, true
}

// abandon ends the wave, if it has not ended, with its accesses unanswered.
func (l *Log) abandon(at sim.Cycle) {
	if l.life.Ended == sim.Never {
		if l.step != nil {
			at = max(at, l.step.end())
		}
		l.End(at)
	}
	for _, s := range l.accesses {
		s.Done = 0
		l.finish(s)
	}
	l.accesses = nil
}

// Waiting says what the wave does in a cycle, if it has been given a reason for it.
func (l *Log) Waiting(now sim.Cycle, reasons []string) (wait grid.Wait, known bool) {
	wait = grid.Wait{Until: sim.Never, Accesses: len(l.accesses)}
	spans := []Span{l.trailed}
	if s := l.step; s != nil {
		spans, wait.Accesses = append(spans, s.Spans...), wait.Accesses+min(s.unanswered, 1)
	}
	for _, span := range spans {
		if now < span.To {
			wait.Reason, wait.Until = reasons[span.Reason], span.To
			return wait, true
		}
	}
	return wait, false
}
