package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/study/plot"
)

// values returns a curve's points as they were simulated.
func (c *curve) values() []plot.Point { return c.points(func(r Row) float64 { return r.Value }) }

func (c *curve) measured() []plot.Point { return c.points(func(r Row) float64 { return r.Measured }) }

func (c *curve) points(y func(Row) float64) (points []plot.Point) {
	for _, r := range c.rows {
		points = append(points, plot.Point{X: c.x(r), Y: y(r)})
	}
	return points
}

// curve returns the points that differ from rest only along its test's axis.
func (s *study) curve(rest Point) []plot.Point {
	for _, c := range curves(s.Rows) {
		if c.rest == rest {
			return c.values()
		}
	}
	return nil
}

func (s *study) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// concludeLatency finds the levels of each chase from its curve alone.
func concludeLatency(s *study) error {
	var chases []Point
	for _, c := range curves(s.Rows) {
		if c.test.title == chaseTitle {
			chases = append(chases, c.rest)
		}
	}
	if s.measure != nil {
		if err := s.measure(s.nearKnees(chases)); err != nil {
			return err
		}
		if err := s.measure(s.nearKnees(chases)); err != nil {
			return err
		}
		if err := s.measure(s.walks(chases)); err != nil {
			return err
		}
	}
	for _, chase := range chases {
		for _, level := range inferLevels(chase.Test, s.curve(chase)) {
			level.Line = inferLine(s.curve(walkBeyond(level)))
			s.Levels = append(s.Levels, level)
		}
	}
	return nil
}

// nearKnees returns a point in the middle of each gap that holds a knee. A gap
// of an octave or more was left on purpose.
func (s *study) nearKnees(chases []Point) (points []Point) {
	for _, p := range chases {
		for _, level := range inferLevels(p.Test, s.curve(p)) {
			if p.Footprint = (level.Size + level.beyond) / 2; level.beyond < 2*level.Size {
				points = append(points, p)
			}
		}
	}
	return points
}

// walks returns the points that show each level's line.
func (s *study) walks(chases []Point) (points []Point) {
	for _, chase := range chases {
		for _, level := range inferLevels(chase.Test, s.curve(chase)) {
			p := walkBeyond(level)
			for _, p.Stride = range series[Bytes](16, 512, 2) {
				points = append(points, p)
			}
		}
	}
	return points
}

// walkBeyond returns the curve of walks that just outgrow a level.
func walkBeyond(level Level) Point {
	test := "walk"
	if KindOf(level.Test) == Scalar {
		test = "walk_scalar"
	}
	return Point{Test: test, Footprint: max(level.next, level.Size*3/2)}
}

// concludePartitions compares each mode with the first, at the footprints that
// the MALL and the memory serve.
func concludePartitions(s *study) error {
	all := curves(s.Rows)
	if len(all) == 1 {
		s.note("There is only one partition mode to show.")
	}
	type place struct {
		level     string
		footprint Bytes
	}
	places := []place{{"MALL", 8 * s.machine.L2.Size}, {"memory", s.machine.beyondCaches()}}
	if s.machine.MALL.Size == 0 {
		places = places[1:]
	}
	for _, c := range all[1:] {
		for _, p := range places {
			at := func(r Row) bool { return r.Footprint == p.footprint }
			if i, j := slices.IndexFunc(all[0].rows, at), slices.IndexFunc(c.rows, at); i >= 0 && j >= 0 {
				base, own := all[0].rows[i], c.rows[j]
				s.note("%s, at %s: %s takes %.0f cycles and %s %.0f, a gain of %.2fx.", p.level, size(p.footprint),
					strings.ToUpper(base.Partition), base.Value, strings.ToUpper(own.Partition), own.Value, base.Value/own.Value)
			}
		}
	}
	return nil
}

// concludeTLB reads the reach off each curve: the last footprint that is no slower than the first.
func concludeTLB(s *study) error {
	for _, c := range curves(s.Rows) {
		first, last := c.rows[0], c.rows[len(c.rows)-1]
		rise := slices.IndexFunc(c.rows, func(r Row) bool { return r.Value > first.Value*flatRise })
		if rise < 0 {
			s.note("With %d blocks, no miss shows up to %s.", first.Blocks, size(last.Footprint))
			continue
		}
		// Of loads over a footprint F, a share reach/F still hits.
		reach, far := c.rows[rise-1].Footprint, c.rows[min(rise+2, len(c.rows)-1)]
		s.note("With %d blocks, the reach is %s and a miss adds %.0f cycles; at %s a load takes %.0f more.", first.Blocks, size(reach),
			(far.Value-first.Value)/(1-float64(reach)/float64(far.Footprint)), size(last.Footprint), last.Value-first.Value)
	}
	return nil
}

func concludeLaunch(s *study) error {
	for _, c := range curves(s.Rows) {
		first, last := c.rows[0], c.rows[len(c.rows)-1]
		if c.axis == byBlocks && last.Blocks > first.Blocks {
			s.note("The least launch takes %.2f us, and each further block %.2f ns.", first.Value, 1e3*(last.Value-first.Value)/float64(last.Blocks-first.Blocks))
		}
	}
	return nil
}
