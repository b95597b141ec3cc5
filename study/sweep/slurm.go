package sweep

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/lockstep/lockstep/internal/outfile"
)

// Slurm runs tasks as job arrays. The folder, the workloads and this executable
// must have the same paths on every node.
//
// An array's tasks are written to a folder that has the array's name before it
// is submitted. Slurm's queue and those folders thus tell a later sweep which
// points are under way, whenever this one is killed.
type Slurm struct {
	// Options are passed on to sbatch.
	Options []string
	// Jobs, if not zero, is the most tasks of an array that run at once, and
	// Threads the CPUs to ask for each.
	Jobs, Threads int
}

const (
	arrayPrefix = "lockstep-"
	// mostAttempts is how often a point is submitted before it has failed.
	mostAttempts = 3
	// The queue is read at a tenth of the time so far, within these bounds.
	leastPoll, mostPoll = 500 * time.Millisecond, 30 * time.Second
	// settleTime is how long a shared file system may hide a file that a job has written.
	settleTime = 90 * time.Second
	// outageTime is how long the controller may stay silent.
	outageTime = 15 * time.Minute
)

// Check reports why nothing can be submitted, if that is known without asking the cluster.
func (s Slurm) Check() error {
	if err := checkSbatchOptions(s.Options); err != nil {
		return err
	}
	for _, name := range []string{"sbatch", "squeue", "scancel", "scontrol"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("--slurm needs %s, which is not in PATH; run it on a cluster's login node", name)
		}
	}
	return nil
}

// An attempt follows a task through the cluster.
type attempt struct {
	*task
	// job is zero while the task waits to be submitted.
	job  job
	made int
	// completed is when the job was first seen to have ended well.
	completed time.Time
}

// A session follows one batch.
type session struct {
	Slurm
	*batch
	limit int
	open  []*attempt
	// arrays are those that were submitted or taken over.
	arrays []string
}

func (s Slurm) run(ctx context.Context, b *batch) (err error) {
	c := &session{Slurm: s, batch: b}
	for _, t := range b.tasks {
		c.open = append(c.open, &attempt{task: t})
	}
	if c.limit, err = arrayLimit(ctx); err == nil {
		err = c.follow(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return c.cancel(ctx)
	case err != nil && slices.ContainsFunc(c.open, func(a *attempt) bool { return a.job != job{} }):
		return fmt.Errorf("%w\nthe jobs that were submitted go on", err)
	}
	return err
}

func (c *session) cancel(ctx context.Context) error {
	for _, array := range c.arrays {
		if err := scancel(context.WithoutCancel(ctx), array); err != nil {
			c.Note(fmt.Sprintf("The jobs named %s may still run: %v", array, err))
		}
	}
	for _, a := range c.open {
		c.collect(a.task)
	}
	return ctx.Err()
}

func (c *session) follow(ctx context.Context) error {
	start := time.Now()
	var heard time.Time
	for silent := false; ; {
		q, err := squeue(ctx)
		switch {
		case err == nil:
			heard, silent = time.Now(), false
			if err := c.step(ctx, q); err != nil || len(c.open) == 0 {
				return err
			}
		case ctx.Err() != nil || time.Since(heard) > outageTime:
			return err
		case !silent:
			c.Note(fmt.Sprintf("Slurm does not answer; still trying: %v", err))
			silent = true
		}
		if err := pause(ctx, min(max(time.Since(start)/10, leastPoll), mostPoll)); err != nil {
			return err
		}
	}
}

// step reads the folder after the queue, so that a job that has ended and left
// no record is truly lost.
func (c *session) step(ctx context.Context, q queue) error {
	for _, a := range c.open {
		if c.collect(a.task) && a.job != (job{}) && !q[a.job].live() {
			if err := c.ended(a, q[a.job]); err != nil {
				return err
			}
		}
	}
	c.open = slices.DeleteFunc(c.open, func(a *attempt) bool { return len(a.Points) == 0 })
	waiting := slices.DeleteFunc(slices.Clone(c.open), func(a *attempt) bool { return a.job != job{} })
	return c.submitAll(ctx, c.adopt(waiting, q))
}

// ended deals with a job that has left points without a record.
func (c *session) ended(a *attempt, state jobState) error {
	if state == completed && a.completed.IsZero() {
		a.completed = time.Now()
	}
	if time.Since(a.completed) < settleTime {
		return nil
	}
	how := cmp.Or(string(state), "gone from the queue")
	if a.made < mostAttempts {
		c.Note(fmt.Sprintf("Task %d of %s is lost (%s); submitting it again.", a.job.index, a.job.array, how))
		a.job, a.completed = job{}, time.Time{}
		return nil
	}
	var log tail
	if text, err := os.ReadFile(c.jobPath(a.job, ".log")); err == nil {
		_, _ = log.Write(text)
	} else {
		how += ", with no log; every node must see the folder and Lockstep at the same paths"
	}
	return c.fail(a.task, fmt.Sprintf("its job was lost %d times (%s)", a.made, how), log.take())
}

func (c *session) jobPath(j job, extension string) string {
	return c.folder.path(slurmDir, j.array, strconv.Itoa(j.index)+extension)
}

// adopt attaches tasks to the live jobs of earlier sweeps that hold all their
// points, and returns the others.
func (c *session) adopt(waiting []*attempt, q queue) []*attempt {
	if len(waiting) == 0 {
		return nil
	}
	holders := map[digest]job{}
	for j, state := range q {
		var t task
		if state.live() && !slices.Contains(c.arrays, j.array) && readJSON(c.jobPath(j, ".json"), &t) == nil {
			for _, p := range t.Points {
				holders[p.Key] = j
			}
		}
	}
	before := len(waiting)
	waiting = slices.DeleteFunc(waiting, func(a *attempt) bool {
		j, held := holders[a.Points[0].Key]
		if !held || slices.ContainsFunc(a.Points, func(p point) bool { return holders[p.Key] != j }) {
			return false
		}
		if a.job, a.made = j, a.made+1; !slices.Contains(c.arrays, j.array) {
			c.arrays = append(c.arrays, j.array)
		}
		return true
	})
	if len(waiting) < before {
		c.Note(fmt.Sprintf("Reattached to %s in the queue.", english.Plural(before-len(waiting), "job", "")))
	}
	return waiting
}

// submitAll submits as much as the cluster takes now.
func (c *session) submitAll(ctx context.Context, waiting []*attempt) error {
	for len(waiting) > 0 && ctx.Err() == nil {
		n := min(len(waiting), c.limit)
		switch err := c.submit(ctx, waiting[:n]); {
		case err == nil:
			waiting = waiting[n:]
		case !errors.Is(err, errQueueFull):
			return err
		case len(waiting) < len(c.open):
			return nil // there will be room when some of ours have ended
		case n == 1:
			return err
		default:
			c.limit = n / 2
		}
	}
	return ctx.Err()
}

func (c *session) submit(ctx context.Context, attempts []*attempt) error {
	name := arrayPrefix + rand.Text()[:12]
	dir, script := c.folder.path(slurmDir, name), c.folder.path(slurmDir, name, "job.sh")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for i, a := range attempts {
		if err := writeJSON(c.jobPath(job{name, i}, ".json"), a.task); err != nil {
			return err
		}
	}
	if err := outfile.Write(script, func(w io.Writer) error { _, err := io.WriteString(w, jobScript); return err }); err != nil {
		return err
	}
	// An sbatch that fails, or is interrupted, may still have submitted the array.
	c.arrays = append(c.arrays, name)
	err := c.sbatch(ctx, name, len(attempts), script, c.executable, dir)
	if errors.Is(err, errQueueFull) {
		c.arrays = c.arrays[:len(c.arrays)-1]
		_ = os.RemoveAll(dir) // only tidiness depends on it
	}
	if err != nil {
		return err
	}
	for i, a := range attempts {
		a.job, a.made = job{name, i}, a.made+1
	}
	c.Note(fmt.Sprintf("Submitted %s as %s.", english.Plural(len(attempts), "job", ""), name))
	return nil
}
