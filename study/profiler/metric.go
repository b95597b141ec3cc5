// Package profiler speaks the language of the vendors' profilers. It writes a
// result as rocprofv3 and Nsight Compute would, and reads what they write.
//
// The names and formulas are data, in metrics.txt. A counter that the model
// lacks has no row there, and so is absent rather than zero.
package profiler

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/suggest"
)

//go:embed metrics.txt
var table string

// Metric is a vendor's counter, or a figure derived from some.
type Metric struct {
	Name, Unit string
	Formula
}

// Metrics returns those of a target, in the order of the table.
func Metrics(target string) []Metric {
	metrics, err := parseTable(table, target)
	if err != nil {
		panic(err) // a test parses the table for every target
	}
	return metrics
}

func parseTable(text, target string) (metrics []Metric, err error) {
	defined := map[string]Formula{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		cells := strings.Split(line, "|")
		if len(cells) != 4 {
			return nil, fmt.Errorf("%q does not have four cells", line)
		}
		if !slices.ContainsFunc(strings.Fields(cells[0]), func(prefix string) bool { return strings.HasPrefix(target, prefix) }) {
			continue
		}
		m := Metric{Name: strings.TrimSpace(cells[1]), Unit: strings.TrimSpace(cells[2])}
		if _, twice := defined[m.Name]; twice {
			return nil, fmt.Errorf("%s is defined twice for %s", m.Name, target)
		}
		if m.Formula, err = parseFormula(cells[3], defined); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		metrics, defined[m.Name] = append(metrics, m), m.Formula
	}
	return metrics, nil
}

// choose returns a target's metrics of some names, or all if there are none.
func choose(target string, names []string) ([]Metric, error) {
	all := Metrics(target)
	if len(names) == 0 {
		return all, nil
	}
	var known []string
	for _, m := range all {
		known = append(known, m.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the model has no counter %q on %s; %s", name, target, suggest.Hint(name, known))
		}
	}
	return slices.DeleteFunc(all, func(m Metric) bool { return !slices.Contains(names, m.Name) }), nil
}
