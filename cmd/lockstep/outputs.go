package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
)

// An output is a file, and the view of a result that goes in it.
type output struct {
	flag, path string
	view       func(*gpu.Result, io.Writer) error
}

type outputs []output

func requestedOutputs(cmd *cobra.Command) outputs {
	var requested outputs
	for _, o := range []output{{flag: "json", view: (*gpu.Result).WriteJSON}, {flag: "csv", view: (*gpu.Result).WriteCSV}} {
		if flag := cmd.Flag(o.flag); flag.Changed {
			o.path = flag.Value.String()
			requested = append(requested, o)
		}
	}
	return requested
}

func (all outputs) paths() []string {
	paths := make([]string, len(all))
	for i, o := range all {
		paths[i] = o.path
	}
	return paths
}

// write tries every output, even after one fails.
func (all outputs) write(result *gpu.Result) (err error) {
	for _, o := range all {
		err = errors.Join(err, outfile.Write(o.path, func(w io.Writer) error { return o.view(result, w) }))
	}
	return err
}
