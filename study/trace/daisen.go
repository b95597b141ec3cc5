package trace

import (
	"encoding/csv"
	"fmt"
	"strconv"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/sim"
)

// daisen writes the table of tasks that Akita's viewer reads. Below the one that
// stands for the whole trace come launches, waves, instructions, and their spans.
type daisen struct {
	*output
	table *csv.Writer
	steps int
	// from and to bound all the steps.
	from, to gpu.Cycles
}

// root is the task from which the viewer takes its range of time.
const root = "Simulation"

func newDaisen(out *output) encoder {
	_, _ = out.WriteString("ID, ParentID, Kind, What, Where, Start, End\n")
	return &daisen{output: out, table: csv.NewWriter(out), from: sim.Never}
}

func (d *daisen) task(id, parent, kind, what, where string, from, to gpu.Cycles) {
	seconds := func(at gpu.Cycles) string { return strconv.FormatFloat(float64(at)/float64(d.clock), 'f', 13, 64) }
	_ = d.table.Write([]string{id, parent, kind, what, where, seconds(from), seconds(to)})
}

func launchID(p *gpu.Pipeline) string { return fmt.Sprintf("launch%d", p.Launch) }

func waveID(p *gpu.Pipeline, wave int) string { return fmt.Sprintf("launch%d.wave%d", p.Launch, wave) }

func unitPlace(p *gpu.Pipeline) string { return fmt.Sprintf("GPU.CU[%d]", p.Unit) }

func simdPlace(p *gpu.Pipeline, wave int) string {
	return fmt.Sprintf("%s.SIMD[%d]", unitPlace(p), p.Waves[wave].SIMD)
}

func (d *daisen) step(p *gpu.Pipeline, s *gpu.Step) {
	d.steps++
	id, in, where := strconv.Itoa(d.steps), &p.Code[s.Inst], simdPlace(p, s.Wave)
	from, to := p.Start+s.Begin(), p.Start+max(s.End(), s.Done)
	d.from, d.to = min(d.from, from), max(d.to, to)
	d.task(id, waveID(p, s.Wave), "instruction", instName(in), where, from, to)
	for i, span := range s.Spans {
		d.task(fmt.Sprintf("%s.%d", id, i), id, "reason", span.Reason, where, p.Start+span.From, p.Start+span.To)
	}
	if s.Done != 0 {
		// The viewer's charts of latency and of requests in flight count this kind.
		d.task(id+".access", id, "req_in", in.Unit, unitPlace(p)+".Memory", p.Start+s.Issue, p.Start+s.Done)
	}
}

func (d *daisen) end(p *gpu.Pipeline) {
	from, to := p.From, p.To
	for i, w := range p.Waves {
		d.task(waveID(p, i), launchID(p), "wave", d.waveName(&w), simdPlace(p, i), p.Start+w.Placed, p.Start+w.Ended)
		from, to = min(from, w.Placed), max(to, w.Ended)
	}
	d.task(launchID(p), root, "launch", d.launchName(p), unitPlace(p), p.Start+from, p.Start+to)
}

func (d *daisen) close() {
	if d.steps > 0 {
		d.task(root, "", root, root, "GPU", d.from, d.to)
	}
	d.table.Flush()
}
