package conformance

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/isa/lanes"
)

// mathsFunction is a function of the vendors' device libraries and of C's.
type mathsFunction struct {
	name      string
	arguments int
	// openCL is the error that OpenCL allows, in units in the last place.
	openCL float64
	// cuda holds how many units the CUDA programming guide allows a float and a
	// double to be from the correctly rounded result.
	cuda [2]float64
}

type ulps = [2]float64

var mathsFunctions = []mathsFunction{
	{"exp", 1, 3, ulps{2, 1}}, {"exp2", 1, 3, ulps{2, 1}}, {"exp10", 1, 3, ulps{2, 1}}, {"expm1", 1, 3, ulps{1, 1}},
	{"log", 1, 3, ulps{1, 1}}, {"log2", 1, 3, ulps{1, 1}}, {"log10", 1, 3, ulps{2, 1}}, {"log1p", 1, 2, ulps{1, 1}},
	{"sin", 1, 4, ulps{2, 2}}, {"cos", 1, 4, ulps{2, 2}}, {"tan", 1, 5, ulps{4, 2}},
	{"asin", 1, 4, ulps{2, 2}}, {"acos", 1, 4, ulps{2, 2}}, {"atan", 1, 5, ulps{2, 2}}, {"atan2", 2, 6, ulps{3, 2}},
	{"sinh", 1, 4, ulps{3, 2}}, {"cosh", 1, 4, ulps{2, 1}}, {"tanh", 1, 5, ulps{2, 1}},
	{"asinh", 1, 4, ulps{3, 3}}, {"acosh", 1, 4, ulps{4, 3}}, {"atanh", 1, 5, ulps{3, 2}},
	{"pow", 2, 16, ulps{4, 2}}, {"sqrt", 1, 0.5, ulps{0, 0}}, {"cbrt", 1, 2, ulps{1, 1}}, {"hypot", 2, 4, ulps{3, 2}},
	{"erf", 1, 16, ulps{2, 2}}, {"erfc", 1, 16, ulps{4, 5}}, {"tgamma", 1, 16, ulps{5, 10}},
	{"fmod", 2, 0, ulps{0, 0}}, {"remainder", 2, 0, ulps{0, 0}},
}

// mathsLibrary is a vendor's implementation of those functions.
type mathsLibrary struct {
	flags func(*testing.T, toolchain.Target) []string
	// declare returns the library's name for a function, and any declaration that it needs.
	declare func(f mathsFunction, t valueType) (name, declaration string)
	// bound returns the error allowed from the exact result, given the first argument.
	bound func(f mathsFunction, t valueType, x float64) float64
}

var ocml = mathsLibrary{
	flags: deviceLibraryFlags,
	declare: func(f mathsFunction, t valueType) (name, declaration string) {
		name = fmt.Sprint("__ocml_", f.name, "_", t)
		return name, fmt.Sprintf("extern \"C\" __device__ %s %s(%s);\n", t, name, strings.Join(slices.Repeat([]string{t.String()}, f.arguments), ", "))
	},
	bound: func(f mathsFunction, _ valueType, x float64) float64 {
		if f.name == "tgamma" && x < 0 {
			return math.Inf(1) // there the library adds 3 to |x| and rounds, or overflows, on any GPU
		}
		return f.openCL
	},
}

var libdevice = mathsLibrary{
	flags: func(*testing.T, toolchain.Target) []string { return nil },
	declare: func(f mathsFunction, t valueType) (name, declaration string) {
		return f.name + map[int]string{32: "f"}[t.bits], ""
	},
	bound: func(f mathsFunction, t valueType, _ float64) float64 { return f.cuda[t.bits/64] + 0.5 },
}

// mathsRows is the number of arguments that each thread tries.
const mathsRows = 8

var precisions = []struct {
	typ    valueType
	format lanes.Format
}{{floats[1], lanes.Single}, {floats[2], lanes.Double}}

// call returns the function's argument list, from the cells at x.
func (f mathsFunction) call() string {
	return "(" + strings.Join([]string{"x[2 * i]", "x[2 * i + 1]"}[:f.arguments], ", ") + ")"
}

// TestMathsLibraryIsWithinItsBounds runs each vendor's library, which leans on the
// instructions whose results are approximate, and compares it with the host's long double.
func TestMathsLibraryIsWithinItsBounds(t *testing.T) {
	t.Parallel()
	onPlatforms(t, func(p *platform) bool { return p.maths }, checkMaths)
}

func checkMaths(t *testing.T, v *platform) {
	binaryCode := v.compile(t, v.target, v.library.kernels(), v.library.flags(t, v.target)...)
	reference := buildOnHost(t, mathsReference())
	for _, p := range precisions {
		arguments := mathsArguments(p.typ, p.format)
		input := must(binary.Append(nil, binary.LittleEndian, arguments))(t)
		// Each result is a pair of doubles whose sum has more digits than either.
		exact := make([][mathsRows * Threads][2]float64, len(mathsFunctions))
		must(binary.Decode(command(t, input, reference), binary.NativeEndian, exact))(t)

		d := v.load(t, gpu.Functional, binaryCode, input)
		for n, f := range mathsFunctions {
			worst, bound, at := 0.0, math.Inf(1), 0
			results := d.run(t, fmt.Sprint(f.name, "_", p.typ), mathsRows)
			for i, bits := range results {
				e, allowed := ulpError(p.format, math.Float64frombits(bits), exact[n][i]), v.library.bound(f, p.typ, arguments[2*i])
				if e-allowed > worst-bound {
					worst, bound, at = e, allowed, i
				}
			}
			report := t.Logf
			if worst > bound+0.01 { // the reference is not quite exact either
				report = t.Errorf
			}
			report("%s %s%v = %v: %.2f ulp from %v, of %v allowed", p.typ, f.name, arguments[2*at:][:f.arguments],
				math.Float64frombits(results[at]), worst, exact[n][at][0], bound)
		}
	}
}

// deviceLibraryFlags link ocml in the configuration that HIP uses by default.
func deviceLibraryFlags(t *testing.T, target toolchain.Target) (flags []string) {
	t.Helper()
	dir := toolchain.NeedDeviceLibraries(t)
	for _, library := range []string{
		"ocml", "oclc_isa_version_" + strings.TrimPrefix(string(target), "gfx"), "oclc_daz_opt_off", "oclc_finite_only_off",
		"oclc_unsafe_math_off", "oclc_correctly_rounded_sqrt_on", "oclc_wavefrontsize64_on",
	} {
		flags = append(flags, "-Xclang", "-mlink-builtin-bitcode", "-Xclang", filepath.Join(dir, library+".bc"))
	}
	return flags
}

func (l *mathsLibrary) kernels() string {
	source := "using f32 = float;\nusing f64 = double;\n"
	for _, f := range mathsFunctions {
		for _, p := range precisions {
			name, declaration := l.declare(f, p.typ)
			source += declaration + fmt.Sprintf(`extern "C" __global__ void %s_%s(const double *x, double *out) {
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < %d; i += %d) out[i] = %s%s;
}
`, f.name, p.typ, mathsRows*Threads, Threads, name, f.call())
		}
	}
	return source
}

func mathsReference() string {
	source := fmt.Sprintf(`#include <stdio.h>
static double x[2 * %d];
static void put(long double y) {
  double parts[2] = {double(y), double(y - double(y))};
  fwrite(parts, sizeof parts, 1, stdout);
}
int main() {
  static_assert(__LDBL_MANT_DIG__ >= 64, "the reference needs more digits than a double has");
  if (!fread(x, sizeof x, 1, stdin)) return 1;
`, mathsRows*Threads)
	for _, f := range mathsFunctions {
		source += fmt.Sprintf("  for (int i = 0; i < %d; i++) put(__builtin_%sl%s);\n", mathsRows*Threads, f.name, f.call())
	}
	return source + "}\n"
}

func mathsArguments(t valueType, format lanes.Format) []float64 {
	r := rand.New(rand.NewPCG(*firstSeed, 0))
	arguments := make([]float64, 2*mathsRows*Threads)
	for i := range arguments {
		arguments[i] = format.Value(randomBits(r, t))
	}
	return arguments
}

// ulpError returns how far got is from exact, in units in the last place.
func ulpError(format lanes.Format, got float64, exact [2]float64) float64 {
	nearest := format.Value(format.Round(exact[0], lanes.NearestEven))
	if got == nearest && math.IsInf(got, 0) || math.IsNaN(got) && math.IsNaN(nearest) {
		return 0
	}
	if largest := math.Copysign(format.Largest(), got); math.IsInf(got, 0) { // which is the next number up
		return 1 + ulpError(format, largest, exact)
	}
	_, exponent := math.Frexp(max(math.Abs(exact[0]), format.SmallestNormal()))
	e := math.Ldexp(math.Abs(got-exact[0]-exact[1]), format.Precision()-exponent)
	if math.IsNaN(e) {
		return math.Inf(1)
	}
	return e
}
