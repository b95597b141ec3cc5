package validate

import (
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/study/profiler"
)

// otherTraffic is what a real GPU may read or write during a launch beside the
// array: code, arguments, page tables, and the profiler's own data.
const otherTraffic = 64 * kiB

// hardwarePlan returns the cases for a real GPU. No profiler counts in the MALL.
func hardwarePlan(c *configs.Config) *plan {
	p := newPlan(c, true)
	p.trials = slices.DeleteFunc(p.trials, func(t trial) bool {
		return strings.HasPrefix(t.name, "mall_") || len(t.shown) > 0 && len(t.bounds(profiler.Metrics(c.Target), 0)) == 0
	})
	return p
}

// symbol names the case's kernel in the program. Its end tells one config's from another's.
func (t *trial) symbol() string {
	return fmt.Sprintf("%s_%04x", t.name, uint16(crc32.ChecksumIEEE(fmt.Append(nil, t.kernel, t.blocks, t.threads, t.arguments(), t.carveout))))
}

// A bound is what is expected of a vendor's metric.
type bound struct {
	metric string
	Range
	shown bool
}

// bounds puts the expected counts through each formula that they suffice for.
func (t *trial) bounds(metrics []profiler.Metric, tolerance float64) (all []bound) {
	want := t.expect(t.config, otherTraffic)
	want.raise("l2", writeSizes, float64(otherTraffic))
	want.raise("l2", writeCounts, float64(otherTraffic/sector))
	want.raise("dram", writeSizes, float64(otherTraffic))
	want = want.tolerate(tolerance)
	for _, m := range metrics {
		if r, known := want.through(m.Formula); known {
			all = append(all, bound{m.Name, r, slices.ContainsFunc(m.Inputs, t.isAbout)})
		}
	}
	if !slices.ContainsFunc(all, func(b bound) bool { return b.shown }) {
		return nil
	}
	return all
}

// isAbout reports whether a counter is one that the case shows, or stands for one in the vendors' formulas.
func (t *trial) isAbout(counter string) bool {
	level, name, _ := strings.Cut(counter, ".")
	return slices.Contains(t.shown, counter) || (name == "next_reads" || name == "read_miss_bytes") && slices.Contains(t.shown, level+".read_misses")
}

// tolerate widens each count by a share of itself, and hits and misses by a share of both.
func (want counts) tolerate(share float64) counts {
	wider := counts{}
	for name, r := range want {
		size := r.High
		if stem, isHits := strings.CutSuffix(name, "_hits"); isHits {
			size += want[stem+"_misses"].High
		}
		wider[name] = r.widen(share * size)
	}
	return wider
}

// through returns the range of a formula. Each rises or falls steadily with each
// input, so its extremes are where every input is at one of its own.
func (want counts) through(f profiler.Formula) (r Range, known bool) {
	r = Range{math.Inf(1), math.Inf(-1)}
	if slices.ContainsFunc(f.Inputs, func(name string) bool { _, has := want[name]; return !has }) {
		return r, false
	}
	values := profiler.Values{}
	for corner := range 1 << len(f.Inputs) {
		for i, name := range f.Inputs {
			values[name] = [2]float64{want[name].Low, want[name].High}[corner>>i&1]
		}
		value, defined := f.Value(values)
		if !defined {
			return r, false
		}
		r = Range{min(r.Low, value), max(r.High, value)}
	}
	return r.widen(0), true
}

// Judge judges a profiler's files, made from the program that [WriteProgram]
// wrote for the same config. A count may be off by a share, the tolerance.
func Judge(c *configs.Config, files []string, tolerance float64) (*Report, error) {
	metrics := profiler.Metrics(c.Target)
	profile, err := profiler.Read(files, metrics)
	if err != nil {
		return nil, err
	}
	source := files[0]
	if len(files) > 1 {
		source += fmt.Sprintf(" and %d more", len(files)-1)
	}
	p := hardwarePlan(c)
	if err := p.checkSymbols(profile); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	r, times := p.newReport(source), map[string]float64{}
	for _, t := range p.trials {
		if time, timed := profile.Median(t.symbol(), profiler.Duration); timed {
			times[t.name] = time.Value
		}
	}
	var unjudged []string
	for _, t := range p.trials {
		before := len(r.Checks)
		if len(t.shown) > 0 {
			r.judgeMetrics(&t, t.bounds(metrics, tolerance), profile)
		}
		if _, timed := times[t.name]; len(r.Checks) == before && (len(t.shown) > 0 || !timed) && !strings.HasSuffix(t.name, warmUp) {
			unjudged = append(unjudged, t.name)
		}
	}
	if r.judgeMixes(p.latencies(times), "ns"); len(r.Checks) == 0 {
		return nil, fmt.Errorf("%s has no counter with a closed form on %s for any kernel of the program; --source writes it, with the commands that profile it", source, c.Target)
	}
	if len(unjudged) > 0 {
		r.Notes = append(r.Notes, "the files have nothing to judge of "+strings.Join(unjudged, ", "))
	}
	return r, nil
}

// checkSymbols refuses the profile of a program whose cases have other sizes.
func (p *plan) checkSymbols(profile profiler.Profile) error {
	for _, kernel := range slices.Sorted(maps.Keys(profile)) {
		name := kernel[:max(strings.LastIndex(kernel, "_"), 0)]
		if slices.ContainsFunc(p.trials, func(t trial) bool { return t.name == name && t.symbol() != kernel }) {
			return fmt.Errorf("its case %s is not that of %s; give the --gpu and --set that the program was written with", name, p.config.Name)
		}
	}
	return nil
}

func (r *Report) judgeMetrics(t *trial, bounds []bound, profile profiler.Profile) {
	for _, b := range bounds {
		if reading, found := profile.Median(t.symbol(), b.metric); found {
			// Some profilers cut digits off rather than round.
			want := Range{max(b.Low-reading.Step, 0), b.High + reading.Step/2}
			r.add(Check{Case: t.name, Walk: t.String(), Quantity: b.metric, Expected: want, Observed: reading.Value, shown: b.shown})
		}
	}
}
