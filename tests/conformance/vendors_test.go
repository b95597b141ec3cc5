package conformance

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/toolchain"
)

// vendor is a dialect, and what it takes to compile it.
type vendor struct {
	Dialect
	name, sourceSuffix, binarySuffix string
	deviceHeaders                    []string
	hostHeader                       string
	compile                          func(toolchain.TB, toolchain.Target, string, ...string) []byte
	// exactFlags keep the compiler to the arithmetic that is written.
	exactFlags []string
	// kernels is the size of a random program.
	kernels int
	library mathsLibrary
}

// platform is a target, and a GPU that runs its code.
type platform struct {
	*vendor
	gpu    string
	target toolchain.Target
	builds []build
	// thorough says that every random program gets all the builds. Compiling takes
	// most of the time, so other platforms take them in turn.
	thorough bool
	// maths and contention say that the platform is unlike the others in those tests.
	maths, contention bool
}

// build is a way to compile a program. Some also run in timing mode, which
// interleaves waves differently.
type build struct {
	name  string
	flags []string
	modes []gpu.Mode
}

// jumpTables has nvcc make a table of every switch, which by default it never does.
const jumpTables = "--jump-table-density=0"

var (
	untimed, bothModes = []gpu.Mode{gpu.Functional}, []gpu.Mode{gpu.Functional, gpu.Timing}

	clangBuilds = []build{{"O0", []string{"-O0"}, untimed}, {"O3", []string{"-O3"}, bothModes}}
	nvccBuilds  = []build{
		{"O3", nil, bothModes}, {"G", []string{"-G"}, untimed},
		{"O0", []string{"-Xptxas=-O0", jumpTables}, untimed}, {"spills", []string{"-maxrregcount=24", jumpTables}, bothModes},
	}
	// NVRTC 11.8 fails on these programs with -G.
	nvrtcBuilds = []build{{"O3", nil, bothModes}, {"O0", []string{"-Xptxas=-O0"}, untimed}, {"spills", []string{"-maxrregcount=24"}, bothModes}}
)

var platforms = []platform{
	{vendor: &amd, gpu: "mi300x", target: toolchain.GFX942, builds: clangBuilds, thorough: true, maths: true, contention: true},
	{vendor: &amd, gpu: "mi250x", target: "gfx90a", builds: clangBuilds, contention: true}, // no scope bits in its stores
	{vendor: &amd, gpu: "radeon7", target: "gfx906", builds: clangBuilds},
	{vendor: &amd, gpu: "vega64", target: "gfx900", builds: clangBuilds, maths: true},
	{vendor: &nvidia, gpu: "a100", target: toolchain.SM80, builds: nvccBuilds, maths: true, contention: true},
	{vendor: &nvidia, gpu: "h100", target: toolchain.SM90, builds: nvccBuilds, maths: true, contention: true},
	{vendor: &nvidia, gpu: "k20x", target: toolchain.SM35, builds: nvrtcBuilds, maths: true, contention: true},
}

// onPlatforms runs a subtest on each platform that is wanted.
func onPlatforms(t *testing.T, wanted func(*platform) bool, test func(*testing.T, *platform)) {
	t.Helper()
	for i := range platforms {
		if p := &platforms[i]; wanted(p) {
			t.Run(string(p.target), func(t *testing.T) { test(t, p) })
		}
	}
}

var amd = vendor{
	Dialect: Dialect{
		WaveSize: 64,
		Intrinsics: []string{
			"pick_bytes($x, $x, $x & 0x0f0f0f0f)", "align_bytes($x, $x, $x % 4)", "byte_distance($x, $x, $x)",
			"signed_dot($x, $x, $x)", "signed_field($x, $x % 16, $x % 16)",
		},
		LaneMove: amdLaneMove,
	},
	name: "amd", sourceSuffix: ".hip", binarySuffix: ".hsaco", deviceHeaders: []string{"amd.h", "clang.h"}, hostHeader: "amd_on_host.h",
	compile: toolchain.CompileHIPFor, exactFlags: exactClang, kernels: 8, library: ocml,
}

func amdLaneMove(r *rand.Rand) string {
	if r.IntN(5) == 0 {
		return fmt.Sprintf("swizzle<%#x>", pick(r, []int{r.IntN(0x8000), 0x8000 + r.IntN(0x100)}))
	}
	control := pick(r, []int{
		r.IntN(0x100), 0x101 + r.IntN(15), 0x111 + r.IntN(15), 0x121 + r.IntN(15),
		0x130 + 4*r.IntN(4), 0x140 + r.IntN(4), 0x150 + r.IntN(16),
	})
	rows, banks := pick(r, []int{15, r.IntN(16)}), pick(r, []int{15, r.IntN(16)})
	// The manual leaves open what a broadcast gives the rows before its source.
	switch control {
	case 0x142:
		rows &^= 1
	case 0x143:
		rows &^= 3
	}
	return fmt.Sprintf("dpp<%#x, %d, %d, %d>", control, rows, banks, r.IntN(2))
}

var nvidia = vendor{
	Dialect: Dialect{
		WaveSize: 32,
		Intrinsics: append([]string{
			"pick_bytes($x, $x, $x)", "byte_distance($x, $x, $x)", "add_distance($x, $x, $x)", "clamped_funnel($x, $x, $x % 40)",
			"signed_dot($x, $x, $x)", "signed_field($x, $x % 16, $x % 16)", "bits(saturated(f32($f)))",
			"clamped_i32<$k % 4>(f32($f))", "clamped_u32<$k % 4>(f32($f))", "bits(directed_f32<$k % 4>(f64($f)))",
			"bits(directed_f32<$k % 4>(i32($i)))", "bits(directed_f32<$k % 4>(u64($i)))", "recast<u32>(directed_f64<$k % 4>(i64($i)))",
		}, directedArithmetic()...),
		LaneMove: nvidiaLaneMove, Teams: true, JumpTables: true, NoLeastShort: true,
	},
	name: "nvidia", sourceSuffix: ".cu", binarySuffix: ".cubin", deviceHeaders: []string{"nvidia.h", "nvcc.h"}, hostHeader: "nvidia_on_host.h",
	compile: toolchain.CompileCUDAFor, exactFlags: []string{"--fmad=false", "-w"}, kernels: 3, library: libdevice,
}

func directedArithmetic() (templates []string) {
	for _, call := range []string{"sum<$k %% 4>(%s, %[1]s)", "product<$k %% 4>(%s, %[1]s)", "quotient<$k %% 4>(%s, %[1]s)", "root<$k %% 4>(%s)", "fused<$k %% 4>(%s, %[1]s, %[1]s)"} {
		for _, operand := range []string{"f32($f)", "f64($f)"} {
			templates = append(templates, "recast<u32>(directed_"+fmt.Sprintf(call, operand)+")")
		}
	}
	return templates
}

func nvidiaLaneMove(r *rand.Rand) string {
	return fmt.Sprintf("shuffle_%s<%d, %d>", pick(r, []string{"at", "up", "down", "xor"}), r.IntN(2<<r.IntN(5)), pick(r, []int{2, 4, 8, 16, 32, 32}))
}
