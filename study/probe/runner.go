package probe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
)

// Runner measures points on simulated GPUs, each on a device of its own.
type Runner struct {
	// Threads is the most points to run at once, or zero for every host core.
	Threads int
	// Full runs every point at the length that suits real hardware, to show that
	// shortening changed nothing. It takes 30 to 1,000 times as long.
	Full bool
	// Mode may be predict mode for applications. Other tests are always timed.
	Mode gpu.Mode
	// Store, if set, keeps finished points between runs.
	Store *Store
	// Progress, if set, is called after each point, by one goroutine at a time.
	Progress func(done, total int)
}

// Measure fills in the value of each row. It refuses them all before it runs any,
// if one cannot run.
func (r *Runner) Measure(ctx context.Context, config *configs.Config, rows []Row) error {
	// Rows may share a point. The largest go first, so that the threads end together.
	byPoint := map[Point][]*Row{}
	var points []Point
	for i := range rows {
		p := rows[i].Point
		if _, _, err := planPoint(config, p, r.Full); err != nil {
			return err
		}
		if byPoint[p] = append(byPoint[p], &rows[i]); len(byPoint[p]) == 1 {
			points = append(points, p)
		}
	}
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(b.Footprint, a.Footprint) })

	group, running := errgroup.WithContext(ctx)
	group.SetLimit(min(cmp.Or(r.Threads, runtime.GOMAXPROCS(0)), runtime.GOMAXPROCS(0)))
	var lock sync.Mutex
	done := 0
	for _, p := range points {
		group.Go(func() error {
			value, err := r.measure(running, config, p)
			if err != nil {
				return fmt.Errorf("%v: %w", p, err)
			}
			lock.Lock()
			defer lock.Unlock()
			for _, row := range byPoint[p] {
				row.Value, row.Unit = value, findTest(p.Test).unit
			}
			if done++; r.Progress != nil {
				r.Progress(done, len(points))
			}
			return nil
		})
	}
	return group.Wait()
}

func (r *Runner) measure(ctx context.Context, config *configs.Config, p Point) (float64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	made, m, err := planPoint(config, p, r.Full)
	if err != nil {
		return 0, err
	}
	var cycles float64
	if KindOf(p.Test) == Applications {
		cycles, err = r.timeApplication(ctx, m.Config, p)
	} else {
		// Keyed by the plan, points that differ only in name are run once.
		cycles, err = r.Store.Value(m.Config, fmt.Sprint(*made), func() (float64, error) { return simulate(ctx, m, made) })
	}
	return made.value(cycles, findTest(p.Test).unit, m.Clock), err
}

// Store is a folder of finished results, with a small file for each.
type Store struct{ dir, build string }

// OpenStore creates the folder if need be. Only results of the same build are
// found again, and if that is not named it is a hash of this executable.
func OpenStore(dir, build string) (*Store, error) {
	if build == "" {
		path, err := os.Executable()
		if err != nil {
			return nil, err
		}
		program, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		build = fmt.Sprintf("%x", sha256.Sum256(program))
	}
	return &Store{dir, build}, os.MkdirAll(dir, 0o777)
}

// Value returns the stored result of an experiment on a GPU, or else computes and
// stores it. A nil Store only computes.
func (s *Store) Value(config *configs.Config, experiment string, compute func() (float64, error)) (value float64, err error) {
	if s == nil {
		return compute()
	}
	key, err := json.Marshal([]any{s.build, config, experiment})
	if err != nil {
		return 0, err
	}
	path := filepath.Join(s.dir, fmt.Sprintf("%.16x.json", sha256.Sum256(key)))
	if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &value) == nil && value > 0 {
		return value, nil
	}
	if value, err = compute(); err != nil {
		return 0, err
	}
	return value, outfile.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}
