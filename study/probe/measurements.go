package probe

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/internal/csvfile"
	"github.com/lockstep/lockstep/internal/printable"
	"github.com/lockstep/lockstep/internal/suggest"
	"github.com/lockstep/lockstep/internal/textfile"
)

// columns head the CSV that the probes and the stand-alone program write.
var columns = []string{"gpu", "test", "footprint_bytes", "stride_bytes", "element_bytes", "block_threads", "row_threads", "blocks", "blocks_per_cu", "partition", "problem_size", "unit", "value"}

// cells returns a point's part of a line of CSV, from its test to its unit.
func (p Point) cells() []string {
	cells := []string{p.Test}
	for _, n := range []int{int(p.Footprint), int(p.Stride), int(p.Element), p.Threads, p.Width, p.Blocks, p.Resident} {
		cells = append(cells, strings.TrimPrefix(strconv.Itoa(n), "0"))
	}
	return append(cells, p.Partition, p.Problem, string(findTest(p.Test).unit))
}

// WriteCSV writes a row for each point, with its measurement and error if it has those.
func (r *Report) WriteCSV(w io.Writer) error { return WriteCSV(w, r) }

// WriteCSV writes several reports as one table.
func WriteCSV(w io.Writer, reports ...*Report) error {
	number := func(value float64) string { return strconv.FormatFloat(value, 'g', 7, 64) }
	records := [][]string{columns}
	for _, r := range reports {
		for _, c := range curves(r.Rows) {
			for _, row := range c.rows {
				record := slices.Concat([]string{printable.Cell(r.GPU)}, row.cells(), []string{number(row.Value)})
				if row.Measured != 0 {
					records[0] = slices.Concat(columns, []string{"measured", "error"})
					record = append(record, number(row.Measured), number(row.Error()))
				}
				records = append(records, record)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

// Measurement is a point as a real GPU ran it.
type Measurement struct {
	GPU string
	// Point has no test if no probe has the kernel that was measured.
	Point
	// Kernel is the file's name for what was measured, in the layouts where that may have no test.
	Kernel string
	Value  float64
	Unit   Unit
	// Source names who measured it, and Flag is a doubt of theirs about it.
	Source, Flag string
}

// ErrLayout is wrapped by the error for a file that is not a table of measurements that can be compared.
var ErrLayout = errors.New("it has none of the layouts of measurements")

// maxMeasurements bounds a file.
const maxMeasurements = 100_000

// ReadMeasurements reads a CSV file in any of the layouts in docs/probes.md.
func ReadMeasurements(path string) ([]Measurement, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	all, err := parseMeasurements(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return all, nil
}

func parseMeasurements(text []byte) (all []Measurement, err error) {
	var found *layout
	table, err := csvfile.Parse(text, func(names []string) bool {
		found = findLayout(names)
		return found != nil
	})
	switch {
	case errors.Is(err, csvfile.ErrNoHeading):
		return nil, fmt.Errorf("%w; it needs a heading such as %s", ErrLayout, strings.Join(columns, ","))
	case err != nil:
		return nil, err
	case len(table.Rows) > maxMeasurements:
		return nil, fmt.Errorf("it has %d rows, and the most is %d", len(table.Rows), maxMeasurements)
	}
	for _, row := range table.Rows {
		r := &record{Row: row}
		m := found.read(r)
		m.GPU, m.Source, m.Flag = row.Text("gpu"), row.Text("source"), row.Text("flag")
		if err := cmp.Or(r.err, m.check()); err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, err)
		}
		all = append(all, m)
	}
	return all, nil
}

func (m Measurement) check() error {
	t := findTest(m.Test)
	switch {
	case m.GPU == "":
		return errors.New("the gpu column is empty")
	case m.Test == "":
		return nil
	case t == nil:
		return fmt.Errorf("there is no test named %q; %s", m.Test, suggest.Hint(m.Test, Tests()))
	case m.Unit != t.unit && (m.Unit != Nanoseconds || t.unit != Cycles):
		return fmt.Errorf("%s is measured in %s, not %q", m.Test, t.unit, m.Unit)
	case m.Value < 1e-9:
		return errors.New("the measured value must be there, and above zero")
	}
	return m.Point.check()
}

// A record is a row that remembers its first error.
type record struct {
	csvfile.Row
	err error
}

func (r *record) number(column string) float64 {
	value, err := r.Number(column)
	if err == nil && (value < 0 || value > 1e15) {
		value, err = 0, fmt.Errorf("%s is %v, which is out of range", column, value)
	}
	r.err = cmp.Or(r.err, err)
	return value
}

func (r *record) count(column string) int {
	value := r.number(column)
	if value != math.Trunc(value) {
		r.err = cmp.Or(r.err, fmt.Errorf("%s is %v, and must be a whole number", column, value))
	}
	return int(value)
}

func (r *record) bytes(column string) Bytes { return Bytes(r.count(column)) }
func (r *record) kib(column string) Bytes   { return Bytes(math.Round(1024 * r.number(column))) }
func (r *record) word(column string) string { return strings.ToLower(r.Text(column)) }

func (r *record) unit() Unit {
	for _, unit := range []Unit{Cycles, Microseconds, GBPerSecond, Nanoseconds} {
		if strings.EqualFold(r.Text("unit"), string(unit)) {
			return unit
		}
	}
	return Unit(r.Text("unit"))
}

// presetOf has the names under which the presets' hardware is published, where those differ.
var presetOf = [][2]string{
	{"mi250x-gcd", "mi250x"}, {"radeonvii", "radeon7"}, {"a100-80gb", "a100"}, {"h100-sxm", "h100"}, {"k20", "k20c"},
}

// PresetName returns the name of the preset that models a measured GPU, if any does.
func PresetName(measured string) string {
	name := strings.ToLower(measured)
	for _, pair := range presetOf {
		if name == pair[0] {
			return pair[1]
		}
	}
	return name
}

// Skipped counts the measurements of a GPU that are not compared, by reason.
type Skipped struct {
	// Flagged ones are doubted by their source, and Unlike ones have no probe with the same kernel.
	Flagged, Unlike int
	// Kernels names the unlike ones, each once.
	Kernels []string
}

// DescribeUnlike says which rows have no probe.
func (s Skipped) DescribeUnlike() string {
	const most = 8
	names := printable.Line(strings.Join(s.Kernels[:min(len(s.Kernels), most)], ", "))
	if len(s.Kernels) > most {
		names += fmt.Sprintf(" and %d more", len(s.Kernels)-most)
	}
	return fmt.Sprintf("%d of kernels that no probe has (%s)", s.Unlike, names)
}

// Compare returns rows for the measurements of the GPU with a name, to be run on
// config. It keeps those of the tests that wanted accepts.
func Compare(all []Measurement, gpuName string, config *configs.Config, wanted func(test string) bool) (rows []Row, skipped Skipped) {
	for _, m := range all {
		switch {
		case PresetName(m.GPU) != PresetName(gpuName):
		case m.Test == "":
			skipped.Unlike++
			skipped.Kernels = append(skipped.Kernels, cmp.Or(m.Kernel, "unnamed"))
		case !wanted(m.Test):
		case m.Flag != "" && !strings.HasPrefix(m.Flag, "ecc_"):
			skipped.Flagged++
		default:
			if m.Unit == Nanoseconds {
				m.Value *= float64(config.Clock) / 1e9
			}
			rows = append(rows, Row{Point: m.Point, Measured: m.Value, Source: m.Source})
		}
	}
	slices.Sort(skipped.Kernels)
	skipped.Kernels = slices.Compact(skipped.Kernels)
	return rows, skipped
}

// Against returns the probe's rows for the measurements in a file: those of the
// named GPU, or else of the file's only one, or else of the config's own.
// It also says what it left out.
func (p Probe) Against(path, gpuName string, config *configs.Config, choice Choice, every int) (rows []Row, note string, err error) {
	all, err := ReadMeasurements(path)
	if err != nil {
		return nil, "", err
	}
	var names []string
	for _, m := range all {
		names = append(names, m.GPU)
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) == 1 {
		gpuName = cmp.Or(gpuName, names[0])
	}
	gpuName = cmp.Or(gpuName, config.Name)
	var present []string
	rows, skipped := Compare(all, gpuName, config, func(test string) bool {
		if !slices.Contains(present, test) {
			present = append(present, test)
		}
		return p.Covers(test) && choice.Has(test)
	})
	switch {
	case len(all) == 0:
		return nil, "", fmt.Errorf("%s has a heading and no rows", path)
	case !slices.ContainsFunc(names, func(name string) bool { return PresetName(name) == PresetName(gpuName) }):
		return nil, "", fmt.Errorf("%s has no rows for %s; name a GPU of it with --device; %s", path, gpuName, suggest.List(names))
	case len(rows) == 0:
		return nil, "", fmt.Errorf("%s has no unflagged rows of %s for the chosen tests of probe %s; the tests that it has for that GPU are: %s",
			path, gpuName, p.Name, cmp.Or(strings.Join(present, ", "), "none"))
	}
	if name, unmet := choice.Unmet(TestsOf(rows)); unmet {
		return nil, "", fmt.Errorf("%s has no unflagged rows of %s for the test %q of probe %s", path, gpuName, name, p.Name)
	}
	kept := Thin(rows, every)
	note = fmt.Sprintf("Compared with %d of %d rows of %s", len(kept), len(rows), gpuName)
	if len(kept) < len(rows) {
		note += " (--every 1 takes all)"
	}
	if skipped.Flagged > 0 {
		note += fmt.Sprintf("; left out are %d that are flagged", skipped.Flagged)
	}
	if skipped.Unlike > 0 {
		note += "; left out are " + skipped.DescribeUnlike()
	}
	return kept, note + ".", nil
}

// TestsOf returns the test of each row.
func TestsOf(rows []Row) []string {
	tests := make([]string, len(rows))
	for i, r := range rows {
		tests[i] = r.Test
	}
	return tests
}
