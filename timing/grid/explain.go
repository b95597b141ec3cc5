package grid

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
)

// maxWaits bounds the kinds of waiter that an explanation lists.
const maxWaits = 8

// Explain says who waits for what in a launch that has hung: a line for each
// kind of waiter.
func Explain(shares []*Share, memory *space.Space) []string {
	type kind struct {
		what, first string
		waves       int
	}
	var kinds []*kind
	byWhat := map[string]*kind{}
	var others int
	var waiting uint64
	for _, s := range shares {
		waiting += s.Waiting()
		for _, g := range s.Resident {
			for i := range g.Waves {
				if g.Waves[i].Stop == isa.StopDone {
					continue
				}
				what := g.Waves[i].explain(memory)
				if byWhat[what] == nil && len(kinds) == maxWaits {
					others++
					continue
				}
				if byWhat[what] == nil {
					byWhat[what] = &kind{what: what, first: fmt.Sprintf("wave %d of workgroup (%d, %d, %d)", i, g.ID[0], g.ID[1], g.ID[2])}
					kinds = append(kinds, byWhat[what])
				}
				byWhat[what].waves++
			}
		}
	}

	var lines []string
	for _, k := range kinds {
		if k.waves > 1 {
			k.first += fmt.Sprintf(" and %d more", k.waves-1)
		}
		lines = append(lines, k.first+": "+k.what)
	}
	if others > 0 {
		lines = append(lines, fmt.Sprintf("%d more waves: waiting in other places", others))
	}
	if waiting > 0 {
		lines = append(lines, fmt.Sprintf("%d workgroups: waiting to start, which they cannot until a resident one ends", waiting))
	}
	return lines
}

// Explain says where the waves of a deadlocked group wait.
func (g *Group) Explain() (lines []string) {
	for i := range g.Waves {
		w := &g.Waves[i]
		if w.Stop != isa.StopBarrier || i > 0 && g.Waves[i-1].Stop == w.Stop && g.Waves[i-1].meeting == w.meeting {
			continue
		}
		lines = append(lines, fmt.Sprintf("wave %d of workgroup (%d, %d, %d): waiting at barrier %d, which %d of %d waves have reached, and no other can",
			i, g.ID[0], g.ID[1], g.ID[2], w.meeting.Barrier, g.barriers.arrived[w.meeting.Barrier], cmp.Or(uint16(w.meeting.Waves), g.barriers.live)))
	}
	return lines
}

func (w *Wave) explain(memory *space.Space) string {
	launch := w.group.share.launch
	switch {
	case w.loop.starved:
		return "waiting for an issue slot that the looping waves never leave free"
	case w.Stop == isa.StopBarrier && !w.group.loopsThroughBarrier():
		return "waiting at a barrier for a wave that never reaches it"
	}
	where := fmt.Sprintf("at `%s`", launch.Text(w.loop.next))
	switch addr, shared, ok := w.state.LastRead(); {
	case !ok:
		return "looping for ever " + where
	case shared:
		return fmt.Sprintf("spinning %s on shared memory at offset %#x, which nothing will change", where, uint64(addr))
	default:
		return fmt.Sprintf("spinning %s on %s, which nothing will change", where, memory.Describe(addr))
	}
}

// loopsThroughBarrier reports whether all the group's waves keep passing barriers.
func (g *Group) loopsThroughBarrier() bool {
	for i := range g.Waves {
		if w := &g.Waves[i]; w.Stop != isa.StopDone && (w.loop.watch != g.share.watch || !w.loop.passesBarrier) {
			return false
		}
	}
	return true
}
