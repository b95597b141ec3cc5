package grid

import (
	"hash/maphash"

	"github.com/lockstep/lockstep/isa"
)

// Watchdog finds launches that can never finish.
//
// While no wave starts or ends and no byte of memory changes, it notes each
// wave's fingerprint and waits for it to recur. If every wave keeps coming back
// to its own, or waits for one that does, nothing will ever change. A wave that
// is merely slow never matches, so a long computation is not mistaken for a hang.
type Watchdog struct {
	shares []*Share
	// events is the shares' count when progress was last seen.
	events uint64
	// A period ends when the shares have executed deadline instructions. Periods
	// double while they find nothing, so a loop of any length is caught in time.
	deadline, period uint64
	watch            uint32
	watching         bool
	// strikes counts consecutive periods in which all waves were stuck, with
	// scratchpads whose hash was shared.
	strikes int
	shared  uint64
	seed    maphash.Seed
}

const (
	// The first period is this many instructions, and more for each resident wave.
	firstPeriod   = 1 << 16
	periodPerWave = 256
	// A fingerprint costs as much as dozens of instructions, so a wave's is
	// compared only on every so many returns to the same instruction.
	visitsPerLook = 4
	// strikesToHang guards against seeing a wave's last turn of a loop that it
	// is about to leave because the scratchpad changed.
	strikesToHang = 3
)

// Watch starts afresh on the shares of all running launches.
func (d *Watchdog) Watch(shares []*Share) {
	d.shares, d.events, d.seed = shares, ^uint64(0), maphash.MakeSeed()
}

// Hung reports whether the launches can never finish. Call it after each commit,
// with whether that changed memory.
func (d *Watchdog) Hung(memoryChanged bool) bool {
	var events, executed, waves uint64
	for _, s := range d.shares {
		events, executed = events+s.events, executed+s.Executed
		if len(s.Resident) > 0 {
			waves += uint64(len(s.Resident) * len(s.Resident[0].Waves))
		}
	}
	switch {
	case memoryChanged || events != d.events:
		d.events, d.period = events, firstPeriod+periodPerWave*waves
		if d.watching {
			d.setWatch(false)
		}
	case executed < d.deadline:
		return false
	case !d.watching:
		d.setWatch(true)
	case !d.strike():
		d.period *= 2
		d.setWatch(true)
	}
	d.deadline = executed + d.period
	return d.strikes >= strikesToHang
}

// setWatch has the waves forget their fingerprints, and note new ones or none.
func (d *Watchdog) setWatch(on bool) {
	d.watching, d.strikes = on, 0
	d.watch++
	for _, s := range d.shares {
		s.watch = 0
		if on {
			s.watch = d.watch
		}
	}
}

// strike ends a period, and reports whether every wave was stuck in it.
func (d *Watchdog) strike() bool {
	stuck := true
	for _, s := range d.shares {
		for _, g := range s.Resident {
			stuck = g.stuck(d.watch) && stuck
		}
	}
	if !stuck {
		return false
	}
	var hash maphash.Hash
	hash.SetSeed(d.seed)
	for _, s := range d.shares {
		for _, g := range s.Resident {
			if g.state != nil {
				_, _ = hash.Write(g.state.Shared()) // It never fails.
			}
		}
	}
	if d.strikes > 0 && hash.Sum64() != d.shared {
		return false
	}
	d.shared = hash.Sum64()
	d.strikes++
	return true
}

// stuck reports whether no wave of the group got anywhere since the last call.
func (g *Group) stuck(watch uint32) bool {
	stuck, atBarrier, barrierBlocked := true, false, false
	for i := range g.Waves {
		w := &g.Waves[i]
		recurred := w.loop.watch == watch && w.loop.recurred
		w.loop.starved = w.Core != nil && w.Core.Starved()
		switch {
		case recurred:
			barrierBlocked = barrierBlocked || !w.loop.passesBarrier
		case w.loop.starved:
			barrierBlocked = true
		case w.Stop == isa.StopBarrier:
			atBarrier = true
		case w.Stop != isa.StopDone:
			stuck = false
		}
		w.loop.recurred = false
	}
	// A group that is done, and only waits for its timing, is about to make room.
	return stuck && barrierBlocked || stuck && !atBarrier && g.running > 0
}

// loopWatch looks for one wave's return to an earlier state.
type loopWatch struct {
	watch       uint32
	next        uint32
	fingerprint uint64
	visits      uint32

	recurred, passesBarrier, starved bool
}

func (l *loopWatch) observe(watch uint32, w *Wave) {
	switch {
	case w.Stop == isa.StopCommit:
		// The state is incomplete until the atomic returns.
		return
	case l.watch != watch:
		*l = loopWatch{watch: watch, next: w.Next(), fingerprint: w.state.Fingerprint()}
	case !l.recurred && w.Next() == l.next:
		if l.visits++; l.visits%visitsPerLook == 0 {
			l.recurred = w.state.Fingerprint() == l.fingerprint
		}
	}
	l.passesBarrier = l.passesBarrier || w.Stop == isa.StopBarrier
}
