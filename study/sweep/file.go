package sweep

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/suggest"
	"github.com/lockstep/lockstep/internal/textfile"
	"github.com/lockstep/lockstep/study/workload"
)

// studySchema is the version of the study file's format. A file without one is of version 1.
const studySchema = 1

// studyFile is a study as it is written.
type studyFile struct {
	Schema    int             `toml:"schema"`
	GPUs      []string        `toml:"gpus"`
	Mode      string          `toml:"mode"`
	Kernels   string          `toml:"kernels"`
	MaxCycles int64           `toml:"max_cycles"`
	Timeout   string          `toml:"timeout"`
	Rerun     int             `toml:"rerun"`
	Inputs    []string        `toml:"inputs"`
	Set       map[string]any  `toml:"set"`
	Vary      map[string]any  `toml:"vary"`
	Baseline  map[string]any  `toml:"baseline"`
	Workload  []workloadEntry `toml:"workload"`
}

type workloadEntry struct {
	Name    string   `toml:"name"`
	Sizes   []int    `toml:"sizes"`
	Program string   `toml:"program"`
	Args    []string `toml:"args"`
}

// Load reads a study file.
func Load(path string) (*Study, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	study, err := parseStudy(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	study.Dir = filepath.Dir(path)
	return study, nil
}

func parseStudy(text []byte) (*Study, error) {
	var f studyFile
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&f)
	if f.Schema > studySchema {
		return nil, tooNew(f.Schema, studySchema)
	} else if err != nil {
		return nil, explainTOML(text, err)
	}
	s := &Study{GPUs: f.GPUs, Inputs: f.Inputs, Rerun: f.Rerun,
		Method: Method{Mode: cmp.Or(gpu.Mode(f.Mode), gpu.Timing), Kernels: f.Kernels, MaxCycles: gpu.Cycles(f.MaxCycles)}}
	if s.Timeout, err = time.ParseDuration(cmp.Or(f.Timeout, "0")); err != nil {
		return nil, fmt.Errorf(`timeout: %q is not a time such as "90s" or "2h"`, f.Timeout)
	}
	for i, entry := range f.Workload {
		if (entry.Name == "") == (entry.Program == "") {
			return nil, fmt.Errorf("workload %d needs either a name (a sample, launch file or source file) or a program", i+1)
		}
		spec := workload.Spec{Name: entry.Name + entry.Program, Program: entry.Program != "", Args: entry.Args}
		s.Workloads = append(s.Workloads, Workload{spec, entry.Sizes})
	}
	var setErr, baselineErr error
	s.Vary = flatten("", f.Vary)
	s.Set, setErr = settingsOf("set", f.Set)
	s.Baseline, baselineErr = settingsOf("baseline", f.Baseline)
	return s, cmp.Or(setErr, baselineErr)
}

func tooNew(have, know int) error {
	return fmt.Errorf("its schema is %d, and this Lockstep reads up to %d; use a later release", have, know)
}

// flatten lists a table's keys in alphabetical order, whether they are written
// l2.size or "l2.size".
func flatten(prefix string, table map[string]any) (axes []Axis) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		axis := Axis{Key: prefix + key}
		switch value := table[key].(type) {
		case map[string]any:
			axes = append(axes, flatten(axis.Key+".", value)...)
			continue
		case []any:
			for _, item := range value {
				axis.Values = append(axis.Values, fmt.Sprint(item))
			}
		default:
			axis.Values = []string{fmt.Sprint(value)}
		}
		axes = append(axes, axis)
	}
	return axes
}

func settingsOf(section string, table map[string]any) (settings []string, err error) {
	for _, axis := range flatten("", table) {
		if len(axis.Values) != 1 {
			return nil, fmt.Errorf("%s takes one value under [%s]; a list belongs under [vary]", axis.Key, section)
		}
		settings = append(settings, axis.Key+"="+axis.Values[0])
	}
	return settings, nil
}

// explainTOML rewords the decoder's errors, which speak of Go types.
func explainTOML(text []byte, err error) error {
	strict, unknown := errors.AsType[*toml.StrictMissingError](err)
	if unknown {
		err = &strict.Errors[0]
	}
	at, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := at.Position()
	problem := strings.TrimPrefix(at.Error(), "toml: ")
	switch {
	case unknown:
		problem = unknownKey(at.Key())
	case strings.HasPrefix(problem, "cannot decode") || strings.HasPrefix(problem, "cannot store"):
		problem = "the wrong kind of value: text goes in quotes, gpus, sizes, args and inputs in [ ], and each workload under [[workload]]"
	default:
		problem = "not valid TOML: " + cmp.Or(textfile.Lookalike(text, line), problem)
	}
	return fmt.Errorf("line %d: %s", line, problem)
}

func unknownKey(key toml.Key) string {
	name, known := key[0], tomlKeys[studyFile]()
	if strings.EqualFold(name, "workload") && len(key) > 1 {
		if name = key[1]; slices.Contains(known, name) {
			return fmt.Sprintf("%q belongs above the first [section]", name)
		}
		known = tomlKeys[workloadEntry]()
	}
	return fmt.Sprintf("unknown key %q; %s", name, suggest.Hint(name, known))
}

func tomlKeys[T any]() (keys []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		keys = append(keys, field.Tag.Get("toml"))
	}
	return keys
}
