package sim

import (
	"runtime"
	"sync/atomic"
)

// Crew runs a fixed set of independent jobs over and over, on several host
// threads. A round can last only microseconds, less than it takes to wake a
// sleeping thread, so helpers spin for a while between rounds. Each thread
// prefers the same jobs in every round, which keeps their state in its cache.
type Crew struct {
	job     func(i int)
	open    []paddedFlag
	threads int
	// wake is nil until the helpers start, in the first shared round.
	wake chan struct{}

	_         cacheLine
	round     atomic.Uint32
	dismissed atomic.Bool
	sleepers  atomic.Int32
	_         cacheLine
	remaining atomic.Int32
	_         cacheLine
}

type paddedFlag struct {
	atomic.Bool
	_ cacheLine
}

// A waiting thread yields after every spinsPerYield looks, and a helper sleeps
// after spinsToSleep, which take a few hundred microseconds.
const (
	spinsPerYield = 1 << 12
	spinsToSleep  = 1 << 19
)

// NewCrew returns a crew of at most threads threads, the caller's included,
// for the jobs numbered below jobs.
func NewCrew(threads, jobs int, job func(i int)) *Crew {
	return &Crew{job: job, open: make([]paddedFlag, jobs), threads: min(threads, jobs, runtime.GOMAXPROCS(0))}
}

// Run runs every job once: on all threads if share is set, else on the caller's.
func (c *Crew) Run(share bool) {
	if !share || c.threads < 2 {
		for i := range c.open {
			c.job(i)
		}
		return
	}
	if c.wake == nil {
		c.wake = make(chan struct{}, c.threads)
		for thread := 1; thread < c.threads; thread++ {
			go c.help(thread)
		}
	}
	c.remaining.Store(int32(len(c.open)))
	for i := range c.open {
		c.open[i].Store(true)
	}
	c.round.Add(1)
	for range c.sleepers.Swap(0) {
		c.wake <- struct{}{}
	}
	c.work(0)
	for spins := 1; c.remaining.Load() > 0; spins++ {
		if spins%spinsPerYield == 0 {
			runtime.Gosched()
		}
	}
}

// Dismiss ends the helper threads.
func (c *Crew) Dismiss() {
	c.dismissed.Store(true)
	if c.wake != nil {
		close(c.wake)
	}
}

// work runs a thread's own jobs, and then those that others have not reached.
func (c *Crew) work(thread int) {
	for i := thread; i < len(c.open); i += c.threads {
		c.claim(i)
	}
	for i := len(c.open) - 1; i >= 0; i-- {
		c.claim(i)
	}
}

func (c *Crew) claim(i int) {
	if c.open[i].Load() && c.open[i].Swap(false) {
		c.job(i)
		c.remaining.Add(-1)
	}
}

// help is a helper's life. One that falls asleep just as a round begins misses
// that round, whose jobs the others then take.
func (c *Crew) help(thread int) {
	seen := uint32(0)
	for spins := 1; !c.dismissed.Load(); spins++ {
		switch round := c.round.Load(); {
		case round != seen:
			seen, spins = round, 0
			c.work(thread)
		case spins == spinsToSleep:
			c.sleepers.Add(1)
			<-c.wake
			spins = 0
		case spins%spinsPerYield == 0:
			runtime.Gosched()
		}
	}
}
