package gpu

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/printable"
)

// A column is one heading of the CSV, and its value in the i-th row.
type column struct {
	name  string
	value func(i int, k *LaunchResult) any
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
			row[c] = cell(column.value(i, &r.Kernels[i]))
		}
		_ = out.Write(row)
	}
	out.Flush()
	return out.Error()
}

func (r *Result) columns() []column {
	columns := []column{
		{"launch", func(i int, _ *LaunchResult) any { return i + 1 }},
		{"name", func(_ int, k *LaunchResult) any { return k.Name }},
		{"gpu", func(int, *LaunchResult) any { return r.GPU }},
		{"mode", func(int, *LaunchResult) any { return r.Mode }},
		{"complete", func(_ int, k *LaunchResult) any { return k.Complete }},
	}
	for axis, name := range axes {
		columns = append(columns, column{"grid_" + name, func(_ int, k *LaunchResult) any { return k.Grid[axis] }})
	}
	for axis, name := range axes {
		columns = append(columns, column{"block_" + name, func(_ int, k *LaunchResult) any { return k.Block[axis] }})
	}
	columns = append(columns,
		column{"instructions", func(_ int, k *LaunchResult) any { return k.Instructions }},
		column{"occupancy.waves", func(_ int, k *LaunchResult) any { return k.Occupancy.Waves }},
		column{"occupancy.slots", func(_ int, k *LaunchResult) any { return k.Occupancy.Slots }},
		column{"occupancy.limiter", func(_ int, k *LaunchResult) any { return k.Occupancy.Limiter }},
	)
	if r.Mode == Functional {
		return columns
	}
	columns = append(columns,
		column{"occupancy.achieved_waves", func(_ int, k *LaunchResult) any { return k.Occupancy.AchievedWaves }},
		column{"cycles", func(_ int, k *LaunchResult) any { return k.Cycles }},
		column{"time_ns", func(_ int, k *LaunchResult) any { return k.TimeNS }},
	)
	return slices.Concat(columns,
		r.countColumns("stalls.", func(k *LaunchResult) Counts { return k.Stalls }),
		r.countColumns("", func(k *LaunchResult) Counts { return k.Counters }))
}

// countColumns makes a column of each count that any launch has.
func (r *Result) countColumns(prefix string, counts func(*LaunchResult) Counts) []column {
	all := map[string]uint64{}
	for i := range r.Kernels {
		maps.Insert(all, counts(&r.Kernels[i]).All())
	}
	var columns []column
	for _, name := range slices.Sorted(maps.Keys(all)) {
		columns = append(columns, column{prefix + name, func(_ int, k *LaunchResult) any {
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
		// Spreadsheets would run such text as a formula.
		if v = printable.Line(v); strings.IndexAny(strings.TrimSpace(v), "=+-@") == 0 {
			return "'" + v
		}
		return v
	}
	return fmt.Sprint(value)
}
