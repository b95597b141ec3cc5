package cli

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
	"github.com/lockstep/lockstep/study/workload"
)

// An output is a file, and the view of a result that goes in it.
type output[R any] struct {
	flag, path string
	view       func(R, io.Writer) error
}

type outputs[R any] []output[R]

func requestedOutputs(cmd *cobra.Command, work *workload.Workload) outputs[*gpu.Result] {
	return outputs[*gpu.Result]{
		{flag: "json", view: (*gpu.Result).WriteJSON}, {flag: "csv", view: (*gpu.Result).WriteCSV}, {flag: "html", view: pageOf(work)},
	}.requested(cmd)
}

// requested returns those whose flags were given, with their paths.
func (all outputs[R]) requested(cmd *cobra.Command) (requested outputs[R]) {
	for _, o := range all {
		if flag := cmd.Flag(o.flag); flag.Changed {
			o.path = flag.Value.String()
			requested = append(requested, o)
		}
	}
	return requested
}

func (all outputs[R]) paths() []string {
	paths := make([]string, len(all))
	for i, o := range all {
		paths[i] = o.path
	}
	return paths
}

// summaryBeside returns where a summary goes: to standard output, unless one of these paths is that.
func summaryBeside(paths []string) *os.File {
	if slices.ContainsFunc(paths, outfile.IsStdout) {
		return os.Stderr
	}
	return os.Stdout
}

// writeOnly checks and writes the one output of a verb that simulates nothing.
func writeOnly(path string, inputs []string, content func(io.Writer) error) error {
	if err := outfile.Check([]string{path}, inputs); err != nil {
		return err
	}
	return outfile.Write(path, content)
}

// write tries every output, even after one fails.
func (all outputs[R]) write(result R) (err error) {
	for _, o := range all {
		err = errors.Join(err, outfile.Write(o.path, func(w io.Writer) error { return o.view(result, w) }))
	}
	return err
}
