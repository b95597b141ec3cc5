package timing

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
	"github.com/lockstep/lockstep/timing/grid"
)

func (h *Hang) Error() string {
	return "deadlock: the kernel can never finish\n  " + strings.Join(h.Waits, "\n  ")
}

const (
	progressInterval = 100 * time.Millisecond
	// Cancellation and progress are looked at after this many epochs, or this
	// many instructions, so that the host's clock is read rarely.
	pollEpochs       = 256
	pollInstructions = 1 << 14
)

// supervisor does what both modes do between epochs, on one thread: it commits
// memory, and decides whether the launches go on.
type supervisor struct {
	config  *configs.Config
	options Options
	memory  *space.Space
	// views has one for each compute die.
	views []*space.View

	// jobs has those that are running, oldest first, and shares all of theirs.
	jobs         []*Job
	shares       []*grid.Share
	watchdog     grid.Watchdog
	epochs       uint64
	nextPoll     uint64
	lastProgress time.Time
}

func newSupervisor(c *configs.Config, memory *space.Space, options Options) supervisor {
	s := supervisor{config: c, options: options, memory: memory}
	for range c.Compute.Dies {
		s.views = append(s.views, memory.NewView())
	}
	return s
}

// dies returns the first compute die of a device, and one past its last.
func (s *supervisor) dies(device int) (first, end int) {
	each := len(s.views) / s.config.Devices()
	return device * each, (device + 1) * each
}

func (s *supervisor) HasQueue(device int) bool {
	free := s.config.Dispatch.Queues
	for _, job := range s.jobs {
		if job.device == device {
			free--
		}
	}
	return free > 0
}

// begin deals a launch to a device's dies.
func (s *supervisor) begin(job *Job, launch isa.Launch, device int, at sim.Cycle) error {
	occupancy, err := OccupancyOf(s.config, launch.Resources(), launch.Grid().Count())
	if err != nil {
		return err
	}
	first, end := s.dies(device)
	*job = Job{Start: at, End: at, Stats: Stats{Occupancy: occupancy}, launch: launch, device: device, shares: grid.Deal(launch, s.views[first:end])}
	job.server, _ = launch.(isa.Server)
	s.jobs, s.shares = append(s.jobs, job), append(s.shares, job.shares...)
	return nil
}

// end removes a job.
func (s *supervisor) end(job *Job) {
	s.jobs = slices.DeleteFunc(s.jobs, func(other *Job) bool { return other == job })
	s.shares = slices.DeleteFunc(s.shares, func(share *grid.Share) bool { return slices.Contains(job.shares, share) })
	job.shares = nil
}

// resume prepares to go on, after the caller may have changed anything.
func (s *supervisor) resume() {
	s.watchdog.Watch(s.shares)
	s.nextPoll, s.lastProgress = 0, time.Now()
}

// endEpoch returns an error if the run must stop. If helpComing is set,
// something that is not yet running may change memory.
func (s *supervisor) endEpoch(ctx context.Context, now sim.Cycle, helpComing bool) error {
	changed := s.memory.Commit(s.views...)
	for _, job := range s.jobs {
		changed = job.server != nil && job.server.Serve() || changed
	}
	executed := uint64(0)
	for _, share := range s.shares {
		if share.Fault != nil {
			return share.Fault
		}
		if share.Deadlock != nil {
			return &Hang{Waits: share.Deadlock.Explain()}
		}
		executed += share.Executed
	}
	if s.watchdog.Hung(changed || helpComing) {
		return &Hang{Waits: grid.Explain(s.shares, s.memory)}
	}

	if s.epochs++; s.epochs%pollEpochs != 0 && executed < s.nextPoll {
		return nil
	}
	s.nextPoll = executed + pollInstructions
	if s.options.Progress != nil && len(s.jobs) > 0 && time.Since(s.lastProgress) >= progressInterval {
		s.lastProgress = time.Now()
		s.options.Progress(s.jobs[0].progress(now))
	}
	return ctx.Err()
}

// culprit returns the job that has faulted, or else the oldest, or nil.
func (s *supervisor) culprit() *Job {
	for _, job := range s.jobs {
		if slices.ContainsFunc(job.shares, func(share *grid.Share) bool { return share.Fault != nil || share.Deadlock != nil }) {
			return job
		}
	}
	if len(s.jobs) == 0 {
		return nil
	}
	return s.jobs[0]
}

func (j *Job) progress(now sim.Cycle) Progress {
	p := Progress{Job: j, Groups: j.launch.Grid().Count(), Cycles: max(now-j.Start, 0)}
	for _, share := range j.shares {
		p.GroupsDone += share.Ended
		p.Instructions += share.Executed
	}
	return p
}

// executed reports whether all the job's workgroups have ended.
func (j *Job) executed() bool {
	return !slices.ContainsFunc(j.shares, func(share *grid.Share) bool { return !share.Done() })
}
