package profiler

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/csvfile"
	"github.com/lockstep/lockstep/internal/textfile"
)

// Duration is the name under which a launch's time is read, in nanoseconds.
const Duration = "gpu__time_duration.sum"

// Reading is a counter's value as a profiler printed it.
type Reading struct {
	Value float64
	// Step is the worth of its last digit.
	Step float64
}

// Profile has what was read of each kernel, by its bare name, and of each
// counter: a reading for every launch, pass and file.
type Profile map[string]map[string][]Reading

// Median returns the middle reading of a kernel's counter.
func (p Profile) Median(kernel, counter string) (Reading, bool) {
	all := slices.SortedFunc(slices.Values(p[kernel][counter]), func(a, b Reading) int { return cmp.Compare(a.Value, b.Value) })
	if len(all) == 0 {
		return Reading{}, false
	}
	return all[len(all)/2], true
}

// mostFiles bounds the passes of one folder.
const mostFiles = 1000

// Files returns a path or, if that is a folder, the files of counters below it.
func Files(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && (entry.Name() == "pmc_perf.csv" || strings.HasSuffix(name, "counter_collection.csv")) {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	if err == nil && (len(files) == 0 || len(files) > mostFiles) {
		err = fmt.Errorf("%s has %d files named pmc_perf.csv or *counter_collection.csv, and from 1 to %d are needed; name the files themselves", path, len(files), mostFiles)
	}
	return files, err
}

// Read reads some metrics, and the time, from files of rocprof, rocprofv3,
// rocprof-compute or ncu.
func Read(files []string, metrics []Metric) (Profile, error) {
	p := Profile{}
	for _, path := range files {
		text, err := textfile.Read(path)
		if err != nil {
			return nil, err
		}
		if err := p.parse(text, metrics); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return p, nil
}

// A reader takes the rows of one file.
type reader struct {
	// wanted has the name of each counter, by that name and by its capitals.
	wanted map[string]string
	// sums adds up the instances of a counter within a launch.
	sums map[sumKey]Reading
}

type sumKey struct {
	kernel, launch, counter string
	// instances is set for a sum that the file leaves to its reader.
	instances bool
}

func isHeading(names []string) bool {
	return slices.Contains(names, "kernel_name") || slices.Contains(names, "kernelname")
}

// withoutLog blanks ncu's messages, of which there is one for each launch.
func withoutLog(text []byte) (rest []byte) {
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte("==")) {
			line = []byte("\n")
		}
		rest = append(rest, line...)
	}
	return rest
}

func (p Profile) parse(text []byte, metrics []Metric) error {
	table, err := csvfile.Parse(withoutLog(text), isHeading)
	if errors.Is(err, csvfile.ErrNoHeading) {
		return errors.New("no line is a heading with a kernel's name; give the CSV of rocprof, rocprofv3, rocprof-compute or ncu --csv")
	} else if err != nil {
		return err
	}
	r := reader{map[string]string{strings.ToUpper(Duration): Duration}, map[sumKey]Reading{}}
	for _, m := range metrics {
		// LDSBankConflict and LdsBankConflict are different metrics.
		capitals := strings.ToUpper(m.Name)
		r.wanted[m.Name], r.wanted[capitals] = m.Name, cmp.Or(r.wanted[capitals], m.Name)
	}
	var units csvfile.Row
	for i, row := range table.Rows {
		key := sumKey{kernel: bareName(first(row, "kernel_name", "kernelname")), launch: strconv.Itoa(i)}
		switch {
		case key.kernel == "" && i == 0:
			units = row
		case key.kernel == "":
		case table.Has("counter_name"):
			key.launch = row.Text("process_id") + " " + row.Text("dispatch_id")
			err = r.add(key, row.Text("counter_name"), row, "counter_value", "")
		case table.Has("metric_name"):
			// Sections may repeat a metric, so its rows are not added up.
			err = r.add(key, row.Text("metric_name"), row, "metric_value", row.Text("metric_unit"))
		default:
			err = r.addColumns(key, table.Heading, row, units)
		}
		if err = cmp.Or(err, r.addTimestamps(key, row)); err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
	}
	p.take(r.sums)
	return nil
}

func (p Profile) take(sums map[sumKey]Reading) {
	for key, reading := range sums {
		if _, summed := sums[sumKey{key.kernel, key.launch, key.counter, false}]; key.instances && summed {
			continue
		}
		if p[key.kernel] == nil {
			p[key.kernel] = map[string][]Reading{}
		}
		p[key.kernel][key.counter] = append(p[key.kernel][key.counter], reading)
	}
}

// first returns the first of some cells that is not empty.
func first(row csvfile.Row, columns ...string) (text string) {
	for _, column := range columns {
		text = cmp.Or(text, row.Text(column))
	}
	return text
}

// bareName drops what profilers add to a kernel's name: parameters, ".kd", " [clone .kd]".
func bareName(name string) string {
	if end := strings.IndexAny(name, "(.["); end >= 0 {
		name = name[:end]
	}
	return strings.TrimSpace(strings.TrimPrefix(name, "void "))
}

func (r *reader) addColumns(key sumKey, heading []string, row, units csvfile.Row) error {
	for _, name := range heading {
		column, unit := strings.ToLower(name), ""
		if units.Line != 0 {
			unit = units.Text(column)
		}
		if err := r.add(key, name, row, column, unit); err != nil {
			return err
		}
	}
	return nil
}

// add reads a cell, if it is of a wanted counter or of an instance of one.
func (r *reader) add(key sumKey, name string, row csvfile.Row, column, unit string) error {
	name, _, key.instances = strings.Cut(name, "[")
	if key.counter = cmp.Or(r.wanted[name], r.wanted[strings.ToUpper(name)]); key.counter == "" {
		key.counter, key.instances = r.wanted[strings.ToUpper(name)+"_SUM"], true
	}
	if text := row.Text(column); key.counter == "" || text == "" || strings.EqualFold(text, "n/a") || strings.EqualFold(text, "nan") {
		return nil
	}
	reading, err := readingOf(row, column)
	if err != nil {
		return err
	}
	scale, err := scaleOf(key.counter, unit)
	r.sums[key] = Reading{r.sums[key].Value + reading.Value*scale, reading.Step * scale}
	return err
}

func (r *reader) addTimestamps(key sumKey, row csvfile.Row) error {
	for _, pair := range [][2]string{{"start_timestamp", "end_timestamp"}, {"beginns", "endns"}} {
		start, errStart := row.Number(pair[0])
		end, errEnd := row.Number(pair[1])
		if key.counter = Duration; end > start && key.kernel != "" {
			r.sums[key] = Reading{end - start, 1}
		}
		if err := cmp.Or(errStart, errEnd); err != nil {
			return err
		}
	}
	return nil
}

func readingOf(row csvfile.Row, column string) (Reading, error) {
	text, point := row.Text(column), ".,"
	value, err := row.Number(column)
	if err != nil {
		if grouped, _ := regexp.MatchString(`^\d{1,3}(,\d{3})+(\.\d+)?$`, text); grouped {
			value, err = strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
			point = "."
		}
	}
	// A number with a 1 in the place of its last digit is that digit's worth.
	digits, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	unit := "1"
	if at := strings.LastIndexAny(digits, point); at >= 0 && at < len(digits)-1 {
		unit = "0." + strings.Repeat("0", len(digits)-at-2) + "1"
	}
	step, _ := strconv.ParseFloat(unit+"e"+cmp.Or(exponent, "0"), 64)
	return Reading{value, step}, err
}

// scaleOf undoes ncu's scaling of a unit, to nanoseconds or by powers of 1,000.
func scaleOf(counter, unit string) (float64, error) {
	if counter == Duration {
		scale := map[string]float64{"": 1, "ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[strings.TrimSuffix(unit, "econd")]
		if scale == 0 {
			return 0, fmt.Errorf("%s is in %q, which is no unit of time; run ncu with --print-units base", counter, unit)
		}
		return scale, nil
	}
	scale := 1.0
	for _, prefix := range []string{"K", "M", "G", "T"} {
		if scale *= 1000; strings.HasPrefix(unit, prefix) {
			return scale, nil
		}
	}
	return 1, nil
}
