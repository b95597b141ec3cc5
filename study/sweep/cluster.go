package sweep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file holds all that is assumed of Slurm's commands, with the manual page for each.

// commandTime bounds a command. sbatch itself retries a full queue for two minutes.
const commandTime = 5 * time.Minute

// slurmCommand returns a command's standard output. The user's defaults for
// squeue and scancel are dropped, since they would hide jobs or ask questions.
func slurmCommand(ctx context.Context, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SQUEUE_") || strings.HasPrefix(variable, "SCANCEL_") || strings.HasPrefix(variable, "SBATCH_WAIT=")
	})
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s failed (%w): %s", name, err, bytes.TrimSpace(exit.Stderr))
	}
	return string(out), err
}

// arrayLimit returns the most tasks that an array may have.
func arrayLimit(ctx context.Context) (int, error) {
	config, err := slurmCommand(ctx, "scontrol", "show", "config")
	limit := arrayLimitIn(config)
	if limit == 0 {
		err = errors.New("this cluster has job arrays turned off (MaxArraySize is 0); run the sweep without --slurm, inside a job")
	}
	return limit, err
}

// arrayLimitIn follows slurm.conf(5): an index must be below MaxArraySize,
// max_array_tasks may limit their number further, and each counts towards MaxJobCount.
func arrayLimitIn(config string) int {
	limit := MaxPoints
	for _, match := range regexp.MustCompile(`(?i)\b(?:MaxArraySize|max_array_tasks|MaxJobCount) *= *(\d+)`).FindAllStringSubmatch(config, -1) {
		if n, err := strconv.Atoi(match[1]); err == nil {
			limit = min(limit, n)
		}
	}
	return limit
}

// reservedOptions of sbatch(1) would keep a sweep from finding or following its jobs.
var reservedOptions = []string{"--array", "-a", "--job-name", "-J", "--clusters", "--cluster", "-M", "--wait", "-W", "--wrap", "--test-only"}

func checkSbatchOptions(options []string) error {
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		switch {
		case !strings.HasPrefix(option, "-") || option == "-" || option == "--" || strings.ContainsAny(name, " \t"):
			return fmt.Errorf("%q is not one option of sbatch; give each as --sbatch=--NAME=VALUE", option)
		case slices.Contains(reservedOptions, name) || slices.Contains(reservedOptions, name[:min(2, len(name))]):
			return fmt.Errorf("sbatch's %s cannot be passed on, since the sweep names, numbers and waits for its own jobs; "+
				"--jobs limits how many run at once, and SLURM_CLUSTERS chooses a cluster", name)
		}
	}
	return nil
}

// jobScript holds none of the user's text. Its arguments are the executable and the array's folder.
const jobScript = `#!/bin/sh
exec "$1" ` + WorkerVerb + ` "$2/$SLURM_ARRAY_TASK_ID.json" >"$2/$SLURM_ARRAY_TASK_ID.log" 2>&1
`

// errQueueFull is wrapped by an error that a smaller array, or a later one, may not meet.
var errQueueFull = errors.New("the cluster takes no more jobs")

// sbatch submits tasks 0 to n-1. The user's options override those before them.
// The script names its own log, since sbatch would expand a % in the path.
func (s Slurm) sbatch(ctx context.Context, name string, n int, scriptAndArgs ...string) error {
	indexes := fmt.Sprintf("--array=0-%d", n-1)
	if s.Jobs > 0 {
		indexes += fmt.Sprintf("%%%d", s.Jobs)
	}
	defaults := []string{"--output=" + os.DevNull}
	if s.Threads > 0 {
		defaults = append(defaults, fmt.Sprintf("--cpus-per-task=%d", s.Threads))
	}
	// A last option that lacks its value takes the first of these, which is not needed.
	ours := []string{"--parsable", "--job-name=" + name, indexes}
	_, err := slurmCommand(ctx, "sbatch", slices.Concat(defaults, s.Options, ours, scriptAndArgs)...)
	if err != nil && regexp.MustCompile(`MaxSubmit|job submit limit|temporarily una`).MatchString(err.Error()) {
		return fmt.Errorf("%w: %w", errQueueFull, err)
	}
	return err
}

// A jobState is one of the JOB STATE CODES of squeue(1), or empty for a job that Slurm does not know.
type jobState string

const completed jobState = "COMPLETED"

// live takes a state that it does not know for one that may yet run.
func (s jobState) live() bool {
	return !slices.Contains([]jobState{"", completed, "BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"}, s)
}

// A job is one task of an array.
type job struct {
	array string
	index int
}

// A queue holds the states of this user's jobs.
type queue map[job]jobState

func squeue(ctx context.Context) (queue, error) {
	out, err := slurmCommand(ctx, "squeue", "--noheader", "--all", "--array", "--states=all", "--user="+strconv.Itoa(os.Getuid()), "--format=%K %T %j")
	return parseQueue(out), err
}

// parseQueue reads lines of an index, a state and a name. Tasks that were
// cancelled before they started may share a line, and are left out as unknown.
func parseQueue(text string) queue {
	q := queue{}
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) == 3 && strings.HasPrefix(fields[2], arrayPrefix) {
			if index, err := strconv.Atoi(fields[0]); err == nil {
				q[job{fields[2], index}] = jobState(fields[1])
			}
		}
	}
	return q
}

func scancel(ctx context.Context, array string) error {
	_, err := slurmCommand(ctx, "scancel", "--user="+strconv.Itoa(os.Getuid()), "--name="+array)
	return err
}
