package timing

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/grid"
)

func (h *Hang) Error() string {
	return "deadlock: the kernel can never finish\n  " + strings.Join(h.Waits, "\n  ")
}

var errSpent = errors.New("an earlier launch was cut short, so this GPU cannot run another")

const (
	progressInterval = 100 * time.Millisecond
	// Cancellation and progress are looked at after this many epochs, or this
	// many instructions, so that the host's clock is read rarely.
	pollEpochs       = 256
	pollInstructions = 1 << 14
)

// supervisor does what both modes do between epochs, on one thread: it commits
// memory, and decides whether the launch goes on.
type supervisor struct {
	options Options
	memory  *space.Space
	// views has one for each compute die.
	views []*space.View
	spent bool

	// The current launch.
	launch       isa.Launch
	shares       []*grid.Share
	watchdog     *grid.Watchdog
	epochs       uint64
	nextPoll     uint64
	lastProgress time.Time
}

func newSupervisor(memory *space.Space, dies int, options Options) supervisor {
	s := supervisor{options: options, memory: memory}
	for range dies {
		s.views = append(s.views, memory.NewView())
	}
	return s
}

// begin deals a launch to the dies.
func (s *supervisor) begin(launch isa.Launch, observers []isa.Observer) {
	s.launch, s.shares = launch, grid.Deal(launch, s.views, observers)
	s.watchdog = grid.NewWatchdog(s.shares)
	s.epochs, s.nextPoll, s.lastProgress = 0, 0, time.Now()
}

// endEpoch returns an error if the launch, now cycles old, must stop.
func (s *supervisor) endEpoch(ctx context.Context, cycles sim.Cycle) error {
	changed := s.memory.Commit(s.views...)
	progress := Progress{Cycles: cycles}
	for _, share := range s.shares {
		if share.Fault != nil {
			return share.Fault
		}
		progress.GroupsDone += share.Ended
		progress.Instructions += share.Executed
	}
	if s.watchdog.Hung(changed) {
		return &Hang{Waits: grid.Explain(s.shares, s.memory)}
	}

	if s.epochs++; s.epochs%pollEpochs != 0 && progress.Instructions < s.nextPoll {
		return nil
	}
	s.nextPoll = progress.Instructions + pollInstructions
	if s.options.Progress != nil && time.Since(s.lastProgress) >= progressInterval {
		progress.Groups, s.lastProgress = s.launch.Grid().Count(), time.Now()
		s.options.Progress(progress)
	}
	return ctx.Err()
}

func (s *supervisor) done() bool {
	for _, share := range s.shares {
		if !share.Done() {
			return false
		}
	}
	return true
}
