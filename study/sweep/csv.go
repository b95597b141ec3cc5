package sweep

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/printable"
)

// WriteCSV writes a heading, and a row for each point in each of its modes. A
// figure that a point lacks is left empty.
func (r *Results) WriteCSV(w io.Writer) error {
	present := map[string]uint64{}
	for _, record := range r.records {
		maps.Copy(present, record.Counts)
	}
	counts := slices.Sorted(maps.Keys(present))

	heading := []string{"workload", "size"}
	for _, axis := range r.Axes {
		heading = append(heading, axis.Key)
	}
	heading = append(heading, "mode", "status", "baseline", "speedup", "time_ns", "cycles", "elapsed_ns", "launches", "instructions")
	out := csv.NewWriter(w)
	write := func(cells []string) {
		for i := range cells {
			cells[i] = printable.Cell(cells[i])
		}
		_ = out.Write(cells) // out.Error reports the first failure
	}
	write(slices.Concat(heading, counts, []string{"error"}))
	for row := range r.rows() {
		cells := slices.Concat([]string{row.series.Workload, figure(row.series.Size)}, r.values(row), []string{
			string(row.mode), string(row.Status), strconv.FormatBool(row.cell == r.Axes.baseline()), figure(row.speedup),
			figure(row.TimeNS), figure(row.Cycles), figure(row.ElapsedNS), figure(row.Launches), figure(row.Instructions),
		})
		for _, name := range counts {
			text := ""
			if count, ok := row.Counts[name]; ok {
				text = strconv.FormatUint(count, 10)
			}
			cells = append(cells, text)
		}
		write(append(cells, row.reason()))
	}
	out.Flush()
	return out.Error()
}

// values returns a row's value on each axis.
func (r *Results) values(row row) []string {
	values := []string{r.Axes.gpu(row.cell, row.series.GPU)}
	for i := 1; i < len(r.Axes); i++ {
		values = append(values, r.Axes.value(row.cell, i))
	}
	return values
}

// figure is empty for zero, which stands for a figure that is not known.
func figure[T ~int | ~int64 | ~uint64 | ~float64](value T) string {
	if value == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(value), 'f', -1, 64)
}
