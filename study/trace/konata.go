package trace

import (
	"container/heap"
	"fmt"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/sim"
)

// konata writes a Kanata log, version 4: a row for each step, whose stages are
// its spans. A log's time only goes forward, so rows wait for their next stage.
type konata struct {
	*output
	// now is the log's time, or -1 before the first row.
	now              gpu.Cycles
	started, retired int
	waiting          rows
}

// row is a step that has stages to come.
type row struct {
	id int
	// stages are in the run's time. The row is due at the first one's beginning,
	// or at end if none is left.
	stages  []gpu.Span
	end     gpu.Cycles
	flushed bool
}

func (r *row) due() gpu.Cycles {
	if len(r.stages) == 0 {
		return r.end
	}
	return r.stages[0].From
}

func newKonata(out *output) encoder {
	k := &konata{output: out, now: -1}
	k.printf("Kanata\t0004\n")
	return k
}

func (k *konata) printf(format string, args ...any) { _, _ = fmt.Fprintf(k, format, args...) }

func (k *konata) moveTo(at gpu.Cycles) {
	if k.now < 0 {
		k.printf("C=\t%d\n", at)
	} else if at > k.now {
		k.printf("C\t%d\n", at-k.now)
	}
	k.now = at
}

// catchUp writes all that is due by a cycle.
func (k *konata) catchUp(until gpu.Cycles) {
	for len(k.waiting) > 0 && k.waiting[0].due() <= until {
		r := k.waiting[0]
		if k.moveTo(r.due()); len(r.stages) > 0 {
			k.printf("S\t%d\t0\t%s\n", r.id, r.stages[0].Reason)
			r.stages = r.stages[1:]
			heap.Fix(&k.waiting, 0)
			continue
		}
		if heap.Pop(&k.waiting); r.flushed {
			k.printf("R\t%d\t%d\t1\n", r.id, k.retired)
		} else {
			k.printf("R\t%d\t%d\t0\n", r.id, k.retired)
			k.retired++
		}
	}
}

func (k *konata) step(p *gpu.Pipeline, s *gpu.Step) {
	k.catchUp(p.Start + s.Begin())
	k.moveTo(p.Start + s.Begin())
	r, w := &row{id: k.started, end: p.Start + max(s.End(), s.Done), flushed: s.Issue < 0}, &p.Waves[s.Wave]
	k.started++
	k.printf("I\t%d\t%[1]d\t%d\n", r.id, s.Wave)
	k.printf("L\t%d\t0\tw%d %s\n", r.id, s.Wave, instName(&p.Code[s.Inst]))
	k.printf("L\t%d\t1\t%s, %s %d, %d lanes, %s\n", r.id, k.waveName(w), k.simd, w.SIMD, s.Lanes, k.launchName(p))

	if len(s.Spans) == 0 || s.Begin() < s.Spans[0].From {
		r.stages = append(r.stages, gpu.Span{Reason: "paired", From: p.Start + s.Issue})
	}
	for _, span := range s.Spans {
		r.stages = append(r.stages, gpu.Span{Reason: span.Reason, From: p.Start + span.From})
	}
	if s.Done > s.End() {
		r.stages = append(r.stages, gpu.Span{Reason: inFlight, From: p.Start + s.End()})
	}
	heap.Push(&k.waiting, r)
}

func (*konata) end(*gpu.Pipeline) {}

func (k *konata) close() { k.catchUp(sim.Never) }

// rows is a heap, with the first that is due on top.
type rows []*row

func (h rows) Len() int      { return len(h) }
func (h rows) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *rows) Push(x any)   { *h = append(*h, x.(*row)) }

func (h rows) Less(i, j int) bool {
	return h[i].due() < h[j].due() || h[i].due() == h[j].due() && h[i].id < h[j].id
}

func (h *rows) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
