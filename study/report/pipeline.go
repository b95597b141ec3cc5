package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/printable"
)

// A pipeline is the record of one compute unit, packed for pipeline.js.
type pipeline struct {
	Title string `json:"-"`
	// Wave is the vendor's word for one.
	Wave string `json:"wave"`
	// Horizon, unless zero, is where the record stops being whole.
	Horizon int64            `json:"horizon"`
	Reasons []pipelineReason `json:"reasons"`
	Code    []string         `json:"code"`
	Waves   []pipelineWave   `json:"waves"`
	// A step is its wave, instruction, lanes and first cycle; its issue and its
	// completion, from that cycle or else -1; and a reason and a length for each span.
	Steps [][]int64 `json:"steps"`
}

type pipelineReason struct {
	Name   string `json:"name"`
	Doing  string `json:"doing"`
	Family family `json:"family"`
	Help   string `json:"-"`
}

type pipelineWave struct {
	Name string `json:"name"`
	// Slot names its place in the compute unit, and Order sorts those.
	Slot  string `json:"slot"`
	Order [2]int `json:"order"`
}

// slotsOf gives each wave the lowest slot of its own SIMD that was free, which makes the fewest rows.
func slotsOf(waves []gpu.TracedWave) []int {
	slots, freeFrom := make([]int, len(waves)), map[int][]gpu.Cycles{}
	for _, i := range sortedIndices(len(waves), func(a, b int) int { return cmp.Compare(waves[a].Placed, waves[b].Placed) }) {
		w := waves[i]
		slot := slices.IndexFunc(freeFrom[w.SIMD], func(free gpu.Cycles) bool { return free <= w.Placed })
		if slot < 0 {
			slot, freeFrom[w.SIMD] = len(freeFrom[w.SIMD]), append(freeFrom[w.SIMD], 0)
		}
		slots[i], freeFrom[w.SIMD][slot] = slot, cmp.Or(w.Ended, math.MaxInt64)
	}
	return slots
}

// pipeline packs at most so many steps.
func (k *kernel) pipeline(p *gpu.Pipeline, room int) pipeline {
	packed := pipeline{Title: k.sprintf("Launch %d on compute unit %d", p.Launch, p.Unit), Wave: k.sprintf("wave")}
	steps := p.Steps[:min(len(p.Steps), room)]
	if p.Truncated || len(steps) < len(p.Steps) {
		for _, s := range steps {
			packed.Horizon = max(packed.Horizon, int64(s.Begin()))
		}
		packed.Title += fmt.Sprintf(": the first %s instructions of the window", commas(float64(len(steps))))
	}
	for _, in := range p.Code {
		packed.Code = append(packed.Code, address(in.Offset)+"  "+printable.Fit(in.Text, 80))
	}
	slots := slotsOf(p.Waves)
	for i, w := range p.Waves {
		group := strings.TrimSuffix(strings.TrimSuffix(fmt.Sprintf("%d,%d,%d", w.Group[0], w.Group[1], w.Group[2]), ",0"), ",0")
		packed.Waves = append(packed.Waves, pipelineWave{
			k.sprintf("workgroup %s, wave %d", group, w.Index), k.sprintf("SIMD %d, slot %d", w.SIMD, slots[i]), [2]int{w.SIMD, slots[i]},
		})
	}
	var reasons []string
	for _, s := range steps {
		begin := int64(s.Begin())
		step := []int64{int64(s.Wave), int64(s.Inst), int64(s.Lanes), begin, max(int64(s.Issue)-begin, -1), -1}
		if s.Done > 0 {
			step[len(step)-1] = int64(s.Done) - begin
		}
		for _, span := range s.Spans {
			if !slices.Contains(reasons, span.Reason) {
				r, t := k.reason(span.Reason), k.stallTerm(span.Reason)
				reasons, packed.Reasons = append(reasons, span.Reason), append(packed.Reasons, pipelineReason{t.Name, r.doing, r.family, t.Help})
			}
			step = append(step, int64(slices.Index(reasons, span.Reason)), int64(span.To-span.From))
		}
		packed.Steps = append(packed.Steps, step)
	}
	return packed
}
