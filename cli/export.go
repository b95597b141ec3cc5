package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
	"github.com/lockstep/lockstep/study/profiler"
	"github.com/lockstep/lockstep/study/report"
	"github.com/lockstep/lockstep/study/workload"
)

// profilerFlags holds the flags that write counters in the vendors' layouts.
type profilerFlags struct{ metrics []string }

func (f *profilerFlags) add(cmd *cobra.Command) {
	for _, layout := range profiler.Layouts() {
		cmd.Flags().String(layout.Name, "", "write the counters to `FILE`, laid out as "+layout.Summary)
	}
	cmd.Flags().StringSliceVar(&f.metrics, "metrics", nil, "with those, write only the vendor's counters in `LIST`")
}

// requested returns the outputs that were asked for, if a run on a GPU can have them.
func (f *profilerFlags) requested(cmd *cobra.Command, config *configs.Config, mode gpu.Mode) (all outputs[*gpu.Result], err error) {
	for _, layout := range profiler.Layouts() {
		if cmd.Flags().Changed(layout.Name) {
			err = errors.Join(err, layout.Check(config, mode, f.metrics))
			all = append(all, output[*gpu.Result]{flag: layout.Name, view: func(r *gpu.Result, w io.Writer) error { return layout.Write(w, r, f.metrics) }})
		}
	}
	if len(all) == 0 && len(f.metrics) > 0 {
		err = usageError(cmd, "--metrics is only for use with --rocprof, --ncu or --ncu-raw")
	}
	return all.requested(cmd), err
}

// requestedOf is requested for the GPU that a workload will run on.
func (f *profilerFlags) requestedOf(cmd *cobra.Command, work *workload.Workload, b *workload.Bench) (outputs[*gpu.Result], error) {
	all, err := f.requested(cmd, b.Config, b.Options.Mode)
	if len(all) == 0 || b.Fit == nil {
		return all, err
	}
	config, err := b.Fit(work.Preset())
	if err != nil {
		return nil, err
	}
	if all, err = f.requested(cmd, config, b.Options.Mode); err != nil && work.IsProgram && config.Vendor() == configs.AMD && !cmd.Flags().Changed("rocprof") {
		err = fmt.Errorf("%w. If the program starts a CUDA one, name its GPU with --gpu", err)
	}
	return all, err
}

func exportCommand() *cobra.Command {
	var f profilerFlags
	cmd := &cobra.Command{
		Use:   "export RESULT.json",
		Short: "Write a stored result's counters as rocprofv3 or Nsight Compute would",
		Example: `  lockstep export triad.json --rocprof triad_counter_collection.csv
  lockstep export a100.json --ncu - --metrics dram__bytes_read.sum,gpu__time_duration.sum`,
		Args: takes(1, 1, "one result"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.ContainsFunc(profiler.Layouts(), func(l profiler.Layout) bool { return cmd.Flags().Changed(l.Name) }) {
				return usageError(cmd, "export needs a file for the counters: add --rocprof FILE for AMD, or --ncu FILE for NVIDIA")
			}
			run, err := report.Load(args[0])
			if err != nil {
				return err
			}
			requested, err := f.requested(cmd, run.Result.Config, run.Result.Mode)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if err := outfile.Check(requested.paths(), args); err != nil {
				return err
			}
			return requested.write(run.Result)
		},
	}
	cmd.Flags().SortFlags = false
	f.add(cmd)
	return cmd
}
