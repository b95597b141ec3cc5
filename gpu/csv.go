package gpu

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/printable"
)

// A column is one heading of the CSV, and its value in the i-th row.
type column struct {
	name  string
	value func(k *LaunchResult) any
}

// WriteCSV writes a heading and one row for each launch.
func (r *Result) WriteCSV(w io.Writer) error {
	columns := r.columns()
	row := make([]string, len(columns))
	for c, column := range columns {
		row[c] = column.name
	}
	out := csv.NewWriter(w)
	_ = out.Write(row) // out.Error reports the first failure
	for i := range r.Kernels {
		for c, column := range columns {
			row[c] = cell(column.value(&r.Kernels[i]))
		}
		_ = out.Write(row)
	}
	out.Flush()
	return out.Error()
}

func (r *Result) columns() []column {
	columns := []column{
		{"launch", func(k *LaunchResult) any { return k.Launch }},
		{"name", func(k *LaunchResult) any { return k.Name }},
		{"gpu", func(*LaunchResult) any { return r.GPU }},
		{"mode", func(k *LaunchResult) any { return map[bool]Mode{false: Functional, true: r.Mode}[k.Timed] }},
		{"complete", func(k *LaunchResult) any { return k.Complete }},
	}
	for axis, name := range axes {
		columns = append(columns, column{"grid_" + name, func(k *LaunchResult) any { return k.Grid[axis] }})
	}
	for axis, name := range axes {
		columns = append(columns, column{"block_" + name, func(k *LaunchResult) any { return k.Block[axis] }})
	}
	columns = append(columns,
		column{"device", func(k *LaunchResult) any { return k.Device }},
		column{"stream", func(k *LaunchResult) any { return k.Stream }},
		column{"instructions", func(k *LaunchResult) any { return k.Instructions }},
		column{"occupancy.waves", func(k *LaunchResult) any { return k.Occupancy.Waves }},
		column{"occupancy.slots", func(k *LaunchResult) any { return k.Occupancy.Slots }},
		column{"occupancy.limiter", func(k *LaunchResult) any { return k.Occupancy.Limiter }},
	)
	if r.Mode == Functional {
		return columns
	}
	timed := []column{
		{"occupancy.achieved_waves", func(k *LaunchResult) any { return k.Occupancy.AchievedWaves }},
		{"cycles", func(k *LaunchResult) any { return k.Cycles }},
		{"time_ns", func(k *LaunchResult) any { return k.TimeNS }},
		{"start_ns", func(k *LaunchResult) any { return k.StartNS }},
	}
	if r.Mode == Predict {
		timed = append(timed, column{"bottleneck", func(k *LaunchResult) any { return k.Bottleneck }})
	}
	for _, c := range slices.Concat(timed,
		r.countColumns("stalls.", func(k *LaunchResult) Counts { return k.Stalls }),
		r.countColumns("", func(k *LaunchResult) Counts { return k.Counters })) {
		columns = append(columns, column{c.name, func(k *LaunchResult) any {
			if !k.Timed {
				return ""
			}
			return c.value(k)
		}})
	}
	return columns
}

// countColumns makes a column of each count that any launch has.
func (r *Result) countColumns(prefix string, counts func(*LaunchResult) Counts) []column {
	all := map[string]uint64{}
	for i := range r.Kernels {
		maps.Insert(all, counts(&r.Kernels[i]).All())
	}
	var columns []column
	for _, name := range slices.Sorted(maps.Keys(all)) {
		columns = append(columns, column{prefix + name, func(k *LaunchResult) any {
			count, _ := counts(k).Get(name)
			return count
		}})
	}
	return columns
}

func cell(value any) string {
	switch v := value.(type) {
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case string:
		return printable.Cell(v)
	}
	return fmt.Sprint(value)
}
