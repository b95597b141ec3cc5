package predict

import (
	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/sim"
)

// CacheImpact is what one level of cache is worth to a launch.
type CacheImpact struct {
	// Level is the cache's section in a config.
	Level string
	// Removed and Perfect are the launch's time if the level held nothing, and if it never missed.
	Removed, Perfect sim.Cycle
	// Reads counts the read requests that reach it, and Misses those that would
	// miss at each of Sizes.
	Reads  float64
	Sizes  []configs.Bytes
	Misses []float64
}

// A curve has the sizes from so many halvings of the config's up to so many doublings.
const curveHalvings, curveDoublings = 5, 3

// study has the machines that differ from the real one in a level.
type study struct {
	name             string
	size             configs.Bytes
	level            func(*machine) *level
	tally            func(*traffic) *tally
	removed, perfect *machine
}

func newStudies(c *configs.Config, shape *Shape) (studies []study) {
	add := func(s study) {
		if s.size == 0 {
			return
		}
		without := *c
		if s.name == "mall" {
			without.MALL.Size = 0
		}
		s.removed, s.perfect = newMachine(&without, shape), newMachine(c, shape)
		s.level(s.removed).removed, s.level(s.perfect).perfect = true, true
		studies = append(studies, s)
	}
	for _, p := range []path{vectorPath, readOnlyPath} {
		add(study{name: pathNames[p], size: cacheOf(c, p).Size, level: func(m *machine) *level { return &m.first[p] }, tally: func(t *traffic) *tally { return &t.first[p] }})
	}
	add(study{name: "l2", size: c.L2.Size, level: func(m *machine) *level { return &m.l2 }, tally: func(t *traffic) *tally { return &t.l2 }})
	add(study{name: "mall", size: c.MALL.Size, level: func(m *machine) *level { return &m.mall }, tally: func(t *traffic) *tally { return &t.mall }})
	return studies
}

func (s *study) impact(r *replay, actual *traffic, x *course, scratchpad configs.Bytes) CacheImpact {
	timeOn := func(m *machine) sim.Cycle {
		m.lend(scratchpad)
		return sim.Round(r.estimate(newTraffic(m, actual.profile), x).cycles + m.overhead())
	}
	asked := &s.tally(actual).asked
	impact := CacheImpact{Level: s.name, Removed: timeOn(s.removed), Perfect: timeOn(s.perfect), Reads: asked[mem.Read].requests}
	for step := range curveHalvings + 1 + curveDoublings {
		size, m := s.size<<step>>curveHalvings, *actual.machine
		s.level(&m).resize(s.level(&m).bytes * float64(size) / float64(s.size))
		impact.Sizes = append(impact.Sizes, size)
		impact.Misses = append(impact.Misses, s.tally(newTraffic(&m, actual.profile)).readMisses)
	}
	return impact
}
