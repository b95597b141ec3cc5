package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/printable"
)

const (
	busiestLines = 5
	// A bar shows so many of an instruction's stall reasons.
	barReasons = 3
)

// A listing is a kernel's annotated disassembly.
type listing struct {
	Rows []listingRow
	// Lines has the source lines with the most wave cycles.
	Lines []sourceLine
	// Omitted counts the instructions that there was no room for.
	Omitted   int
	HasSource bool
}

// A listingRow is an instruction, and what comes before it.
type listingRow struct {
	Gap    bool
	Source *sourceLine

	Address, Text, Executions, Lanes string
	Transactions, Sectors, Conflicts string
	Time                             split
	Hottest                          bool
}

type sourceLine struct {
	Place, Text string
	Time        split
}

// A split is a share of all wave cycles, divided by reason.
type split struct {
	Share, Help string
	Parts       []part
}

// A part's Width is in percent of the longest bar.
type part struct {
	Family family
	Width  int
}

func (k *kernel) split(stalls map[string]float64, cycles, most, total float64) (s split) {
	if cycles == 0 {
		return s
	}
	var help []string
	for i, stall := range sharesOf(stalls) {
		if i < barReasons && stall.share >= 0.005 {
			help = append(help, spaced(stall.reason)+" "+percent(stall.share))
		}
		if width := int(100*stall.share*cycles/most + 0.5); width > 0 {
			s.Parts = append(s.Parts, part{k.reason(stall.reason).family, width})
		}
	}
	s.Share, s.Help = percent(cycles/total), strings.Join(help, ", ")
	return s
}

// listing shows at most so many instructions: those with most cycles, or else most executions.
func (k *kernel) listing(room int, sources *sources) (l listing) {
	cycles := make([]float64, len(k.code))
	var total float64
	for i := range k.code {
		cycles[i] = waveCycles(&k.code[i])
		total += cycles[i]
	}
	order := sortedIndices(len(k.code), func(a, b int) int {
		return cmp.Or(cmp.Compare(cycles[b], cycles[a]), cmp.Compare(k.code[b].Executions, k.code[a].Executions))
	})
	shown := slices.Sorted(slices.Values(order[:min(room, len(order))]))
	l.Omitted = len(order) - len(shown)
	var source gpu.Source
	for n, i := range shown {
		in, stalls := &k.code[i], map[string]float64{}
		addCounts(stalls, in.Stalls)
		row := rowOf(in)
		row.Gap, row.Hottest = n > 0 && shown[n-1] != i-1, i == order[0] && total > 0
		row.Time = k.split(stalls, cycles[i], cycles[order[0]], total)
		if in.Source != source && in.Source.Line > 0 {
			source, l.HasSource = in.Source, true
			row.Source = &sourceLine{Place: place(source), Text: sources.line(source)}
		}
		l.Rows = append(l.Rows, row)
	}
	l.Lines = k.busiestLines(total, sources)
	return l
}

// sortedIndices returns the numbers below n, in the order that compare gives and else in their own.
func sortedIndices(n int, compare func(a, b int) int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	slices.SortStableFunc(indices, compare)
	return indices
}

func rowOf(in *gpu.Instruction) listingRow {
	mean := func(count uint64) string {
		if count == 0 {
			return ""
		}
		return strings.TrimSuffix(fmt.Sprintf("%.1f", ratio(float64(count), float64(in.Executions))), ".0")
	}
	row := listingRow{
		Address: address(in.Offset), Text: printable.Fit(in.Text, 100), Executions: commas(float64(in.Executions)),
		Transactions: mean(in.Transactions), Sectors: mean(in.Sectors), Conflicts: mean(in.ConflictCycles),
	}
	if hasLanes(in) {
		row.Lanes = cmp.Or(mean(in.Lanes), "0")
	}
	return row
}

func (k *kernel) busiestLines(total float64, sources *sources) (lines []sourceLine) {
	stalls, cycles := map[gpu.Source]map[string]float64{}, map[gpu.Source]float64{}
	for i := range k.code {
		if in := &k.code[i]; in.Source.Line > 0 && waveCycles(in) > 0 {
			if stalls[in.Source] == nil {
				stalls[in.Source] = map[string]float64{}
			}
			addCounts(stalls[in.Source], in.Stalls)
			cycles[in.Source] += waveCycles(in)
		}
	}
	order := slices.SortedFunc(maps.Keys(cycles), func(a, b gpu.Source) int {
		return cmp.Or(cmp.Compare(cycles[b], cycles[a]), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	for _, s := range order[:min(len(order), busiestLines)] {
		lines = append(lines, sourceLine{place(s), sources.line(s), k.split(stalls[s], cycles[s], cycles[order[0]], total)})
	}
	return lines
}
