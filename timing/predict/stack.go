package predict

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/mem"
)

// mostLines bounds a stack. One that reaches it forgets its older half.
const mostLines = 1 << 18

// stack finds reuse distances: how many other lines have been touched since a
// line last was. Each line has its weight in a Fenwick tree at the time of its
// latest touch, so a distance is the sum of a suffix, which takes O(log n).
type stack struct {
	index map[uint64]int32
	lines []line
	// tree is indexed by time from 1, and total sums it.
	tree  []int64
	total int64
	now   int32
}

// line is what a stack knows of one line.
type line struct {
	number uint64
	// time is zero if it has never been touched. weight is how many lines it stands for.
	time, weight int32
	// moment is that of its latest touch, and waited the longest distance then.
	moment moment
	waited bin
	// carried is the distance of its first touch in that launch.
	carried bin
	// For each sector, these have the line's longest distance since the sector was
	// last fetched, and since it was last written. A smaller cache has lost it.
	fetched, written [mem.BlockBytes / mem.SectorBytes]bin
}

func (s *stack) reset() {
	clear(s.index)
	s.lines, s.tree, s.total, s.now = s.lines[:0], s.tree[:0], 0, 0
}

// peek returns a line, or nil if it has never been touched.
func (s *stack) peek(number uint64) *line {
	if i, found := s.index[number]; found {
		return &s.lines[i]
	}
	return nil
}

// find returns a line, which is new if need be, and leaves time for one touch.
func (s *stack) find(number uint64) *line {
	if int(s.now)+1 >= len(s.tree) || len(s.lines) > mostLines {
		s.compact()
	}
	if l := s.peek(number); l != nil {
		return l
	}
	s.index[number] = int32(len(s.lines))
	s.lines = append(s.lines, line{number: number})
	return &s.lines[len(s.lines)-1]
}

// distance sums the weights of the lines that have been touched after one.
func (s *stack) distance(l *line) uint64 {
	sum := s.total
	for i := l.time; i > 0; i &= i - 1 {
		sum -= s.tree[i]
	}
	return uint64(sum)
}

// touch makes a line the latest.
func (s *stack) touch(l *line, weight int32) {
	if l.time > 0 {
		if l.time == s.now && l.weight == weight {
			return
		}
		s.add(l.time, -l.weight)
	}
	s.now++
	l.time, l.weight = s.now, weight
	s.add(s.now, weight)
}

func (s *stack) add(time, weight int32) {
	s.total += int64(weight)
	for i := int(time); i < len(s.tree); i += i & -i {
		s.tree[i] += int64(weight)
	}
}

// compact renumbers the times from 1, and makes room for as many again and more.
func (s *stack) compact() {
	if s.index == nil {
		s.index = map[uint64]int32{}
	}
	if len(s.lines) > mostLines {
		slices.SortFunc(s.lines, func(a, b line) int { return cmp.Compare(a.time, b.time) })
		s.lines = slices.Delete(s.lines, 0, len(s.lines)-mostLines/2)
		clear(s.index)
		for i := range s.lines {
			s.index[s.lines[i].number] = int32(i)
		}
	}
	// The old tree serves to rank the times.
	clear(s.tree)
	for i := range s.lines {
		s.tree[s.lines[i].time] = 1
	}
	for i := 1; i < len(s.tree); i++ {
		s.tree[i] += s.tree[i-1]
	}
	for i := range s.lines {
		s.lines[i].time = int32(s.tree[s.lines[i].time])
	}
	size := 4*len(s.lines) + 64
	s.tree, s.total, s.now = slices.Grow(s.tree[:0], size)[:size], 0, int32(len(s.lines))
	clear(s.tree)
	for i := range s.lines {
		s.tree[s.lines[i].time] = int64(s.lines[i].weight)
		s.total += int64(s.lines[i].weight)
	}
	for i := 1; i < size; i++ {
		if parent := i + i&-i; parent < size {
			s.tree[parent] += s.tree[i]
		}
	}
}
