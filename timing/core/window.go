package core

import (
	"container/heap"
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/sim"
)

// Life says which a wave is, and where and when it was resident.
type Life struct {
	Group             isa.Dim
	Index, SIMD, Slot int
	// Ended is sim.Never while it lives.
	Placed, Ended sim.Cycle
}

// Window collects the steps of one launch on one core, over a stretch of time.
// Steps finish out of order, and it holds them until they can leave in order.
type Window struct {
	// Unit numbers the core within its die.
	Unit     int
	From, To sim.Cycle
	// Room is how many more instructions may issue before To is brought forward,
	// which sets Truncated.
	Room      int
	Truncated bool
	// Waves has those that have a step.
	Waves []*Life

	// latest is the last issue so far. A lone wave's are simulated ahead of time.
	latest sim.Cycle
	// logs has the waves that may yet finish a step.
	logs     []*Log
	finished stepHeap
}

// count notes an instruction that issues.
func (w *Window) count(issue sim.Cycle) {
	if issue < w.From || issue >= w.To || w.Truncated {
		return
	}
	w.latest = max(w.latest, issue)
	if w.Room--; w.Room < 0 {
		w.To, w.Truncated = w.latest+1, true
	}
}

// admit takes a finished step if it overlaps the window.
func (w *Window) admit(l *Log, s *Step) bool {
	if s.Begin >= w.To || max(s.end(), s.Done) <= w.From {
		return false
	}
	if l.number < 0 {
		l.number, w.Waves = len(w.Waves), append(w.Waves, &l.life)
	}
	s.Wave = l.number
	heap.Push(&w.finished, s)
	return true
}

// Horizon returns a cycle before which no step that is still to finish began,
// when every cycle before now has been simulated. A wave learns how long it
// waited only afterwards, but keeps its latest step until then.
func (w *Window) Horizon(now sim.Cycle) sim.Cycle {
	w.logs = slices.DeleteFunc(w.logs, func(l *Log) bool {
		if len(l.accesses) > 0 {
			now = min(now, l.accesses[0].Begin)
		} else if l.step != nil {
			now = min(now, l.step.Begin)
		}
		return l.past && len(l.accesses) == 0
	})
	return now
}

// Next returns when the first of the finished steps began, or sim.Never.
func (w *Window) Next() sim.Cycle {
	// The window may have closed since a step that was simulated ahead finished.
	if len(w.finished) == 0 || w.finished[0].Begin >= w.To {
		return sim.Never
	}
	return w.finished[0].Begin
}

// Take removes that step.
func (w *Window) Take() *Step { return heap.Pop(&w.finished).(*Step) }

// Close finishes what is under way when the launch ends, or is cut short.
func (w *Window) Close(end sim.Cycle) {
	for _, l := range w.logs {
		l.abandon(end)
	}
	for _, life := range w.Waves {
		if life.Ended == sim.Never {
			life.Ended = end
		}
	}
	w.logs, w.To = nil, max(w.From, min(w.To, end))
}

type stepHeap []*Step

func (h stepHeap) Len() int      { return len(h) }
func (h stepHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *stepHeap) Push(x any)   { *h = append(*h, x.(*Step)) }

func (h stepHeap) Less(i, j int) bool {
	a, b := h[i], h[j]
	return a.Begin < b.Begin || a.Begin == b.Begin && (a.Wave < b.Wave || a.Wave == b.Wave && a.order < b.order)
}

func (h *stepHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
