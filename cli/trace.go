package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
	"github.com/lockstep/lockstep/study/trace"
)

// fileTraceLimit is the default of --trace-limit for a file, whose viewers hold more than a page.
const fileTraceLimit = 20_000

// traceFlags holds the flags that choose what is traced, and where to.
type traceFlags struct {
	path, format, launches, cycles string
	unit, limit                    int
	// paths has path, if that was given.
	paths []string
}

func (f *traceFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.path, "trace", "", "write every cycle of one compute unit to `FILE`: .pftrace for Perfetto, .kanata for Konata, .csv for Daisen")
	flags.StringVar(&f.format, "trace-format", "", "`FORMAT` is perfetto, konata or daisen, whatever the file's name")
	flags.IntVar(&f.unit, "trace-unit", 0, "trace compute unit `N`, counted from 0")
	flags.StringVar(&f.launches, "trace-launches", "", fmt.Sprintf("trace the launches in `LIST` (default the first of each of %d kernels)", gpu.DefaultTracedKernels))
	flags.StringVar(&f.cycles, "trace-cycles", "", "trace cycles `FROM-TO` of each launch, such as 5000-9000 or 5000-")
	flags.IntVar(&f.limit, "trace-limit", 0, fmt.Sprintf("trace about `N` instructions of each launch (default %d, or for --html alone %d)", fileTraceLimit, gpu.DefaultTraceLimit))
}

var cycleRange = regexp.MustCompile(`^\s*(\d{0,18})\s*-\s*(\d{0,18})\s*$`)

// choose returns what the flags ask for, or nil. keep says that a page wants a trace too.
func (f *traceFlags) choose(cmd *cobra.Command, keep bool) (t *gpu.Trace, err error) {
	flags := cmd.Flags()
	if flags.Changed("trace") {
		f.paths, f.format = []string{f.path}, cmp.Or(strings.ToLower(f.format), string(trace.FormatOf(f.path)))
		err = trace.Format(f.format).Check()
	}
	flags.Visit(func(flag *pflag.Flag) {
		if strings.HasPrefix(flag.Name, "trace-") && f.paths == nil && (!keep || flag.Name == "trace-format") {
			err = usageError(cmd, "--"+flag.Name+" needs --trace FILE")
		}
	})
	if flags.Changed("trace-limit") && f.limit < 1 {
		err = errors.New("--trace-limit must be 1 or more")
	}
	if err != nil || f.paths == nil && !keep {
		return nil, err
	}
	t = &gpu.Trace{Unit: f.unit, Limit: f.limit, Keep: keep}
	if f.paths != nil {
		t.Limit = cmp.Or(f.limit, fileTraceLimit)
	}
	if flags.Changed("trace-launches") {
		if t.Launches, err = gpu.ParseSelection(f.launches); err != nil {
			return nil, fmt.Errorf("--trace-launches: %w", err)
		}
	}
	if flags.Changed("trace-cycles") {
		t.From, t.To, err = parseCycles(f.cycles)
	}
	return t, err
}

// parseCycles returns zero for a bound that is left out.
func parseCycles(text string) (from, to gpu.Cycles, err error) {
	bounds := cycleRange.FindStringSubmatch(text)
	if bounds != nil {
		first, _ := strconv.ParseInt(bounds[1], 10, 64)
		last, _ := strconv.ParseInt(bounds[2], 10, 64)
		if last > first || bounds[2] == "" {
			return gpu.Cycles(first), gpu.Cycles(last), nil
		}
	}
	return 0, 0, fmt.Errorf("--trace-cycles: %q is not a range of cycles, such as 5000-9000 or 5000-", text)
}

// around calls run, and writes the trace while it runs. A workload that is refused leaves no file.
func (f *traceFlags) around(t *gpu.Trace, run func() (*gpu.Result, error)) (result *gpu.Result, err error) {
	if f.paths == nil {
		return run()
	}
	var writer *trace.Writer
	writeErr := outfile.Write(f.path, func(w io.Writer) error {
		writer = trace.NewWriter(w, trace.Format(f.format))
		t.Sink = writer
		if result, err = run(); result == nil {
			return err
		}
		return writer.Close()
	})
	switch {
	case result == nil:
		return nil, cmp.Or(err, writeErr)
	case writeErr != nil:
	case writer.Launches == 0:
		fmt.Fprintln(os.Stderr, "lockstep: the trace is empty, since no timed launch was chosen for it")
	case writer.Steps == 0:
		fmt.Fprintf(os.Stderr, "lockstep: the trace is empty, since unit %d ran nothing in those cycles; see --trace-unit and --trace-cycles\n", t.Unit)
	case writer.Truncated > 0:
		fmt.Fprintf(os.Stderr, "lockstep: the trace stops after %d instructions of a launch; see --trace-limit and --trace-cycles\n", t.Limit)
	}
	return result, errors.Join(err, writeErr)
}
