package profiler

import (
	"bytes"
	"encoding/csv"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/testconfig"
)

// runCopy copies so many doubles some times, 256 to a block, as the kernel of rocprof-compute's tests does.
func runCopy(t *testing.T, config *configs.Config, count, times int) *gpu.Result {
	t.Helper()
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	paths, err := filepath.Glob("../validate/kernels/" + config.Target + "/validate.*")
	check(err)
	device, err := gpu.New(config, gpu.Options{Threads: 1})
	check(err)
	module, err := device.LoadFile(paths[0])
	check(err)
	kernel, err := module.Kernel("copy")
	check(err)
	var arrays [3]gpu.Buffer[float64]
	for i := range arrays {
		arrays[i], err = gpu.Alloc[float64](device, "array", count)
		check(err)
	}
	for range times {
		check(kernel.Launch(t.Context(), gpu.Geometry{Grid: gpu.Dim{count / 256}, Block: gpu.Dim{256}}, arrays[0], arrays[1], arrays[2], int32(count), int32(1)))
	}
	return device.Result()
}

func metricValues(result *gpu.Result, launch int) Values {
	values, inputs := Values{}, ValuesOf(result.Config, &result.Kernels[launch])
	for _, m := range Metrics(result.Config.Target) {
		if value, ok := m.Value(inputs); ok {
			values[m.Name] = value
		}
	}
	return values
}

func written(t *testing.T, layout string, result *gpu.Result, names ...string) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := Layouts()[slices.IndexFunc(Layouts(), func(l Layout) bool { return l.Name == layout })].Write(&text, result, names); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func TestFormulas(t *testing.T) {
	metrics, err := parseTable("a b | x | u | 1 + 2 * l1.hits.sum\n# | |\nc | y | | 9\nb | y | | max(x, 4) / (n - 1)", "b1")
	if err != nil || len(metrics) != 2 || !slices.Equal(metrics[1].Inputs, []string{"l1.hits.sum", "n"}) {
		t.Fatalf("%+v, %v", metrics, err)
	}
	if y, ok := metrics[1].Value(Values{"l1.hits.sum": 3, "n": 3}); y != 3.5 || !ok {
		t.Errorf("y is %v, %v", y, ok)
	}
	for _, values := range []Values{{"n": 3}, {"l1.hits.sum": 3, "n": 1}} {
		if y, ok := metrics[1].Value(values); ok {
			t.Errorf("y is %v for %v, and should be absent", y, values)
		}
	}
	for _, bad := range []string{"a | x | 1", "a | x | | 1 +", "a | x | | 1 % 2", "a | x | | f(1, 2)", "a | x | | y[1]", `a | x | | "1"`, "a | x | | 1\na | x | | 2"} {
		if _, err := parseTable(bad, "a"); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

// A misspelt name would only make a metric absent.
func TestEveryFormulaHasItsInputsAndSurvivesItsFile(t *testing.T) {
	for _, preset := range []string{"vega64", "radeon7", "mi210", "mi300x", "k20c", "a100", "h100"} {
		result := runCopy(t, testconfig.Preset(t, preset), 1<<14, 1)
		inputs, metrics := ValuesOf(result.Config, &result.Kernels[0]), Metrics(result.Config.Target)
		for _, m := range metrics {
			for _, name := range m.Inputs {
				if _, has := inputs[name]; !has {
					t.Errorf("%s: %s needs %s", preset, m.Name, name)
				}
			}
		}
		for _, layout := range Layouts() {
			if layout.vendor != result.Config.Vendor() {
				continue
			}
			text, profile := written(t, layout.Name, result), Profile{}
			if _, err := csv.NewReader(bytes.NewReader(text)).ReadAll(); err != nil {
				t.Error(err)
			}
			if err := profile.parse(text, metrics); err != nil {
				t.Fatal(err)
			}
			for name, want := range metricValues(result, 0) {
				if got, found := profile.Median("copy", name); !found || max(got.Value-want, want-got.Value) > 0.0051 {
					t.Errorf("%s, %s: %s is read as %v, and was %v", preset, layout.Name, name, got, want)
				}
			}
		}
	}
}

// The figures are the three dispatches in tests/workloads/vcopy of AMD's
// rocprofiler-compute (MIT licence). The model's second launch must come within 2% of one.
// docs/profilers.md gives the reasons for the few that are allowed more.
func TestTheCopyKernelCountsAsOnHardware(t *testing.T) {
	type recorded map[string][]float64
	common := recorded{
		"SQ_WAVES": {16384}, "SQ_INSTS_VMEM_RD": {16384}, "SQ_INSTS_VMEM_WR": {16384}, "SQC_DCACHE_REQ": {65536},
		"TCP_TOTAL_READ_sum": {1048576}, "TCP_TOTAL_WRITE_sum": {1048576}, "TCP_TOTAL_CACHE_ACCESSES_sum": {524288}, "TCP_UTCL1_REQUEST_sum": {524288},
		"TCP_TCC_WRITE_REQ_sum": {131072}, "TCC_WRITE_sum": {131072},
	}
	mi300 := recorded{"TCP_TCC_READ_REQ_sum": {65536}, "TCC_EA0_RDREQ_32B_sum": {0}, "TCC_EA0_WRREQ_sum": {131072}, "TCC_EA0_WRREQ_64B_sum": {131072}, "TCC_WRITEBACK_sum": {65536}}
	allowed := map[string]float64{
		"SQC_DCACHE_MISSES": 0.075, "mi300x SQC_DCACHE_HITS": 0.035, "mi300a SQC_DCACHE_HITS": 0.035,
	}
	for preset, tables := range map[string][]recorded{
		"mi300x": {common, mi300, {
			"TCC_REQ_sum": {197471, 196861, 196859}, "TCC_READ_sum": {66400, 65783, 65780}, "TCC_HIT_sum": {66160, 65536},
			"TCC_MISS_sum": {131311, 131325, 131323}, "TCC_EA0_RDREQ_sum": {65775, 65763, 65758},
			"SQC_DCACHE_HITS": {60576}, "SQC_DCACHE_MISSES": {160},
		}},
		"mi300a": {common, mi300, {
			"TCC_REQ_sum": {197157, 196781, 196771}, "TCC_READ_sum": {66034, 65698, 65728}, "TCC_HIT_sum": {65998, 65650},
			"TCC_MISS_sum": {131159, 131131, 131121}, "TCC_EA0_RDREQ_sum": {65585, 65592, 65582},
			"SQC_DCACHE_HITS": {61816, 61817}, "SQC_DCACHE_MISSES": {120},
		}},
		"mi210": {common, {
			"TCP_TCC_READ_REQ_sum": {131072}, "TCC_MISS_sum": {131081, 131083, 131082}, "TCC_EA_RDREQ_sum": {131086, 131087}, "TCC_EA_RDREQ_32B_sum": {0},
			"TCC_EA_WRREQ_sum": {131072, 91072, 91113}, "TCC_EA_WRREQ_64B_sum": {131072, 91072, 91113}, "TCC_WRITEBACK_sum": {65568, 45621, 45741},
			"TCC_REQ_sum": {204016, 200735, 201111}, "TCC_READ_sum": {73251, 70312, 70013}, "TCC_HIT_sum": {72935, 69652, 70029},
			"SQC_DCACHE_HITS": {63800}, "SQC_DCACHE_MISSES": {56},
		}},
	} {
		got := metricValues(runCopy(t, testconfig.Preset(t, preset), 1<<20, 2), 1)
		for _, table := range tables {
			for _, name := range slices.Sorted(maps.Keys(table)) {
				value, has := got[name]
				share := max(0.02, allowed[name], allowed[preset+" "+name])
				if !has || !slices.ContainsFunc(table[name], func(want float64) bool { return max(value-want, want-value) <= share*want }) {
					t.Errorf("%s: %s is %v, and on hardware %v", preset, name, value, table[name])
				}
			}
		}
		// AMD's own formulas give the same traffic from the requests.
		ea := map[bool]string{true: "TCC_EA_", false: "TCC_EA0_"}[preset == "mi210"]
		r, r32, w, w64, b := got[ea+"RDREQ_sum"], got[ea+"RDREQ_32B_sum"], got[ea+"WRREQ_sum"], got[ea+"WRREQ_64B_sum"], got["TCC_BUBBLE_sum"]
		if got["FETCH_SIZE"] != (128*b+64*(r-b-r32)+32*r32)/1024 || got["WRITE_SIZE"] != (32*(w-w64)+64*w64)/1024 {
			t.Errorf("%s: FETCH_SIZE is %v and WRITE_SIZE %v", preset, got["FETCH_SIZE"], got["WRITE_SIZE"])
		}
	}
}

// Four blocks of a copy keep four SMs active, for about as long as their warps live.
func TestMetricsOfActiveCycles(t *testing.T) {
	got := metricValues(runCopy(t, testconfig.Preset(t, "a100"), 1024, 1), 0)
	occupancy, active := got["sm__warps_active.avg.pct_of_peak_sustained_active"], got["sm__cycles_active.avg"]*108/4
	if occupancy < 11 || occupancy > 100*8/64. || active < 500 || active > got["sm__cycles_elapsed.avg"] {
		t.Errorf("the occupancy is %v%% over %v active cycles", occupancy, active)
	}
	used, allocated := got["launch__registers_per_thread"], got["launch__registers_per_thread_allocated"]
	if requests := got["l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"]; requests != 32 || used > allocated || used <= allocated-8 {
		t.Errorf("%v requests, and %v of %v registers", requests, used, allocated)
	}
}

func TestLayouts(t *testing.T) {
	result := runCopy(t, testconfig.Preset(t, "a100"), 1<<16, 1)
	result.Kernels[0].Name = `=f<1, "a">`
	const sectors, launch = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", `"0","1","lockstep","127.0.0.1","'=f<1, ""a"">","1","0","(256, 1, 1)","(256, 1, 1)","0","8.0",`
	for layout, want := range map[string]string{
		"ncu":     ncuHeading + `,"Section Name","Metric Name","Metric Unit","Metric Value"` + "\n" + launch + `"Command line profiler metrics","` + sectors + `","sector","16,384"` + "\n",
		"ncu-raw": ncuHeading + `,"` + sectors + "\"\n" + strings.Repeat(`"",`, 11) + "\"sector\"\n" + launch + "\"16,384\"\n",
	} {
		if diff := cmp.Diff(want, string(written(t, layout, result, sectors))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestWhatIsNotModelledIsAbsent(t *testing.T) {
	result := runCopy(t, testconfig.Preset(t, "mi210"), 1<<12, 2)
	result.Kernels[1].Timed = false
	if err := result.Kernels[0].Counters.UnmarshalJSON([]byte(`{"cu.waves": 64}`)); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(written(t, "rocprof", result, "SQ_WAVES", "FETCH_SIZE")), "\n")
	if len(lines) != 3 || !strings.HasPrefix(lines[1], `1,1,1,1,1,1,4096,1,"copy",256,0,0,`) || !strings.Contains(lines[1], `,"SQ_WAVES",64.000000,0,`) {
		t.Errorf("%q", lines)
	}
}

var samples = map[string]struct {
	target, text string
	want         map[string]Reading
}{
	"rocprof": {"gfx906", `Index,KernelName,gpu-id,grd,sig,FetchSize,LDSBankConflict,TCC_HIT[0],TCC_HIT[1],TCC_MISS[0],TCC_MISS_sum,DispatchNs,BeginNs,EndNs,CompleteNs
0,"k(char*, int) [clone .kd]",0,64,0x0,8192,0.2500000000,3,4,1,9,4556288436792544,4556288440165491,4556288440211571,4556288440226587
`, map[string]Reading{"FetchSize": {8192, 1}, "LDSBankConflict": {0.25, 1e-10}, "TCC_HIT_sum": {7, 1}, "TCC_MISS_sum": {9, 1}, Duration: {46080, 1}}},
	"rocprofv3": {"gfx942", `"Correlation_Id","Dispatch_Id","Agent_Id","Process_Id","Kernel_Name","Counter_Name","Counter_Value"
1,1,"Agent 1",7,"k","TCC_HIT",1.00000000e+03
1,1,"Agent 1",7,"k","TCC_HIT",2.00000000e+03
1,1,"Agent 1",7,"k","SQ_WAVES",16384.000000
2,2,"Agent 1",7,"k","SQ_WAVES",16384.000000
3,3,"Agent 1",7,"k","SQ_WAVES",99999.000000
3,3,"Agent 1",7,"k","SQ_IFETCH",5.000000
`, map[string]Reading{"TCC_HIT_sum": {3000, 1e-5}, "SQ_WAVES": {16384, 1e-6}}},
	"rocprof-compute": {"gfx942", "Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,tcc_ea0_rdreq_sum,SQ_WAVES,LDSBankConflict\r\n0,2,k.kd,10,40,65775.0,,1\r\n",
		map[string]Reading{"TCC_EA0_RDREQ_sum": {65775, 0.1}, Duration: {30, 1}, "LDSBankConflict": {1, 1}}},
	"ncu": {"sm_80", strings.Repeat("==PROF== Profiling \"k\" - 0: 0%....50%....100% - 8 passes\n", 99) + `The program's "own output
"ID","Kernel Name","Block Size","Section Name","Metric Name","Metric Unit","Metric Value","Rule Name"
"0","k(char *, unsigned int)","(256, 1, 1)","Command line profiler metrics","dram__bytes_read.sum","Mbyte","8.39"
"0","k(char *, unsigned int)","(256, 1, 1)","Command line profiler metrics","dram__bytes_write.sum","","n/a"
"0","k(char *, unsigned int)","(256, 1, 1)","Command line profiler metrics","lts__t_bytes.sum","byte","8,407,066"
"0","k(char *, unsigned int)","(256, 1, 1)","Command line profiler metrics","gpu__time_duration.sum","usecond","1,002.50"
"0","k(char *, unsigned int)","(256, 1, 1)","SpeedOfLight","","","","SOLBottleneck"
`, map[string]Reading{"dram__bytes_read.sum": {8.39e6, 1e4}, "lts__t_bytes.sum": {8407066, 1}, Duration: {1002500, 10}}},
	"ncu raw": {"sm_90", `"ID","Kernel Name","device__attribute_display_name","gpu__time_duration.sum","lts__t_sectors.sum"
"","","","ms","sector"
"0","void k(char *)","NVIDIA H100","2.50","1,024"
`, map[string]Reading{Duration: {2.5e6, 1e4}, "lts__t_sectors.sum": {1024, 1}}},
}

func TestReadingEachProfiler(t *testing.T) {
	near := cmp.Comparer(func(a, b float64) bool { return max(a-b, b-a) <= 1e-9*a })
	for name, sample := range samples {
		profile, got := Profile{}, map[string]Reading{}
		if err := profile.parse([]byte(sample.text), Metrics(sample.target)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for counter := range profile["k"] {
			got[counter], _ = profile.Median("k", counter)
		}
		if diff := cmp.Diff(sample.want, got, near); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n1,2\n":                    "no line is a heading",
		"KernelName,SQ_WAVES\nk,many\n": `line 2: sq_waves is "many"`,
		"Kernel Name,gpu__time_duration.sum\n,day\nk,1\n": "no unit of time",
	} {
		if err := (Profile{}).parse([]byte(text), Metrics("gfx942")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestAFolderStandsForItsPasses(t *testing.T) {
	dir := t.TempDir()
	if _, err := Files(dir); err == nil {
		t.Error("an empty folder was accepted")
	}
	for _, name := range []string{"pmc_1/7_counter_collection.csv", "pmc_1/7_agent_info.csv", "pmc_perf.csv", "sysinfo.csv"} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal(path)
		}
	}
	files, err := Files(dir)
	if want := []string{filepath.Join(dir, "pmc_1", "7_counter_collection.csv"), filepath.Join(dir, "pmc_perf.csv")}; err != nil || !slices.Equal(files, want) {
		t.Error(files, err)
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample.text))
	}
	metrics := slices.Concat(Metrics("gfx942"), Metrics("sm_80"))
	f.Fuzz(func(t *testing.T, text []byte) {
		profile := Profile{}
		if err := profile.parse(text, metrics); err == nil && profile[""] != nil {
			t.Error("a kernel has no name")
		}
	})
}
