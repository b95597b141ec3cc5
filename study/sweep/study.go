// Package sweep runs workloads on every combination of some GPUs and config
// values, on this machine or on a Slurm cluster, and compares the results.
//
// A [Study] is expanded into points, each with a key that covers all that its
// result depends on. The points that the folder lacks are grouped into tasks.
// A task runs in a process of its own, which saves each point as it ends, so
// the folder is the only state. The package does not search: it runs the whole grid.
package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/suggest"
	"github.com/lockstep/lockstep/study/workload"
)

// MaxPoints is the most points that a study may have.
const MaxPoints = 100_000

// Study says which points to run.
type Study struct {
	// Dir is the folder that paths start from, and in which programs run.
	Dir       string
	Workloads []Workload
	// GPUs are presets or config files. With none, each workload gets the preset that fits it.
	GPUs []string
	// Set holds settings of the form KEY=VALUE, for every point.
	Set  []string
	Vary []Axis
	// Baseline holds settings that choose among the varied values, or among the
	// GPUs as gpu=NAME. For any other key, the baseline has the first value.
	Baseline []string
	// Inputs are further files on which every result depends.
	Inputs []string
	// Rerun is how many of each workload's fastest points to run again in timing mode.
	Rerun int
	Method
}

// Method is how each point is run.
type Method struct {
	Mode gpu.Mode `json:"mode"`
	// Kernels, if set, chooses the launches to time, as [gpu.ParseSelection] reads it.
	Kernels   string     `json:"kernels,omitzero"`
	MaxCycles gpu.Cycles `json:"max_cycles,omitzero"`
	// Timeout, if not zero, limits the host's time for one point.
	Timeout time.Duration `json:"timeout_ns,omitzero"`
}

// Workload is a workload at some sizes. Without any, a sample has its default.
type Workload struct {
	Spec  workload.Spec
	Sizes []int
}

// Axis is a config key and the values that it takes.
type Axis struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
	// Baseline is the index of the baseline's value.
	Baseline int `json:"baseline"`
}

// gpuKey names the axis of GPUs, which comes first in every grid.
const gpuKey = "gpu"

// ParseAxis reads KEY=VALUE,VALUE.
func ParseAxis(text string) (Axis, error) {
	key, list, ok := strings.Cut(text, "=")
	if !ok {
		return Axis{}, fmt.Errorf("%q gives no values: write KEY=VALUE,VALUE, like l2.size=2MiB,4MiB", text)
	}
	axis := Axis{Key: strings.TrimSpace(key)}
	for value := range strings.SplitSeq(list, ",") {
		axis.Values = append(axis.Values, unquoted(value))
	}
	return axis, nil
}

func unquoted(value string) string { return strings.Trim(value, " \t\"'") }

func (m Method) options() (options gpu.Options, err error) {
	mode, err := findMode(m.Mode)
	if err != nil {
		return options, err
	}
	options = gpu.Options{Mode: mode.runsAs, MaxCycles: m.MaxCycles}
	if m.Kernels != "" {
		if options.Timed, err = gpu.ParseSelection(m.Kernels); err != nil {
			return options, fmt.Errorf("kernels: %w", err)
		}
	}
	if m.Timeout < 0 {
		return options, errors.New("the timeout cannot be negative; 0 sets none")
	}
	return options, options.Check()
}

// check covers what needs neither a config nor a file.
func (s *Study) check() error {
	if _, err := s.options(); err != nil {
		return err
	}
	switch {
	case len(s.Workloads) == 0:
		return errors.New("the study has no workload; name a sample, a launch file or a program")
	case s.Rerun < 0:
		return errors.New("the number of points to rerun cannot be negative")
	case s.Rerun > 0 && !modes[s.Mode].estimates:
		return fmt.Errorf("rerun times the best points of a predicted sweep, and this one is in %s mode", s.Mode)
	}
	points := 0.0
	for _, w := range s.Workloads {
		if !utf8.ValidString(label(w.Spec)) {
			return fmt.Errorf("%q is not UTF-8, so it cannot be stored; rename it", label(w.Spec))
		}
		points += float64(max(1, len(w.Sizes)))
	}
	points *= float64(max(1, len(s.GPUs)))
	for _, axis := range s.Vary {
		points *= float64(len(axis.Values))
	}
	if points > MaxPoints {
		return fmt.Errorf("the study has %.0f points, and the limit is %d; vary fewer keys or values at a time", math.Min(points, 1e18), MaxPoints)
	}
	return nil
}

// grid returns the study's axes. Without GPUs, that axis has one empty value.
func (s *Study) grid() (grid, error) {
	axes := grid{{Key: gpuKey, Values: []string{""}}}
	if len(s.GPUs) > 0 {
		axes[0].Values = s.GPUs
		if err := axes[0].check(); err != nil {
			return nil, err
		}
	}
	for _, axis := range s.Vary {
		isSet := func(setting string) bool { key, _ := splitSetting(setting); return key == axis.Key }
		switch {
		case axis.Key == gpuKey || axis.Key == "size":
			return nil, fmt.Errorf("%s is not a config key; list its values after --%[1]s, or as %[1]ss in a study file", axis.Key)
		case axes.index(axis.Key) >= 0:
			return nil, fmt.Errorf("%s is varied twice; give all its values in one list", axis.Key)
		case slices.ContainsFunc(s.Set, isSet):
			return nil, fmt.Errorf("%s is both set and varied; choose one", axis.Key)
		}
		if err := axis.check(); err != nil {
			return nil, err
		}
		axes = append(axes, axis)
	}
	for _, setting := range s.Baseline {
		key, value := splitSetting(setting)
		i := axes.index(key)
		if i < 0 || axes[i].Values[0] == "" {
			return nil, fmt.Errorf("baseline: %q is not varied; write KEY=VALUE with a key that is", key)
		}
		if axes[i].Baseline = slices.Index(axes[i].Values, value); axes[i].Baseline < 0 {
			return nil, fmt.Errorf("baseline: %s never has the value %q; %s", key, value, suggest.List(axes[i].Values))
		}
	}
	return axes, nil
}

func splitSetting(setting string) (key, value string) {
	key, value, _ = strings.Cut(setting, "=")
	return strings.TrimSpace(key), unquoted(value)
}

func (a Axis) check() error {
	if len(a.Values) == 0 || slices.Contains(a.Values, "") {
		return fmt.Errorf("%s has an empty value or list; put one value between each pair of commas", a.Key)
	}
	seen := map[string]bool{}
	for _, value := range a.Values {
		if seen[value] {
			return fmt.Errorf("%s has the value %s twice", a.Key, value)
		}
		seen[value] = true
	}
	return nil
}

// label is a workload as the user wrote it.
func label(spec workload.Spec) string {
	return strings.Join(append([]string{spec.Name}, spec.Args...), " ")
}

// A grid numbers the combinations of its axes' values, the last axis changing fastest.
type grid []Axis

func (g grid) index(key string) int {
	return slices.IndexFunc(g, func(a Axis) bool { return a.Key == key })
}

func (g grid) size() int {
	n := 1
	for _, axis := range g {
		n *= len(axis.Values)
	}
	return n
}

// stride is how far apart the neighbours along an axis are.
func (g grid) stride(axis int) int { return g[axis+1:].size() }

// at returns which of an axis's values a cell has.
func (g grid) at(cell, axis int) int { return cell / g.stride(axis) % len(g[axis].Values) }

// with returns the cell that differs from another only in having this value of an axis.
func (g grid) with(cell, axis, value int) int { return cell + (value-g.at(cell, axis))*g.stride(axis) }

func (g grid) value(cell, axis int) string { return g[axis].Values[g.at(cell, axis)] }

func (g grid) baseline() (cell int) {
	for i, axis := range g {
		cell = g.with(cell, i, axis.Baseline)
	}
	return cell
}

// settings returns a cell's config values as KEY=VALUE.
func (g grid) settings(cell int) (settings []string) {
	for i := 1; i < len(g); i++ {
		settings = append(settings, g[i].Key+"="+g.value(cell, i))
	}
	return settings
}

// gpu returns a cell's GPU, which is the fitting one if the study names none.
func (g grid) gpu(cell int, fitting string) string { return cmp.Or(g.value(cell, 0), fitting) }
