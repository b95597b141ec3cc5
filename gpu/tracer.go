package gpu

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing"
	"github.com/lockstep/lockstep/timing/core"
)

// check reports why a device cannot make this trace, if that is so.
func (t *Trace) check(config *configs.Config, mode Mode) error {
	switch units := int(computeUnits(config)); {
	case t == nil:
		return nil
	case mode != Timing:
		return errors.New("a trace needs timing mode")
	case t.Unit < 0 || t.Unit >= units:
		return fmt.Errorf("cannot trace unit %d; those of %s are 0 to %d", t.Unit, config.Name, units-1)
	case t.From < 0 || t.To != 0 && t.To <= t.From:
		return fmt.Errorf("cannot trace cycles %d to %d; the window must begin at 0 or later, and end after that", t.From, t.To)
	case t.Limit < 0:
		return errors.New("the limit of a trace cannot be negative")
	}
	return nil
}

// observations is what a device keeps for Options.Activity and Options.Trace.
type observations struct {
	// timedKernels has those that have had a timed launch.
	timedKernels          map[*Kernel]bool
	activities, keptSteps int
	pipelines             []Pipeline
}

// watch decides what to observe of a timed launch.
func (d *Device) watch(p *pendingLaunch) (w timing.Watch) {
	seen, trace := &d.observed, d.options.Trace
	if !d.options.Activity && trace == nil {
		return w
	}
	if seen.timedKernels == nil {
		seen.timedKernels = map[*Kernel]bool{}
	}
	first := !seen.timedKernels[p.kernel]
	seen.timedKernels[p.kernel] = true
	if d.options.Activity && (seen.activities < MaxActivities || first && seen.activities < 2*MaxActivities) {
		seen.activities++
		w.Activity = true
	}
	switch {
	case trace == nil, trace.Sink == nil && (!trace.Keep || seen.keptSteps == MaxKeptSteps):
	case trace.Launches == nil && first && len(seen.timedKernels) <= DefaultTracedKernels,
		trace.Launches != nil && trace.Launches.has(p.number, p.kernel):
		w.Trace = d.newTracer(p)
	}
	return w
}

// tracer puts the steps of one launch in the terms of the API.
type tracer struct {
	timing.Trace
	device   *Device
	launch   *pendingLaunch
	pipeline Pipeline
	// listed has the index in the pipeline's code of each instruction that is there.
	listed map[uint32]int
	// keptTo is when the first step began for which the result had no room.
	keptTo Cycles
}

func (d *Device) newTracer(p *pendingLaunch) *timing.Trace {
	asked := d.options.Trace
	t := &tracer{device: d, launch: p, listed: map[uint32]int{}, keptTo: sim.Never}
	t.pipeline = Pipeline{Launch: p.number, Name: p.kernel.name, Unit: asked.Unit, From: asked.From, To: asked.To}
	t.Window = core.Window{Unit: asked.Unit, From: asked.From, To: cmp.Or(asked.To, sim.Never), Room: cmp.Or(asked.Limit, DefaultTraceLimit)}
	t.Step, t.End = t.step, t.end
	return &t.Trace
}

func (t *tracer) step(s *core.Step) {
	p, asked, seen := &t.pipeline, t.device.options.Trace, &t.device.observed
	p.Start = t.launch.job.Start
	for _, life := range t.Waves[len(p.Waves):] {
		p.Waves = append(p.Waves, TracedWave{Group: life.Group, Index: life.Index, SIMD: life.SIMD, Slot: life.Slot, Placed: life.Placed - p.Start})
	}
	step := Step{Wave: s.Wave, Inst: t.list(s.Inst), Lanes: int(s.Lanes), Issue: -1, Done: max(s.Done-p.Start, 0), Spans: make([]Span, len(s.Spans))}
	if s.Issue != sim.Never {
		step.Issue = s.Issue - p.Start
	}
	for i, span := range s.Spans {
		step.Spans[i] = Span{t.Reasons[span.Reason], span.From - p.Start, span.To - p.Start}
	}
	if asked.Sink != nil {
		asked.Sink.Step(p, step)
	}
	if asked.Keep && seen.keptSteps < MaxKeptSteps {
		seen.keptSteps++
		p.Steps = append(p.Steps, step)
	} else {
		t.keptTo = min(t.keptTo, step.Begin())
	}
}

// list returns an instruction's index in the pipeline's code.
func (t *tracer) list(inst uint32) int {
	index, ok := t.listed[inst]
	if p, l := &t.pipeline, t.launch.launch; !ok {
		index, t.listed[inst] = len(p.Code), len(p.Code)
		p.Code = append(p.Code, TracedInstruction{l.Offset(inst), l.Text(inst), timing.UnitName(l.Code()[inst].Unit)})
	}
	return index
}

func (t *tracer) end() {
	p, asked := &t.pipeline, t.device.options.Trace
	p.Start = t.launch.job.Start
	p.To, p.Truncated = t.To-p.Start, t.Truncated
	for i := range p.Waves {
		p.Waves[i].Ended = t.Waves[i].Ended - p.Start
	}
	if asked.Sink != nil {
		asked.Sink.End(p)
	}
	if asked.Keep {
		kept := *p
		kept.To, kept.Truncated = max(p.From, min(p.To, t.keptTo)), p.Truncated || t.keptTo < p.To
		t.device.observed.pipelines = append(t.device.observed.pipelines, kept)
	}
}
