package validate

import (
	"github.com/lockstep/lockstep/configs"
)

// A latency is the time of a longer launch less that of a shorter one, over the
// loads that it adds. Launch overhead and warming up then drop out.
const (
	timedLoads = 2048
	// mixTolerance is how near DELTA's mixed cases came to the mean of the pure ones.
	mixTolerance = 0.03

	firstHits  = "latency_l1"
	l2Hits     = "latency_l2"
	memory     = "latency_memory"
	halfL2     = "latency_half_l2"
	halfMemory = "latency_half_memory"
	warmUp     = "_warm_up"
)

// chaser returns the kernel whose loads the first level keeps, and that level.
func chaser(c *configs.Config) (kernel, level) {
	k := load
	if c.Family() == configs.Kepler {
		k = readOnly
	}
	return k, firstLevel(c, k, (&launch{carveout: 100}).carveoutBytes(c))
}

// keeps reports whether each of a launch's later laps finds all its lines in one level, and none above.
func (l *launch) keeps(c *configs.Config, at int) bool {
	s := l.stream()
	s.again = exactly(1)
	for i, level := range l.path(c)[:at+1] {
		if share := level.missShare(s); level.passesReads || i < at && share.Low < 1-rare || i == at && share.High > rare {
			return false
		}
	}
	return true
}

// turn is the cycles by which an instruction may have to wait for its SIMD, or a time be rounded.
func turn(c *configs.Config) float64 { return float64(max(c.CU.SIMDs, 2)) }

// travelsWhole reports whether a miss in the first level is one request at each level below.
func travelsWhole(c *configs.Config) bool {
	k, _ := chaser(c)
	path := (&launch{kernel: k}).path(c)
	var fetch Bytes
	for i, l := range path {
		if fetch = max(fetch, l.Fetch); fetch > granuleBelow(c, path, i) {
			return false
		}
	}
	return true
}

func (p *plan) addLatencies() {
	c := p.config
	k, first := chaser(c)
	add := func(name string, l launch) {
		p.add(name+warmUp, c, l)
		l.steps += timedLoads * int(first.Fetch/l.stride)
		p.add(name, c, l)
	}
	// A few lines fit whatever the indexing.
	hits := walk(k, 1, first.Line*Bytes(first.Ways), first.Fetch, 8)
	if !hits.keeps(c, 0) {
		p.note("the latencies are skipped: %s keeps no load", first.name)
		return
	}
	if shadow := c.CU.BranchPenalty.Cycles(c.Clock) + 4*turn(c); first.Latency.Cycles(c.Clock) < shadow || !keepsArguments(c) {
		p.note("the latencies are skipped: with %s.latency below %.0f cycles, or a constant cache that may lose the arguments, the loop takes the time rather than the load", first.name, shadow)
		return
	}
	if !travelsWhole(c) {
		p.note("of the latencies beyond %s only the mixes are checked: a miss is cut into requests that may wait for each other", first.name)
	}
	add(firstHits, hits)
	if beyond := walk(k, 1, 4*first.capacity(), first.Fetch, 8); beyond.keeps(c, 1) {
		add(l2Hits, beyond)
		add(halfL2, walk(k, 1, beyond.bytes, first.Fetch/2, 8))
	} else {
		p.note("%s and %s are skipped: no footprint is sure to miss in %s and hit in l2", l2Hits, halfL2, first.name)
	}
	// The first lap finds nothing in any cache.
	add(memory, walk(k, 1, 2*timedLoads*first.Fetch, first.Fetch, 1))
	if d := &c.DRAM; d.RefreshInterval.Cycles(c.Clock) > 0 && 8*d.Refresh.Cycles(c.Clock) > d.RefreshInterval.Cycles(c.Clock) {
		p.note("%s is skipped: DRAM refreshes for over an eighth of the time, so a load's latency depends on when it comes", halfMemory)
		return
	}
	add(halfMemory, walk(k, 1, 2*timedLoads*first.Fetch, first.Fetch/2, 1))
}

// latencies returns the cycles of a load in each case that has both its times.
func (p *plan) latencies(cycles map[string]float64) map[string]float64 {
	steps, found := map[string]int{}, map[string]float64{}
	for _, t := range p.trials {
		steps[t.name] = t.steps
	}
	for name, long := range cycles {
		if short, timed := cycles[name+warmUp]; timed {
			found[name] = (long - short) / float64(steps[name]-steps[name+warmUp])
		}
	}
	return found
}

// judgeMixes needs no config, and holds in any unit of time.
func (r *Report) judgeMixes(latency map[string]float64, quantity string) {
	for _, pair := range [][2]string{{halfL2, l2Hits}, {halfMemory, memory}} {
		mixed, hasMixed := latency[pair[0]]
		far, hasFar := latency[pair[1]]
		if near, hasNear := latency[firstHits]; hasMixed && hasFar && hasNear {
			mean := (near + far) / 2
			r.add(Check{Case: pair[0], Quantity: quantity, Expected: exactly(mean).widen(mixTolerance * mean), Observed: mixed, shown: true})
		}
	}
}

// judgeLatencies compares what each level adds to a load with the config.
func (r *Report) judgeLatencies(c *configs.Config, latency map[string]float64) {
	near, timed := latency[firstHits]
	if !timed {
		return
	}
	cycles := func(times ...configs.Time) (sum float64) {
		for _, t := range times {
			sum += t.Cycles(c.Clock)
		}
		return sum
	}
	k, first := chaser(c)
	// The loop has a branch and fewer than a dozen other instructions.
	const instructions, dependency = 12, 6
	wait := max(dependency, turn(c), cycles(c.CU.VectorPass), cycles(c.CU.IntegerPass))
	if c.Family() == configs.Kepler {
		wait *= 2
	}
	loop := cycles(c.CU.BranchPenalty) + instructions*wait
	r.add(Check{Case: firstHits, Quantity: "cycles, with the loop", Expected: exactly(cycles(first.Latency)).plus(Range{0, loop}), Observed: near, shown: true})

	if !travelsWhole(c) {
		return
	}
	toL2 := exactly(cycles(c.L2.Crossbar, c.L2.Latency, c.L2.Crossbar, first.Refill)).widen(turn(c))
	translation := func(bytes Bytes) Range {
		return Range{0, cycles(c.TLB.L2Latency, c.TLB.WalkLatency) * float64(bytes/c.TLB.Page) / float64(bytes/first.Fetch)}
	}
	if far, timed := latency[l2Hits]; timed {
		r.add(Check{Case: l2Hits, Quantity: "cycles beyond " + first.name, Expected: toL2.plus(translation(4 * first.capacity())), Observed: far - near, shown: true})
	}
	if far, timed := latency[memory]; timed {
		want := toL2.plus(beyondL2(c, k, cycles)).plus(translation(timedLoads * first.Fetch))
		r.add(Check{Case: memory, Quantity: "cycles beyond " + first.name, Expected: want, Observed: far - near, shown: true})
	}
}

// beyondL2 bounds what memory adds: from an open row on the nearest die, to
// another row on the farthest, with its share of refreshes.
func beyondL2(c *configs.Config, k kernel, cycles func(...configs.Time) float64) Range {
	d, f := &c.DRAM, &c.Fabric
	path := (&launch{kernel: k}).path(c)
	least, fetch := cycles(c.L2.Refill, f.DieLatency, f.DieLatency, d.Latency, d.Column), path[0].Fetch
	for _, l := range path[1:] {
		fetch = max(fetch, l.Fetch)
	}
	if c.MALL.Size != 0 {
		least += cycles(c.MALL.Latency, c.MALL.Refill)
	}
	transfer := func(rate configs.Rate) float64 { return float64(fetch)/rate.BytesPerCycle(c.Clock) + 2 }
	hop := 2 * (cycles(f.HopLatency) + transfer(f.HopRate))
	most := least + cycles(d.Precharge, d.Activate) + transfer(d.Rate) + 2*transfer(f.DieRate) + hop*float64(f.Columns+f.Rows-2)
	if path[1].partitions > 1 {
		most += cycles(c.L2.Latency, c.L2.Refill) + hop*float64(1-min(f.Columns+f.Rows-2, 1))
	}
	if interval := cycles(d.RefreshInterval); interval > 0 {
		most += cycles(d.Refresh) * cycles(d.Refresh) / interval
	}
	// A longer fetch below serves the following loads too.
	return Range{least * float64(path[0].Fetch) / float64(fetch), most}
}
