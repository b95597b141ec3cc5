package cli

import (
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
	"github.com/lockstep/lockstep/study/report"
	"github.com/lockstep/lockstep/study/workload"
)

func reportCommand() *cobra.Command {
	var html string
	cmd := &cobra.Command{
		Use:   "report RESULT.json [OTHER.json] --html FILE",
		Short: "Make a page of a stored result, or of two side by side",
		Example: `  lockstep run sgemm --json before.json
  lockstep run sgemm --set l2.size=8MiB --json after.json
  lockstep report before.json after.json --html l2.html`,
		Args: takes(1, 2, "one result or two"),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if !cmd.Flags().Changed("html") {
				return usageError(cmd, "report needs a file for its page: add --html FILE")
			}
			if err := outfile.Check([]string{html}, paths); err != nil {
				return err
			}
			runs := make([]report.Run, len(paths))
			for i, path := range paths {
				if runs[i], err = report.Load(path); err != nil {
					return err
				}
			}
			if len(runs) == 2 && runs[0].Label == runs[1].Label {
				runs[0].Label, runs[1].Label = paths[0], paths[1]
			}
			return outfile.Write(html, func(w io.Writer) error { return report.Write(w, runs...) })
		},
	}
	cmd.Flags().StringVar(&html, "html", "", "write the page to `FILE`; - is standard output")
	return cmd
}

// pageOf returns the view of a workload's result that --html writes.
func pageOf(work *workload.Workload) func(*gpu.Result, io.Writer) error {
	return func(result *gpu.Result, w io.Writer) error {
		return report.Write(w, report.Run{Label: filepath.Base(work.Spec.Name), Result: result})
	}
}
