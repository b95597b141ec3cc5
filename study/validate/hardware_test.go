package validate

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/testconfig"
	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/study/profiler"
	"github.com/lockstep/lockstep/study/workload"
)

func saved(t *testing.T, name string, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// The program is built by the vendor's compiler, and the simulator stands in for the GPU and its profiler.
func TestTheProgramsProfileIsJudged(t *testing.T) {
	for _, c := range []struct{ preset, settings, file, layouts string }{
		{"mi210", "compute.units=16 l2.size=1MiB", "validate.hip", "rocprof"},
		{"a100", "compute.units=4 l2.size=1280KiB", "validate.cu", "ncu ncu-raw"},
	} {
		t.Run(c.preset, func(t *testing.T) {
			config := testconfig.Preset(t, c.preset, c.settings)
			if target := toolchain.Target(config.Target); target.IsNVIDIA() {
				toolchain.NeedCUDA(t, target)
			} else {
				toolchain.NeedHIP(t)
			}
			var source bytes.Buffer
			if err := WriteProgram(&source, config); err != nil {
				t.Fatal(err)
			}
			program, err := workload.Find(workload.Spec{Name: saved(t, c.file, source.Bytes())})
			if err != nil {
				t.Fatal(err)
			}
			result, err := program.Run(t.Context(), &workload.Bench{Config: config, Stdout: t.Output(), Stderr: t.Output(), Yield: func() {}})
			if err != nil {
				t.Fatal(err)
			}
			for _, layout := range profiler.Layouts() {
				if !slices.Contains(strings.Fields(c.layouts), layout.Name) {
					continue
				}
				var counters bytes.Buffer
				if err := layout.Write(&counters, result, nil); err != nil {
					t.Fatal(err)
				}
				r, err := Judge(config, []string{saved(t, "counters.csv", counters.Bytes())}, 0)
				if err != nil {
					t.Fatal(err)
				}
				if r.Err() != nil || r.Checks[len(r.Checks)-1].Case != halfMemory || strings.Contains(strings.Join(r.Notes, ""), "nothing to judge") {
					t.Errorf("%s: %q\n%q", layout.Name, failures(r), r.Notes)
				}
			}
		})
	}
}

// A Radeon VII fetches 960 KiB in this case. The formula for Vega 10 shows half.
func TestAProfilerThatMissesAPartitionIsCaught(t *testing.T) {
	config := testconfig.Preset(t, "radeon7")
	trials := hardwarePlan(config).trials
	symbol := trials[slices.IndexFunc(trials, func(t trial) bool { return t.name == "fetch" })].symbol()
	file := func(kernel string, fetched int) []string {
		const text = "Index,KernelName,gpu-id,grd,FetchSize,VALUBusy\n0,\"load [clone .kd]\",0,64,1,1\n1,\"%s [clone .kd]\",0,3840,%d,1\n"
		return []string{saved(t, "input.csv", fmt.Appendf(nil, text, kernel, fetched))}
	}
	for fetched, mismatches := range map[int]int{963: 0, 481: 1, 1920: 1} {
		r, err := Judge(config, file(symbol, fetched), 0.02)
		if err != nil || len(r.Checks) != 1 || r.Mismatches != mismatches || !strings.Contains(r.Notes[len(r.Notes)-1], "nothing to judge of l1_fits") {
			t.Errorf("FetchSize %d: %+v, %v", fetched, r, err)
		}
	}
	if _, err := Judge(testconfig.Preset(t, "vega64"), file(symbol, 963), 0.02); err == nil || !strings.Contains(err.Error(), "fetch is not that of vega64") {
		t.Errorf("for another GPU: %v", err)
	}
	if _, err := Judge(config, file("saxpy", 963), 0.02); err == nil || !strings.Contains(err.Error(), "--source") {
		t.Errorf("for another program: %v", err)
	}
}
