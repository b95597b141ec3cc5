package accuracy

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/internal/printable"
	"github.com/lockstep/lockstep/study/probe"
)

// omissions says what a verdict leaves out, since a misspelt heading, kernel or GPU would otherwise go unseen.
func (j *Job) omissions(v *Verdict) (all []string) {
	say := func(format string, args ...any) { all = append(all, printable.Line(fmt.Sprintf(format, args...))) }
	if len(j.unread) > 0 {
		say("Left out are files in none of the layouts of measurements: %s.", strings.Join(j.unread, ", "))
	}
	if len(v.Unmodelled) > 0 {
		say("Left out are GPUs that have no preset: %s.", strings.Join(v.Unmodelled, ", "))
	}
	for _, config := range j.GPUs {
		if _, skipped := j.compare(probe.Applications, config); skipped.Unlike > 0 {
			say("Left out of the rows of %s are %s.", config.Name, skipped.DescribeUnlike())
		}
	}
	var tests []string
	for _, f := range v.Findings {
		tests = append(tests, probe.TestsOf(f.Rows)...)
	}
	for _, name := range j.Choice.Tests {
		if _, unmet := (probe.Choice{Tests: []string{name}}).Unmet(tests); unmet && len(tests) > 0 {
			say("Nothing was judged by %s.", name)
		}
	}
	return all
}

// strangers names the GPUs that have measurements of a suite, and neither a preset nor a config in the job.
func (j *Job) strangers() (names []string) {
	known := configs.Presets()
	for _, config := range j.GPUs {
		known = append(known, probe.PresetName(config.Name))
	}
	for _, m := range j.measurements {
		if judged(m.Test) && !slices.Contains(known, probe.PresetName(m.GPU)) && !slices.Contains(names, m.GPU) {
			names = append(names, m.GPU)
		}
	}
	return names
}

// WriteOmissions writes a line for each.
func (v *Verdict) WriteOmissions(w io.Writer) error {
	for _, line := range v.Omissions {
		if _, err := fmt.Fprintln(w, line); err != nil {
			return err
		}
	}
	return nil
}
