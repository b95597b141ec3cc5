package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
)

// Local runs tasks on this machine, each in a process of its own, so that one
// that is killed or runs out of memory takes no other with it.
type Local struct {
	// Jobs is the most points that run at once, and Threads the host threads that
	// they share. Both default to every core.
	Jobs, Threads int
}

const (
	// graceTime is how long a worker has to end of its own accord.
	graceTime = 5 * time.Second
	// echoTime is how far apart one signal may reach the processes of a group.
	echoTime = 100 * time.Millisecond
)

func (l Local) run(ctx context.Context, b *batch) error {
	threads := cmp.Or(l.Threads, runtime.GOMAXPROCS(0))
	jobs := min(cmp.Or(l.Jobs, threads), len(b.tasks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(jobs)
	for _, t := range b.tasks {
		t.Threads = max(1, threads/jobs)
		group.Go(func() error {
			// Another sweep in the folder may have done some meanwhile.
			if ctx.Err() != nil || !b.collect(t) {
				return ctx.Err()
			}
			return runProcess(ctx, b, t)
		})
	}
	return group.Wait()
}

func runProcess(ctx context.Context, b *batch, t *task) error {
	cmd := exec.CommandContext(ctx, b.executable, WorkerVerb)
	var log tail
	lifeline, inErr := cmd.StdinPipe()
	reports, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	cmd.Stderr, cmd.WaitDelay, cmd.Cancel = &log, graceTime, lifeline.Close
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot start a worker: %w", err)
	}
	_ = json.NewEncoder(lifeline).Encode(t) // Wait tells why a worker did not read it
	var stopped error
	for decoder := json.NewDecoder(reports); ; {
		var r report
		if decoder.Decode(&r) != nil {
			break
		}
		if r.Stopped != "" {
			stopped = errors.New(r.Stopped)
		} else {
			b.load(r.Saved)
		}
	}
	exit := cmd.Wait()
	if !b.collect(t) || stopped != nil {
		return stopped
	}
	if err := pause(ctx, echoTime); err != nil {
		return err
	}
	return b.fail(t, fmt.Sprintf("its process ended without a result (%v)", cmp.Or(exit, errors.New("exit status 0"))), log.take())
}

// pause waits, unless the context ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
