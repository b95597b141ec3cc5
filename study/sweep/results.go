package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
)

// Results is a study's points, with the records that they have. Its JSON form
// is the index by which a folder is read again.
type Results struct {
	Schema  int    `json:"schema"`
	Version string `json:"version"`
	Method
	Set    []string `json:"set,omitzero"`
	Axes   grid     `json:"axes"`
	Series []Series `json:"series"`

	// id is the same for every run of one study.
	id      digest
	records map[digest]*Record
}

// Series is a workload at one size.
type Series struct {
	Workload string `json:"workload"`
	// Size is 0 unless it is a sample.
	Size int `json:"size,omitzero"`
	// GPU is the preset that fits it, if the study names none.
	GPU string `json:"gpu,omitzero"`
	// Points has a key for each cell of the grid, and Reruns for those that were also timed.
	Points []digest       `json:"points"`
	Reruns map[int]digest `json:"reruns,omitzero"`
}

func (s *Series) name() string {
	if s.Size == 0 {
		return s.Workload
	}
	return s.Workload + " " + strconv.Itoa(s.Size)
}

func newResults(p *plan) *Results {
	r := &Results{Schema: folderSchema, Version: gpu.Version(), Method: p.study.Method, Set: p.study.Set, Axes: p.grid, records: map[digest]*Record{}}
	var subjects []subject
	for _, s := range p.series {
		r.Series, subjects = append(r.Series, s.Series), append(subjects, s.subject)
	}
	r.id = digestOf(subjects, r.Axes, r.Set, r.Mode, r.Kernels, r.MaxCycles)
	return r
}

func (r *Results) saveIndex(f folder) error {
	return writeJSON(f.path(sweepsDir, string(r.id)+".json"), r)
}

// save writes the study's own files, and makes it the folder's latest.
func (r *Results) save(f folder) error {
	return cmp.Or(r.saveIndex(f),
		outfile.Write(f.path(sweepsDir, string(r.id)+".csv"), r.WriteCSV),
		outfile.Write(f.path(latestCSV), r.WriteCSV),
		outfile.Write(f.path(latestPlot), r.WriteSVG))
}

// Open reads the sweeps in a folder as they were stored, the latest last. It
// needs none of their workloads.
func Open(path string) ([]*Results, error) {
	f := folder(path)
	entries, err := os.ReadDir(f.path(sweepsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var indexes []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".json" {
			indexes = append(indexes, info)
		}
	}
	if len(indexes) == 0 {
		return nil, fmt.Errorf("%s holds no sweep; name the folder that was given to --out", path)
	}
	slices.SortStableFunc(indexes, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	all := make([]*Results, len(indexes))
	for i, info := range indexes {
		index := f.path(sweepsDir, info.Name())
		if all[i], err = openIndex(f, index); err != nil {
			return nil, fmt.Errorf("%s: %w", index, err)
		}
	}
	return all, nil
}

func openIndex(f folder, path string) (*Results, error) {
	r := &Results{records: map[digest]*Record{}}
	err := readJSON(path, r)
	if r.Schema > folderSchema {
		return nil, tooNew(r.Schema, folderSchema)
	} else if err != nil || !r.sound() {
		return nil, errors.Join(errors.New("it is damaged; delete it, and run its sweep again, which keeps the points"), err)
	}
	for row := range r.rows() {
		if record := f.load(row.key); record != nil {
			r.records[row.key] = record
		}
	}
	return r, nil
}

// sound reports whether every index in r is in range.
func (r *Results) sound() bool {
	size := 1
	for _, axis := range r.Axes {
		if size *= len(axis.Values); axis.Baseline < 0 || axis.Baseline >= len(axis.Values) || size > MaxPoints {
			return false
		}
	}
	return len(r.Axes) > 0 && len(r.Series) > 0 && !slices.ContainsFunc(r.Series, func(s Series) bool { return len(s.Points) != size })
}

// A row is a point in one mode.
type row struct {
	series *Series
	cell   int
	mode   gpu.Mode
	key    digest
	*Record
	// speedup is over the baseline in the same mode, and 0 if either has no time.
	speedup float64
}

var pending = &Record{Status: Pending}

func (r *Results) record(key digest) *Record { return cmp.Or(r.records[key], pending) }

func (r *Results) newRow(s *Series, cell int, mode gpu.Mode, key, baseline digest) row {
	record := r.record(key)
	return row{s, cell, mode, key, record, ratio(r.record(baseline).TimeNS, record.TimeNS)}
}

func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

func (r *Results) row(s *Series, cell int) row {
	return r.newRow(s, cell, r.Mode, s.Points[cell], s.Points[r.Axes.baseline()])
}

// rerun returns a cell's row in timing mode, if it was chosen for that.
func (r *Results) rerun(s *Series, cell int) (row, bool) {
	key, ok := s.Reruns[cell]
	return r.newRow(s, cell, gpu.Timing, key, s.Reruns[r.Axes.baseline()]), ok
}

// rows yields every point, each followed by its rerun.
func (r *Results) rows() iter.Seq[row] {
	return func(yield func(row) bool) {
		for i := range r.Series {
			for cell := range r.Series[i].Points {
				if !yield(r.row(&r.Series[i], cell)) {
					return
				}
				if rerun, ok := r.rerun(&r.Series[i], cell); ok && !yield(rerun) {
					return
				}
			}
		}
	}
}

func (r *Results) time(s *Series, cell int) float64 { return r.record(s.Points[cell]).TimeNS }

// ranked returns the cells that have a time, the fastest first.
func (r *Results) ranked(s *Series) []int {
	cells := slices.DeleteFunc(numbers(len(s.Points)), func(cell int) bool { return r.time(s, cell) == 0 })
	slices.SortStableFunc(cells, func(a, b int) int { return cmp.Compare(r.time(s, a), r.time(s, b)) })
	return cells
}

// effects returns the speed-up that each value of an axis gives over the
// baseline's value, or 0 where that is not known. It is the geometric mean over
// the pairs of points that differ in nothing else.
func (r *Results) effects(s *Series, axis int) []float64 {
	values := len(r.Axes[axis].Values)
	effects, pairs := make([]float64, values), make([]float64, values)
	for cell := range s.Points {
		if speedup := ratio(r.time(s, r.Axes.with(cell, axis, r.Axes[axis].Baseline)), r.time(s, cell)); speedup > 0 {
			effects[r.Axes.at(cell, axis)] += math.Log(speedup)
			pairs[r.Axes.at(cell, axis)]++
		}
	}
	for i := range effects {
		if pairs[i] > 0 {
			effects[i] = math.Exp(effects[i] / pairs[i])
		}
	}
	return effects
}

// ErrFailed is wrapped by the error for points that faulted or failed.
var ErrFailed = errors.New("no result")

// Err reports the points that have ended badly. If all of those only gave wrong
// outputs, it wraps [gpu.ErrMismatch], and otherwise [ErrFailed].
func (r *Results) Err() error {
	counts := map[Status]int{}
	for row := range r.rows() {
		counts[row.Status]++
	}
	var err error
	if counts[Wrong] > 0 {
		err = fmt.Errorf("%s gave a %w", points(counts[Wrong]), gpu.ErrMismatch)
	}
	if n := counts[Faulted] + counts[Failed]; n > 0 {
		err = errors.Join(err, fmt.Errorf("%s gave %w", points(n), ErrFailed))
	}
	return err
}

func points(n int) string { return english.Plural(n, "point", "") }
