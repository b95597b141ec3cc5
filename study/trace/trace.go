// Package trace writes the record of a compute unit's pipeline for other
// viewers: Perfetto, Konata and Daisen. It writes as the launches run, and keeps
// only what is still under way.
package trace

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/printable"
	"github.com/lockstep/lockstep/internal/suggest"
	"github.com/lockstep/lockstep/isa"
)

// Format is a viewer's file format.
type Format string

// The formats.
const (
	Perfetto Format = "perfetto"
	Konata   Format = "konata"
	Daisen   Format = "daisen"
)

// An encoder writes one format. It need not check for errors, which its output keeps.
type encoder interface {
	step(p *gpu.Pipeline, s *gpu.Step)
	end(p *gpu.Pipeline)
	close()
}

var encoders = map[Format]func(*output) encoder{Perfetto: newPerfetto, Konata: newKonata, Daisen: newDaisen}

// FormatOf returns the format that a file's name suggests, or else Perfetto.
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".kanata", ".konata", ".log":
		return Konata
	case ".csv":
		return Daisen
	}
	return Perfetto
}

// Check reports a format that does not exist.
func (f Format) Check() error {
	if encoders[f] != nil {
		return nil
	}
	var names []string
	for _, format := range slices.Sorted(maps.Keys(encoders)) {
		names = append(names, string(format))
	}
	return fmt.Errorf("unknown trace format %q; %s", f, suggest.Hint(string(f), names))
}

// Writer is a [gpu.TraceSink]. Close it once the launches have run.
type Writer struct {
	// Launches and Steps count what has been written, and Truncated the launches
	// whose window was closed by the limit.
	Launches, Steps, Truncated int

	out     output
	encoder encoder
}

// output is where an encoder writes, and what it knows of the GPU.
type output struct {
	*bufio.Writer
	clock configs.Hertz
	words isa.Words
	simd  string
}

// NewWriter returns a writer of a format that has passed [Format.Check].
func NewWriter(w io.Writer, format Format) *Writer {
	writer := &Writer{out: output{Writer: bufio.NewWriter(w)}}
	writer.encoder = encoders[format](&writer.out)
	return writer
}

// Begin implements [gpu.TraceSink].
func (w *Writer) Begin(config *configs.Config) {
	w.out.clock, w.out.words, w.out.simd = config.Clock, isa.AMDWords, "SIMD"
	if config.Vendor() == configs.NVIDIA {
		w.out.words, w.out.simd = isa.NVIDIAWords, "sub-core"
	}
}

// Step implements [gpu.TraceSink].
func (w *Writer) Step(p *gpu.Pipeline, s gpu.Step) {
	w.Steps++
	w.encoder.step(p, &s)
}

// End implements [gpu.TraceSink].
func (w *Writer) End(p *gpu.Pipeline) {
	if w.Launches++; p.Truncated {
		w.Truncated++
	}
	w.encoder.end(p)
}

// Close writes what is left, and reports the first failure to write.
func (w *Writer) Close() error {
	w.encoder.close()
	return w.out.Flush()
}

// inFlight names the time from a memory instruction's issue until it is done.
const inFlight = "in_flight"

func (o *output) launchName(p *gpu.Pipeline) string {
	return fmt.Sprintf("launch %d on %s %d: %s", p.Launch, o.words.Core, p.Unit, printable.Line(p.Name))
}

func (o *output) waveName(w *gpu.TracedWave) string {
	return fmt.Sprintf("%s %s %s %d", o.words.Group, isa.Dim(w.Group).Position(), o.words.Wave, w.Index)
}

func instName(in *gpu.TracedInstruction) string {
	return fmt.Sprintf("%#x: %s", in.Offset, printable.Line(in.Text))
}
