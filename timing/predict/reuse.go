package predict

import (
	"math/bits"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem"
)

// tracker follows the contents that a cache would have at every capacity at once.
type tracker struct {
	stack
	shift uint8
	fetch mem.Granule
}

func (t *tracker) configure(line, fetch configs.Bytes) {
	t.shift, t.fetch = uint8(bits.TrailingZeros64(uint64(line))), mem.GranuleOf(uint64(min(fetch, line)))
}

// request is an access as one cache sees it.
type request struct {
	addr           uint64
	moment         moment
	kind           mem.Kind
	sectors, whole mem.Sectors
	// weight is how many blocks its own stands for, and level the coarsest at which
	// earlier launches were sampled.
	weight int32
	level  uint8
}

// outcome has the distances of a request, as a histogram counts them.
type outcome struct {
	request, wait    bin
	fetches, dirties mem.Sectors
	fetched, dirtied [mem.BlockBytes / mem.SectorBytes]bin
}

// reach touches a request's line, and returns that with its distance.
func (t *tracker) reach(r *request) (l *line, distance bin) {
	l = t.find(r.addr >> t.shift)
	switch {
	case l.time == 0:
		distance = t.likely(r)
		l.carried = distance
	case l.moment.launch != r.moment.launch:
		distance = carriedBin + binOf(t.distance(l))
		l.carried = distance
	case l.time != t.now:
		distance = binOf(t.distance(l))
	}
	if l.moment != r.moment {
		l.moment, l.waited = r.moment, 0
	}
	t.touch(l, r.weight)
	return l, distance
}

// likely returns the distance of a line that is new to the stack. If an earlier
// launch could have touched it unseen, it shares the fate of a neighbour.
func (t *tracker) likely(r *request) bin {
	block := representative(r.addr/mem.BlockBytes, r.level)
	switch neighbour := t.peek(block * mem.BlockBytes >> t.shift); {
	case neighbour == nil || neighbour.time == 0 || block == r.addr/mem.BlockBytes:
		return coldBin
	case neighbour.moment.launch == r.moment.launch:
		return neighbour.carried
	default:
		return carriedBin + binOf(t.distance(neighbour))
	}
}

// serve works out the outcome of a request.
func (t *tracker) serve(r *request, o *outcome) {
	l, distance := t.reach(r)
	if distance > 0 {
		for s := range l.fetched {
			l.fetched[s], l.written[s] = max(l.fetched[s], distance), max(l.written[s], distance)
		}
	}
	o.request, o.fetches, o.dirties, o.fetched, o.dirtied = 0, 0, 0, l.fetched, l.written
	filled := r.whole
	if r.kind == mem.Write {
		o.request = distance
	} else {
		filled = t.fetch.Cover(r.sectors)
		o.fetches = filled
		for rest := r.sectors; rest != 0; rest &= rest - 1 {
			o.request = max(o.request, l.fetched[first(rest)])
		}
		l.waited = max(l.waited, o.request)
	}
	if r.kind != mem.Read {
		o.dirties = r.sectors
	}
	o.wait = l.waited
	for ; filled != 0; filled &= filled - 1 {
		l.fetched[first(filled)] = 0
	}
	for rest := o.dirties; rest != 0; rest &= rest - 1 {
		l.written[first(rest)] = 0
	}
}

func first(s mem.Sectors) int { return bits.TrailingZeros8(uint8(s)) % 8 }

// translate counts a request in a histogram of pages.
func (t *tracker) translate(r request, count uint32, h *histogram) {
	r.weight, r.level = 1, 0
	l, distance := t.reach(&r)
	if l.waited = max(l.waited, distance); distance > 0 {
		h.add(distance, requests, 1)
	}
	h.add(l.waited, waits, float32(count))
}

// orBetter makes an outcome that of whichever of two caches does better.
func (o *outcome) orBetter(other *outcome) {
	o.request, o.wait = min(o.request, other.request), min(o.wait, other.wait)
	for s := range o.fetched {
		o.fetched[s] = min(o.fetched[s], other.fetched[s])
	}
}

// count adds an outcome, and the requests that repeat it at once and so hit.
// last is set for the last request of an instruction.
func (h *histogram) count(o *outcome, count uint32, last bool) {
	if h.worst = max(h.worst, o.wait); last {
		h.add(h.worst, stalls, float32(count))
		h.worst = 0
	}
	h.add(o.request, requests, 1)
	if count > 1 {
		h.add(0, requests, float32(count-1))
	}
	h.add(o.wait, waits, float32(count))
	h.countSectors(fetched, o.fetches, &o.fetched)
	h.countSectors(dirtied, o.dirties, &o.dirtied)
}

func (h *histogram) countSectors(what amount, sectors mem.Sectors, bins *[8]bin) {
	for sectors != 0 {
		b, count := bins[first(sectors)], float32(0)
		for ; sectors != 0 && bins[first(sectors)] == b; sectors &= sectors - 1 {
			count++
		}
		h.add(b, what, count)
	}
}

// history is what the caches that can outlast a launch have seen.
type history struct {
	// dies has the L2 of each, and pages their TLBs.
	dies, pages []tracker
	// memory is the MALL.
	memory tracker
	// coarsest is the highest level at which a launch has been sampled.
	coarsest uint8
	launches uint32

	// core and corePages are used again for each sampled cache.
	core, corePages tracker
}

func newHistory(s *Shape) *history {
	h := &history{dies: make([]tracker, s.dies), pages: make([]tracker, s.dies)}
	for i := range h.dies {
		h.dies[i].configure(s.l2Line, s.l2Fetch)
		h.pages[i].configure(s.page, s.page)
	}
	h.memory.configure(s.mallLine, s.mallFetch)
	h.corePages.configure(s.page, s.page)
	return h
}

func (h *history) request(a *access, s *site) request {
	var p mem.Packet
	a.segment.Unpack(&p)
	return request{addr: uint64(p.Addr()), moment: moment{h.launches, a.round, a.epoch}, kind: s.kind, sectors: p.Sectors, whole: p.Whole, weight: 1}
}

// followCores fills the sites' histograms of the first level, from a log in which
// each cache's accesses follow each other.
func (h *history) followCores(shape *Shape, log []access, sites []site) {
	var o outcome
	for i := range log {
		a := &log[i]
		s := &sites[a.site]
		if i == 0 || a.cache != log[i-1].cache {
			h.core.reset()
			h.corePages.reset()
			h.core.configure(shape.paths[s.path].line, shape.paths[s.path].fetch)
		}
		r := h.request(a, s)
		last := closes(log, i)
		if last {
			h.corePages.translate(r, 1, &s.corePages)
		}
		if !s.cached {
			continue
		}
		h.core.serve(&r, &o)
		s.core.count(&o, 1, last)
	}
}

// followCode has the dies' TLBs see the pages that a launch fetches code from.
func (h *history) followCode(lines []codeLine) {
	for i := range lines {
		for die := 0; lines[i].opensPage && die < len(h.pages); die++ {
			h.pages[die].reach(&request{addr: uint64(lines[i].addr), moment: moment{launch: h.launches, round: ^uint32(0)}, weight: 1})
		}
	}
}

// followDies fills the other histograms, from a log that was sampled at a level.
func (h *history) followDies(shape *Shape, log []access, sites []site, level uint8) {
	var near, far outcome
	for i := range log {
		a := &log[i]
		s, die := &sites[a.site], int(a.cache)
		r := h.request(a, s)
		h.pages[die].translate(r, a.count, &s.diePages)
		if r.level, r.weight = h.coarsest, 1<<level; !sampled(a.block(), level) {
			r.weight = 0
		}
		if s.cached && s.kind == mem.Read {
			p := &shape.paths[s.path]
			r.sectors = mem.GranuleOf(uint64(min(p.fetch, p.line))).Cover(r.sectors)
		}
		home := die
		if shape.unified {
			home = int(a.block() * 0x9e3779b97f4a7c15 >> 32 * uint64(len(h.dies)) >> 32)
		}
		if s.kind != mem.Read {
			die = home
		}
		h.dies[die].serve(&r, &near)
		last := closes(log, i)
		s.die.count(&near, a.count, last)
		switch {
		case shape.mallLine != 0:
			if s.kind == mem.Read {
				r.sectors = h.dies[die].fetch.Cover(r.sectors)
			}
			h.memory.serve(&r, &far)
			s.whole.count(&far, a.count, last)
		case shape.unified:
			if home != die {
				h.dies[home].serve(&r, &far)
				near.orBetter(&far)
			}
			s.whole.count(&near, a.count, last)
		}
	}
	h.coarsest = max(h.coarsest, level)
}
