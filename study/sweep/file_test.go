package sweep

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/study/workload"
)

func TestAStoredStudyOpens(t *testing.T) {
	got, err := Load("testdata/schema1.toml")
	must(t, err)
	want := &Study{
		Dir: "testdata", GPUs: []string{"mi300x", "mine.toml"}, Inputs: []string{"data.bin"}, Rerun: 2,
		Method:   Method{Mode: gpu.Timing, Kernels: "1-3", MaxCycles: 1e6, Timeout: 90 * time.Second},
		Set:      []string{"l2.ways=8", "mall.persistent=false"},
		Vary:     []Axis{{Key: "clock", Values: []string{"1.7GHz", "2.1GHz"}}, {Key: "mall.size", Values: []string{"0", "256MiB"}}},
		Baseline: []string{"mall.size=256MiB"},
		Workloads: []Workload{
			{workload.Spec{Name: "sgemm"}, []int{64, 128}},
			{Spec: workload.Spec{Name: "app.hip", Args: []string{"1"}}},
			{Spec: workload.Spec{Name: "./app", Program: true, Args: []string{"-n", "two words"}}},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheExampleStudyIsSound(t *testing.T) {
	study, err := Load("../../examples/mall.toml")
	must(t, err)
	p, err := newPlan(t.Context(), study)
	if must(t, err); len(p.series)*p.grid.size() != 35 {
		t.Errorf("it has %d series of %d points", len(p.series), p.grid.size())
	}
}

func TestABadStudySaysHowToMendIt(t *testing.T) {
	for text, want := range map[string]string{
		"schema = 2\nnovel = 1":                     "use a later release",
		"gpu = ['mi300x']":                          `s.toml:1: unknown key "gpu"; did you mean "gpus"?`,
		"gpus = 'mi300x'":                           "s.toml:1: \"gpus\" has the wrong kind of value",
		"timeout = 'soon'":                          `such as "90s"`,
		"mode = “timing”":                           "s.toml:1: not valid TOML",
		"[set]\nclock = ['1GHz', '2GHz']":           "belongs under [vary]",
		"[[workload]]\nsizes = [1]":                 "workload 1 needs either",
		"[[workload]]\nname = 'a'\nprogram = 'b'":   "workload 1 needs either",
		"[[workload]]\nname = 'a'\nsize = 1":        `did you mean "sizes"?`,
		"[[workload]]\nname = 'a'\nmode = 'timing'": "belongs above the first",
	} {
		if _, err := parseStudy("s.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func FuzzStudy(f *testing.F) {
	text, err := os.ReadFile("testdata/schema1.toml")
	must(f, err)
	f.Add([]byte(strings.Replace(string(text), "rerun = 2", "", 1)))
	f.Fuzz(func(t *testing.T, text []byte) {
		study, err := parseStudy("s.toml", text)
		if err != nil || study.check() != nil {
			return
		}
		if g, err := study.grid(); err == nil && (g.size() > MaxPoints || g.baseline() >= g.size()) {
			t.Errorf("the grid has %d cells, and its baseline is %d", g.size(), g.baseline())
		}
	})
}
