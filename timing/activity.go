package timing

import (
	"slices"

	"github.com/lockstep/lockstep/sim"
)

// maxIntervals bounds a series. One that reaches it has its intervals doubled.
const maxIntervals = 128

// trafficLevels are those whose bytes have a series.
var trafficLevels = []string{"l1", "read_only", "l2", "mall", "dram"}

// Activity is how a launch's work was spread over time and over the GPU.
type Activity struct {
	// The first interval begins Start cycles into the launch.
	Start, Interval sim.Cycle
	Series          map[string][]uint64
	// These have an entry for each compute unit, or channel.
	UnitGroups, UnitWaveCycles, L2Bytes, DRAMBytes []uint64
}

// sampler reads a launch's running totals between epochs, when no thread runs.
type sampler struct {
	// The intervals are whole epochs, the first beginning in cycle start.
	start, interval sim.Cycle
	gauges          []gauge
}

// gauge is a running total, with its value at the end of each interval.
type gauge struct {
	name   string
	read   func(now sim.Cycle) uint64
	totals []uint64
}

// newSampler begins to sample a queue's launch.
func (t *timed) newSampler(q *queue) *sampler {
	epoch := t.engine.Epoch()
	s := &sampler{start: q.parts[0].ready / epoch * epoch, interval: epoch}
	overDies := func(name string, read func(part *timedPart, now sim.Cycle) uint64) {
		s.gauges = append(s.gauges, gauge{name: name, read: func(now sim.Cycle) (sum uint64) {
			for i := range q.parts {
				sum += read(&q.parts[i], now)
			}
			return sum
		}})
	}
	overDies("instructions", func(part *timedPart, _ sim.Cycle) uint64 { return part.Issued })
	overDies("wave_cycles", (*timedPart).WaveCyclesAt)
	for _, level := range trafficLevels {
		if counts := t.counters.Find(q.owner, level+".read_bytes", level+".write_bytes"); len(counts) > 0 {
			s.gauges = append(s.gauges, gauge{name: level, read: func(sim.Cycle) uint64 { return counts.Sum() }})
		}
	}
	t.system.Weigh(q.owner)
	return s
}

// sample closes the intervals that end by cycle next, before which nothing more happens.
func (s *sampler) sample(next sim.Cycle) {
	for end := s.end(); end <= next; end = s.end() {
		s.read(end)
		if len(s.gauges[0].totals) == maxIntervals {
			s.coarsen()
		}
	}
}

// end returns when the open interval ends.
func (s *sampler) end() sim.Cycle { return s.start + s.interval*sim.Cycle(len(s.gauges[0].totals)+1) }

func (s *sampler) read(now sim.Cycle) {
	for i := range s.gauges {
		s.gauges[i].totals = append(s.gauges[i].totals, s.gauges[i].read(now))
	}
}

func (s *sampler) coarsen() {
	s.interval *= 2
	for i := range s.gauges {
		totals := s.gauges[i].totals
		for j := range len(totals) / 2 {
			totals[j] = totals[2*j+1]
		}
		s.gauges[i].totals = totals[:len(totals)/2]
	}
}

// activity closes the last interval of a launch that has ended, or been cut short.
func (t *timed) activity(q *queue) *Activity {
	s := q.sampler
	s.read(min(s.end(), t.engine.Now()))
	a := &Activity{Start: s.start - q.job.Start, Interval: s.interval, Series: map[string][]uint64{}}
	for _, g := range s.gauges {
		series := slices.Clone(g.totals)
		for i := len(series) - 2; i >= 0; i-- {
			// A wave's last cycles are counted as it retires, a little ahead of time.
			g.totals[i] = min(g.totals[i], g.totals[i+1])
			series[i+1], series[i] = g.totals[i+1]-g.totals[i], g.totals[i]
		}
		a.Series[g.name] = series
	}
	for _, part := range q.parts {
		for _, unit := range part.Units {
			a.UnitGroups, a.UnitWaveCycles = append(a.UnitGroups, unit.Groups), append(a.UnitWaveCycles, unit.WaveCycles)
		}
	}
	a.L2Bytes, a.DRAMBytes = t.system.Weigh(q.owner)
	return a
}
