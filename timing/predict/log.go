package predict

import (
	"slices"

	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/coalesce"
)

// moment orders accesses as a GPU would interleave them. The workgroups that are
// resident together make a round, and all their waves advance in step, an epoch
// for each wait on memory. Accesses of one moment are under way at once.
type moment struct{ launch, round, epoch uint32 }

// turnOf returns a workgroup's turn in an epoch. They begin in the order of their
// dispatch, and lose it after a few waits.
func turnOf(group uint64, epoch uint32) uint8 {
	const orderly = 3
	if epoch < orderly {
		return 0
	}
	x := (group<<20 + uint64(epoch)) * 0x9e3779b97f4a7c15
	return uint8((x ^ x>>32) * 0x9e3779b97f4a7c15 >> 56)
}

// access is one request, or several equal ones of one moment.
type access struct {
	segment      coalesce.Segment
	round, epoch uint32
	site, count  uint32
	// cache numbers a die, or a cache beside a core.
	cache uint16
	// op tells the requests of one instruction from those before and after.
	op uint16
	// turn orders the workgroups within a moment.
	turn uint8
}

// push appends, and grows a log faster than append would.
func push(log []access, a *access) []access {
	if len(log) == cap(log) {
		log = slices.Grow(log, min(3*len(log), mostAccesses/4)+64)
	}
	return append(log, *a)
}

// closes reports whether an access is the last of its instruction's in a log.
func closes(log []access, i int) bool {
	return i+1 == len(log) || log[i+1].op != log[i].op || log[i+1].cache != log[i].cache || log[i+1].site != log[i].site
}

func (a *access) block() uint64 { return uint64(a.segment.Addr() / mem.BlockBytes) }

// scramble mixes each bit with higher ones only. Its low n bits are thus zero for
// exactly one of each aligned run of 2^n blocks, so that an array is sampled
// evenly, whatever the stride with which it is read.
func scramble(block uint64) uint64 {
	block ^= block >> 13
	block ^= block >> 5
	block ^= block >> 2
	return block ^ block>>1
}

// sampled reports whether a block is among the one in 2^level that are followed.
func sampled(block uint64, level uint8) bool { return scramble(block)&(1<<level-1) == 0 }

// representative returns the sampled block of the run that holds a block.
func representative(block uint64, level uint8) uint64 {
	for bit := range level {
		block ^= scramble(block) & (1 << (level - 1 - bit))
	}
	return block
}

const (
	// mostAccesses bounds the sample of one launch, and leastAccesses is always allowed.
	mostAccesses, leastAccesses = 1 << 18, 1 << 11
	// workPerAccess is how many instructions pay for following one more.
	workPerAccess = 32
	// fewAccesses is the most that a site can make on a die and keep them all.
	// Sampling would miss a site such as the load of a kernel's arguments.
	fewAccesses = 32
	maxLevel    = 28
)

// dieLog has a die's accesses to a sample of the blocks.
type dieLog struct {
	accesses []access
	// It may hold least accesses, more for the work that has been executed, and never over most.
	least, most, work int
	level             uint8
	// made counts the accesses of each site, up to more than a few.
	made []uint8
	// recent finds an access that is equal to a new one.
	recent [1 << 10]int32
}

func (l *dieLog) reset(sites, dies int) {
	l.accesses, l.level, l.work = l.accesses[:0], 0, 0
	l.least, l.most = leastAccesses/dies, mostAccesses/dies
	l.made = slices.Grow(l.made[:0], sites)[:sites]
	clear(l.made)
	clear(l.recent[:])
}

func (l *dieLog) keeps(a *access) bool {
	return l.made[a.site] <= fewAccesses || sampled(a.block(), l.level)
}

func (l *dieLog) add(a *access) {
	if !l.keeps(a) {
		return
	}
	slot := &l.recent[(uint64(a.segment)+uint64(a.site)<<44)*0x9e3779b97f4a7c15>>54]
	if int(*slot) < len(l.accesses) {
		if same := &l.accesses[*slot]; same.segment == a.segment && same.site == a.site && same.epoch == a.epoch && same.round == a.round {
			same.count++
			return
		}
	}
	*slot, l.accesses = int32(len(l.accesses)), push(l.accesses, a)
	if l.made[a.site] <= fewAccesses {
		l.made[a.site]++
		l.least++
	}
	for len(l.accesses) > l.least+min(l.work/workPerAccess, l.most) {
		if l.level == maxLevel {
			l.accesses = l.accesses[:len(l.accesses)/2]
			return
		}
		l.thin(l.level + 1)
	}
}

func (l *dieLog) thin(level uint8) {
	l.level = level
	l.accesses = slices.DeleteFunc(l.accesses, func(a access) bool { return !l.keeps(&a) })
}

const (
	// A core's log may hold coreAccesses for each workgroup of the launch, within
	// bounds, and has coreRounds at most.
	coreAccesses, leastCoreAccesses = 512, 1 << 14
	coreRounds                      = 4
)

// coreLog has every access of a few cores, up to a horizon.
type coreLog struct {
	accesses []access
	// Epochs from horizon on, and rounds from rounds on, are left out.
	horizon, rounds uint32
	limit           int
}

func (l *coreLog) reset(groups uint64) {
	*l = coreLog{l.accesses[:0], ^uint32(0), coreRounds, max(int(min(groups, mostAccesses/coreAccesses))*coreAccesses, leastCoreAccesses)}
}

func (l *coreLog) takes(round, epoch uint32) bool { return epoch < l.horizon && round < l.rounds }

func (l *coreLog) add(a *access) {
	if !l.takes(a.round, a.epoch) {
		return
	}
	if l.accesses = push(l.accesses, a); len(l.accesses) < l.limit {
		return
	}
	if a.round > 0 {
		l.rounds = a.round
		return
	}
	l.horizon = slices.MaxFunc(l.accesses, func(a, b access) int { return int(a.epoch) - int(b.epoch) }).epoch*3/4 + 1
	if l.accesses = slices.DeleteFunc(l.accesses, func(a access) bool { return a.epoch >= l.horizon }); len(l.accesses) == l.limit {
		l.rounds = 0
	}
}

// sorter orders accesses, and keeps its storage.
type sorter struct {
	spare  []access
	starts []int32
}

// byMoment sorts by round, epoch and turn, and leaves equals in order of execution.
func (s *sorter) byMoment(log *[]access) {
	s.by(log, func(a *access) uint32 { return uint32(a.turn) })
	s.by(log, func(a *access) uint32 { return a.epoch })
	s.by(log, func(a *access) uint32 { return a.round })
}

// by is a radix sort.
func (s *sorter) by(log *[]access, key func(*access) uint32) {
	const digit = 1<<16 - 1
	var highest uint32
	for i := range *log {
		highest = max(highest, key(&(*log)[i]))
	}
	for shift := 0; highest>>shift != 0; shift += 16 {
		from := *log
		s.starts = append(s.starts[:0], make([]int32, min(highest>>shift, digit)+2)...)
		for i := range from {
			s.starts[key(&from[i])>>shift&digit+1]++
		}
		for i := range s.starts[1:] {
			s.starts[i+1] += s.starts[i]
		}
		to := slices.Grow(s.spare[:0], len(from))[:len(from)]
		for i := range from {
			next := &s.starts[key(&from[i])>>shift&digit]
			to[*next] = from[i]
			*next++
		}
		*log, s.spare = to, from
	}
}
