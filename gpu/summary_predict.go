package gpu

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/internal/quantity"
)

var cacheLabels = map[string]string{"l1": "L1", "read_only": "read-only", "l2": "L2", "mall": "MALL"}

// bottleneck names what limits the launches that take most of a kernel's time.
func (t *tally) bottleneck(p *page) {
	if len(t.bottlenecks) == 0 {
		return
	}
	name := slices.MaxFunc(slices.Sorted(maps.Keys(t.bottlenecks)), func(a, b string) int { return int(t.bottlenecks[a] - t.bottlenecks[b]) })
	if name == "dram" || cacheLabels[name] != "" {
		name = strings.ToUpper(name) + " bandwidth"
	}
	p.item("Bottleneck", "%s", strings.Replace(words(name), "READ ONLY", "read-only cache", 1))
}

// summaryScales are the multiples of a cache's size at which its miss ratio is shown.
var summaryScales = []struct {
	label string
	scale float64
}{{"1/16", 1. / 16}, {"1/4", 1. / 4}, {"1x", 1}, {"4x", 4}}

func (r *Result) summariseCaches(p *page, t *tally) {
	const row = "%-10s%10s%10s%8s%8s%8s%8s"
	heading := []any{"", "removed", "perfect"}
	for _, s := range summaryScales {
		heading = append(heading, s.label)
	}
	sizes := map[string]configs.Bytes{"l1": r.Config.L1.Size, "read_only": r.Config.ReadOnly.Size, "l2": r.Config.L2.Size, "mall": r.Config.MALL.Size}
	for i, impact := range r.Code[t.Code].Caches {
		if i == 0 {
			p.item("Cache impact", "%30s%32s", "time if it were", "miss ratio at its size times")
			p.item("", row, heading...)
		}
		cells := []any{
			cacheLabels[impact.Level],
			quantity.Duration(nanoseconds(r.Config, impact.RemovedCycles)), quantity.Duration(nanoseconds(r.Config, impact.PerfectCycles)),
		}
		for _, s := range summaryScales {
			cell := "-"
			if at := slices.IndexFunc(impact.Curve, func(m MissRatio) bool { return m.Bytes == uint64(s.scale*float64(sizes[impact.Level])) }); at >= 0 {
				cell = fmt.Sprintf("%.1f%%", 100*impact.Curve[at].Ratio)
			}
			cells = append(cells, cell)
		}
		p.item("", row, cells...)
	}
}
