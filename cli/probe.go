package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
	"github.com/lockstep/lockstep/internal/suggest"
	"github.com/lockstep/lockstep/study/probe"
	"github.com/lockstep/lockstep/study/probe/accuracy"
)

// probeFlags holds the flags that every probe and accuracy have.
type probeFlags struct {
	settings    []string
	choice      probe.Choice
	runner      probe.Runner
	every       int
	keep, build string
}

func probeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "probe",
		Short: "Measure a simulated GPU with microbenchmarks, and compare it with real ones",
		Example: `  lockstep probe latency --gpu mi300x
  lockstep probe bandwidth --gpu a100 --svg bandwidth.svg
  lockstep probe latency --gpu mi210 --source probe.hip
  lockstep probe latency --gpu mi210 --against measured.csv`,
		Args: cobra.ArbitraryArgs,
		// The flags of a misspelt probe are not what is wrong.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			if len(args) == 0 {
				return cmd.Help()
			}
			return usageError(cmd, fmt.Sprintf("there is no probe named %q; %s", args[0], suggest.Hint(args[0], names)))
		},
	}
	for _, p := range probe.All() {
		cmd.AddCommand(oneProbeCommand(p))
	}
	cmd.AddCommand(accuracyCommand())
	return cmd
}

func (f *probeFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	settingsFlag(cmd, &f.settings)
	flags.StringSliceVar(&f.choice.Tests, "test", nil, "run only the tests in `LIST`, by name or by kind")
	flags.IntVar(&f.every, "every", 0, "of measurements, take one in `N` along each curve (default 8 for bandwidth and launch, else 1)")
	flags.IntVar(&f.runner.Threads, "threads", 0, "run at most `N` points at once (default all cores)")
	flags.BoolVar(&f.runner.Full, "full", false, "shorten no run; this is very slow")
	flags.StringVar(&f.keep, "keep", "", "keep finished points in `DIR`, for later runs of the same config and build")
	flags.StringVar(&f.build, "build", "", "with --keep, take all builds given this `NAME` for the same")
	flags.String("json", "", "write the whole result to `FILE`; - is standard output")
	flags.String("csv", "", "write a row for each point to `FILE`")
	flags.String("svg", "", "draw the plots in `FILE`")
	flags.String("html", "", "write a page of the plots and tables to `FILE`")
}

// viewable is a result that has all four outputs.
type viewable interface {
	WriteJSON(io.Writer) error
	WriteCSV(io.Writer) error
	WriteSVG(io.Writer) error
	WriteHTML(io.Writer) error
}

// begin checks the flags and the files, and returns the outputs and where the summary goes.
func (f *probeFlags) begin(cmd *cobra.Command, inputs []string) (requested outputs[viewable], summary io.Writer, err error) {
	requested = outputs[viewable]{
		{flag: "json", view: viewable.WriteJSON}, {flag: "csv", view: viewable.WriteCSV}, {flag: "svg", view: viewable.WriteSVG}, {flag: "html", view: viewable.WriteHTML},
	}.requested(cmd)
	if cmd.Flags().Changed("every") && f.every < 1 {
		return nil, nil, errors.New("--every must be at least 1")
	}
	if err := cmp.Or(gpu.Options{Mode: f.runner.Mode, Threads: f.runner.Threads}.Check(), outfile.Check(requested.paths(), inputs)); err != nil {
		return nil, nil, err
	}
	if f.keep != "" {
		f.runner.Store, err = probe.OpenStore(f.keep, f.build)
	}
	return requested, summaryBeside(requested.paths()), err
}

// needs refuses each of some flags that is given without another.
func needs(cmd *cobra.Command, other string, flags ...string) error {
	for _, name := range flags {
		if cmd.Flags().Changed(name) && !cmd.Flags().Changed(other) {
			return usageError(cmd, fmt.Sprintf("--%s is only for use with --%s", name, other))
		}
	}
	return nil
}

// oneProbe holds the flags of a probe.
type oneProbe struct {
	probe.Probe
	probeFlags
	gpu, against, device, source string
	footprints, strides          []string
}

func oneProbeCommand(p probe.Probe) *cobra.Command {
	o := &oneProbe{Probe: p}
	cmd := &cobra.Command{Use: p.Name, Short: p.Summary, Args: takes(0, 0, "no arguments"), RunE: o.run}
	flags := cmd.Flags()
	flags.StringVar(&o.gpu, "gpu", configs.Default, "a preset, or a config file, by `NAME`")
	o.declare(cmd)
	flags.StringSliceVar(&o.footprints, "footprint", nil, "use the footprints in `LIST`, such as 64KiB,8MiB")
	flags.StringSliceVar(&o.strides, "stride", nil, "use the strides in `LIST`, such as 64B,256B")
	flags.StringVar(&o.against, "against", "", "run the points of the measurements in `FILE`, and report the error")
	flags.StringVar(&o.device, "device", "", "with --against, take the rows of the GPU with this `NAME`")
	flags.StringVar(&o.source, "source", "", "simulate nothing, and write to `FILE` a program that measures a real GPU")
	for _, pair := range [][2]string{{"against", "footprint"}, {"against", "stride"}, {"source", "json"}, {"source", "csv"}, {"source", "svg"}, {"source", "html"}, {"source", "keep"}} {
		cmd.MarkFlagsMutuallyExclusive(pair[:]...)
	}
	return cmd
}

func parseSizes(flag string, list []string) ([]configs.Bytes, error) {
	const most = 1000
	if len(list) > most {
		return nil, fmt.Errorf("--%s takes at most %d sizes", flag, most)
	}
	sizes := make([]configs.Bytes, len(list))
	for i, text := range list {
		if err := sizes[i].UnmarshalText([]byte(text)); err != nil {
			return nil, fmt.Errorf("--%s: %w", flag, err)
		}
	}
	return sizes, nil
}

// rows returns the points to run, and a note on where they came from.
func (o *oneProbe) rows(cmd *cobra.Command, config *configs.Config) (rows []probe.Row, note string, err error) {
	if cmd.Flags().Changed("against") {
		return o.Against(o.against, o.device, config, o.choice, o.every)
	}
	if o.choice.Footprints, err = parseSizes("footprint", o.footprints); err != nil {
		return nil, "", err
	}
	if o.choice.Strides, err = parseSizes("stride", o.strides); err != nil {
		return nil, "", err
	}
	rows, err = o.Rows(config, o.choice)
	return rows, "", err
}

func (o *oneProbe) run(cmd *cobra.Command, _ []string) error {
	config, err := openConfig(o.gpu, o.settings)
	if err := cmp.Or(err, needs(cmd, "against", "every", "device"), needs(cmd, "keep", "build"), o.choice.Check()); err != nil {
		return err
	}
	rows, note, err := o.rows(cmd, config.Config)
	if err != nil {
		return err
	}
	inputs := config.Files()
	if o.against != "" {
		inputs = append(inputs, o.against)
	}
	if cmd.Flags().Changed("source") {
		return writeOnly(o.source, inputs, func(w io.Writer) error { return o.WriteProgram(w, config.Config, rows) })
	}
	outputs, summary, err := o.begin(cmd, inputs)
	if err != nil {
		return err
	}
	bar := newProgress()
	o.runner.Progress = bar.count
	report, err := o.Run(interruptible(cmd), &o.runner, config.Config, rows, o.against == "" && len(o.footprints) == 0)
	if bar.clear(); err != nil {
		return err
	}
	if note != "" {
		report.Notes = append(report.Notes, note)
	}
	return errors.Join(outputs.write(report), report.WriteSummary(summary))
}

// judging holds the flags of accuracy.
type judging struct {
	probeFlags
	gpus []string
	out  string
}

func accuracyCommand() *cobra.Command {
	var j judging
	cmd := &cobra.Command{
		Use: "accuracy DIR", Short: "Judge the presets against a folder of measurements",
		Example: `  lockstep probe accuracy measurements --keep points --out docs
  lockstep probe accuracy measurements --gpu a100 --test latency --set l2.latency=50cycles`,
		Args: takes(1, 1, "one folder"), RunE: j.run,
	}
	cmd.Flags().StringArrayVar(&j.gpus, "gpu", nil, "judge only this preset, or config file, by `NAME`; repeatable")
	j.declare(cmd)
	cmd.Flags().StringVar((*string)(&j.runner.Mode), "mode", string(gpu.Timing), "`MODE` is timing, or predict to judge its estimates of the applications")
	cmd.Flags().StringVar(&j.out, "out", "", "write accuracy.md and its plots in `DIR`")
	return cmd
}

func (j *judging) run(cmd *cobra.Command, args []string) error {
	if j.out != "" && (len(j.gpus)+len(j.settings)+len(j.choice.Tests) > 0 || j.runner.Mode != gpu.Timing) {
		return usageError(cmd, "the page of --out covers all presets as they are, so it takes no --gpu, --set, --test or --mode; --keep saves running their points twice")
	}
	inputs, err := accuracy.Files(args[0])
	if err := cmp.Or(err, needs(cmd, "keep", "build"), accuracy.CheckChoice(j.choice)); err != nil {
		return err
	}
	job := accuracy.Job{Dir: args[0], Choice: j.choice, Every: j.every, Runner: &j.runner}
	if len(j.gpus) == 0 {
		j.gpus = configs.Presets()
	}
	for _, name := range j.gpus {
		config, err := openConfig(name, j.settings)
		if err != nil {
			return err
		}
		job.GPUs, inputs = append(job.GPUs, config.Config), append(inputs, config.Files()...)
	}
	if j.out != "" {
		if err := cmp.Or(os.MkdirAll(j.out, 0o777), outfile.Check([]string{accuracy.PagePath(j.out)}, inputs)); err != nil {
			return err
		}
	}
	outputs, summary, err := j.begin(cmd, inputs)
	if err != nil {
		return err
	}
	bar := newProgress()
	j.runner.Progress = bar.count
	verdict, err := job.Run(interruptible(cmd), func(f *accuracy.Finding) error {
		bar.clear()
		_, err := fmt.Fprint(summary, f)
		return err
	})
	if bar.clear(); err != nil {
		return err
	}
	if j.out != "" {
		err = verdict.WritePage(j.out)
	}
	return errors.Join(err, outputs.write(verdict), verdict.WriteOmissions(summary))
}
