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
					byWhat[what] = &kind{what: what, first: g.nameWave(i)}
					kinds = append(kinds, byWhat[what])
				}
				byWhat[what].waves++
			}
		}
	}

	var lines []string
	words := isa.WordsFor(shares[0].launch)
	for _, k := range kinds {
		if k.waves > 1 {
			k.first += fmt.Sprintf(" and %d more", k.waves-1)
		}
		lines = append(lines, k.first+": "+k.what)
	}
	if others > 0 {
		lines = append(lines, fmt.Sprintf("%d more %ss: waiting in other places", others, words.Wave))
	}
	if waiting > 0 {
		lines = append(lines, fmt.Sprintf("%d %ss: waiting to start, which they cannot until a resident one ends", waiting, words.Group))
	}
	return lines
}

func (g *Group) nameWave(i int) string {
	words := isa.WordsFor(g.share.launch)
	return fmt.Sprintf("%s %d of %s %s", words.Wave, i, words.Group, g.ID.Position())
}

// Explain says where the waves of a deadlocked group wait.
func (g *Group) Explain() (lines []string) {
	for i := range g.Waves {
		w := &g.Waves[i]
		if w.Stop != isa.StopBarrier || i > 0 && g.Waves[i-1].Stop == w.Stop && g.Waves[i-1].meeting == w.meeting {
			continue
		}
		lines = append(lines, fmt.Sprintf("%s: waiting at barrier %d, which %d of %d have reached, and no other can",
			g.nameWave(i), w.meeting.Barrier, g.barriers.arrived[w.meeting.Barrier], cmp.Or(uint16(w.meeting.Waves), g.barriers.live)))
	}
	return lines
}

func (w *Wave) explain(memory *space.Space) string {
	launch := w.group.share.launch
	wave := isa.WordsFor(launch).Wave
	switch {
	case w.loop.starved:
		return "waiting for an issue slot that the looping " + wave + "s never leave free"
	case w.Stop == isa.StopBarrier && !w.group.loopsThroughBarrier():
		return "waiting at a barrier for a " + wave + " that never reaches it"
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
