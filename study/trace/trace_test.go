package trace_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sarchlab/akita/v3/tracing"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/samples"
	"github.com/lockstep/lockstep/study/trace"
)

// A reader sums the cycles that a file gives each reason, and counts its steps under "steps".
type reader func(t *testing.T, path string, clock configs.Hertz) map[string]int64

func TestEachFormatHasEveryStepAndCycle(t *testing.T) {
	for format, read := range map[trace.Format]reader{trace.Perfetto: readPerfetto, trace.Konata: readKonata, trace.Daisen: readDaisen} {
		for _, preset := range []string{"mi210", "a100", "k20x"} {
			t.Run(string(format)+"/"+preset, func(t *testing.T) {
				var text strings.Builder
				writer, path := trace.NewWriter(&text, format), filepath.Join(t.TempDir(), "trace")
				device, err := gpu.Open(preset, gpu.Options{Trace: &gpu.Trace{Sink: writer, Keep: true, Limit: 600}})
				sample, findErr := samples.Find("transpose")
				if err := errors.Join(err, findErr); err != nil {
					t.Fatal(err)
				}
				if err := errors.Join(sample.Run(t.Context(), device, 64), writer.Close(), os.WriteFile(path, []byte(text.String()), 0o600)); err != nil {
					t.Fatal(err)
				}
				want := map[string]int64{}
				for _, s := range device.Result().Pipelines[0].Steps {
					want["steps"]++
					for _, span := range s.Spans {
						want[span.Reason] += int64(span.To - span.From)
					}
				}
				if got := read(t, path, device.Config().Clock); !maps.Equal(got, want) || writer.Steps < 400 {
					t.Errorf("got %v, want %v", got, want)
				}
			})
		}
	}
}

// readDaisen uses the viewer's own reader.
func readDaisen(t *testing.T, path string, clock configs.Hertz) map[string]int64 {
	tasks, sums, ids := tracing.NewCSVTraceReader(path).ListTasks(tracing.TaskQuery{}), map[string]int64{}, map[string]bool{"": true}
	for _, task := range tasks {
		if ids[task.ID] {
			t.Fatalf("two tasks are %q", task.ID)
		}
		switch ids[task.ID] = true; task.Kind {
		case "instruction":
			sums["steps"]++
		case "reason":
			sums[task.What] += int64(math.Round(float64(task.EndTime-task.StartTime) * float64(clock)))
		}
	}
	for _, task := range tasks {
		if !ids[task.ParentID] || task.EndTime <= task.StartTime || task.ParentID == "" && task.Kind != "Simulation" {
			t.Fatalf("bad task %+v", task)
		}
	}
	return sums
}

func contents(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// readKonata follows the specification of the log: time goes forward, rows are
// numbered in order, and each is retired once, after all its other commands.
func readKonata(t *testing.T, path string, _ configs.Hertz) map[string]int64 {
	type stage struct {
		name  string
		since int64
	}
	sums, open, now := map[string]int64{}, map[int64]stage{}, int64(0)
	body, ok := strings.CutPrefix(string(contents(t, path)), "Kanata\t0004\n")
	for line := range strings.Lines(body) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		n, err := strconv.ParseInt(fields[1], 10, 64)
		current, isOpen := open[n]
		switch command := fmt.Sprint(fields[0], len(fields)); {
		case !ok || err != nil || n < 0:
			t.Fatalf("bad header, or line %q", line)
		case command == "C=2" && now == 0, command == "C2":
			now += n
		case command == "I4" && n == sums["steps"]:
			open[n], sums["steps"] = stage{since: now}, n+1
		case command == "S4" && isOpen:
			sums[current.name] += now - current.since
			open[n] = stage{fields[3], now}
		case command == "R4" && isOpen:
			sums[current.name] += now - current.since
			delete(open, n)
		case command != "L4" || !isOpen:
			t.Fatalf("bad line %q", line)
		}
	}
	if len(open) > 0 || sums["in_flight"] == 0 {
		t.Errorf("%d rows never retire, and accesses take %d cycles", len(open), sums["in_flight"])
	}
	maps.DeleteFunc(sums, func(name string, _ int64) bool { return name == "" || name == "in_flight" || name == "paired" })
	return sums
}

// fields splits a protocol buffer into its numbers and its strings.
func fields(t *testing.T, data []byte) (map[protowire.Number]uint64, map[protowire.Number][][]byte) {
	numbers, texts := map[protowire.Number]uint64{}, map[protowire.Number][][]byte{}
	for len(data) > 0 {
		field, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			t.Fatal(protowire.ParseError(size))
		}
		if value := data[protowire.SizeTag(field):size]; kind == protowire.VarintType {
			numbers[field], _ = protowire.ConsumeVarint(value)
		} else {
			text, _ := protowire.ConsumeBytes(value)
			texts[field] = append(texts[field], text)
		}
		data = data[size:]
	}
	return numbers, texts
}

// readPerfetto sorts events by time and matches them on a stack, as the viewer does.
func readPerfetto(t *testing.T, path string, _ configs.Hertz) map[string]int64 {
	type event struct {
		at, kind, track uint64
		category, name  string
	}
	var events []event
	stacks, sums := map[uint64][]event{0: {}}, map[string]int64{}
	_, file := fields(t, contents(t, path))
	for _, packet := range file[1] {
		head, parts := fields(t, packet)
		numbers, texts := fields(t, slices.Concat(parts[60], parts[11])[0])
		if track := numbers[5] + numbers[11]; stacks[track] == nil || head[10] == 0 {
			t.Fatalf("a packet has no sequence, or track %d is not described yet", track)
		} else if parts[60] != nil {
			stacks[numbers[1]] = []event{}
		} else {
			events = append(events, event{head[8], numbers[9], track, string(slices.Concat(texts[22]...)), string(slices.Concat(texts[23]...))})
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	for _, e := range events {
		if e.category == "instruction" {
			sums["steps"]++
		}
		switch stack := stacks[e.track]; {
		case e.kind == 1 && (len(stack) == 1) != (e.category == "reason"):
			t.Fatalf("%+v begins inside %+v", e, stack)
		case e.kind == 1:
			stacks[e.track] = append(stack, e)
		case e.kind == 2:
			if top := stack[len(stack)-1]; top.category == "reason" {
				sums[top.name] += int64(e.at - top.at)
			}
			stacks[e.track] = stack[:len(stack)-1]
		}
	}
	return sums
}

func TestAKernelsNameStaysText(t *testing.T) {
	p := &gpu.Pipeline{Launch: 1, Name: "=a\tb\nR\t0,\"", To: 9, Code: []gpu.TracedInstruction{{Text: "@P0 LDG"}}, Waves: []gpu.TracedWave{{Ended: 9}}}
	for format, read := range map[trace.Format]reader{trace.Konata: readKonata, trace.Daisen: readDaisen} {
		var text strings.Builder
		writer, path := trace.NewWriter(&text, format), filepath.Join(t.TempDir(), "trace")
		writer.Begin(&configs.Config{Clock: 1e9})
		writer.Step(p, gpu.Step{Done: 5, Spans: []gpu.Span{{Reason: "issue", To: 1}}})
		writer.End(p)
		if err := errors.Join(writer.Close(), os.WriteFile(path, []byte(text.String()), 0o600)); err != nil {
			t.Fatal(err)
		}
		if got := read(t, path, 1e9); got["steps"] != 1 || got["issue"] != 1 {
			t.Errorf("%s: got %v", format, got)
		}
	}
}
