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

// mathsFunction is a function of AMD's device library and of C's.
type mathsFunction struct {
	name      string
	arguments int
	// ulps is the error that OpenCL allows, to which the library is written.
	ulps float64
}

var mathsFunctions = []mathsFunction{
	{"exp", 1, 3}, {"exp2", 1, 3}, {"exp10", 1, 3}, {"expm1", 1, 3},
	{"log", 1, 3}, {"log2", 1, 3}, {"log10", 1, 3}, {"log1p", 1, 2},
	{"sin", 1, 4}, {"cos", 1, 4}, {"tan", 1, 5}, {"asin", 1, 4}, {"acos", 1, 4}, {"atan", 1, 5}, {"atan2", 2, 6},
	{"sinh", 1, 4}, {"cosh", 1, 4}, {"tanh", 1, 5}, {"asinh", 1, 4}, {"acosh", 1, 4}, {"atanh", 1, 5},
	{"pow", 2, 16}, {"sqrt", 1, 0.5}, {"cbrt", 1, 2}, {"hypot", 2, 4},
	{"erf", 1, 16}, {"erfc", 1, 16}, {"tgamma", 1, 16}, {"fmod", 2, 0}, {"remainder", 2, 0},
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

// TestMathsLibraryIsWithinItsBounds runs ocml, which leans on the instructions
// whose results are approximate, and compares it with the host's long double.
func TestMathsLibraryIsWithinItsBounds(t *testing.T) {
	t.Parallel()
	// The oldest target takes the most other paths through the library.
	for _, v := range []vendor{amd, olderAMD[len(olderAMD)-1]} {
		t.Run(string(v.target), v.checkMaths)
	}
}

func (v *vendor) checkMaths(t *testing.T) {
	binaryCode := toolchain.CompileHIPFor(t, v.target, mathsKernels(), deviceLibraryFlags(t, v.target)...)
	reference := buildOnHost(t, mathsReference())
	for _, p := range precisions {
		arguments := mathsArguments(p.typ, p.format)
		input := must(binary.Append(nil, binary.LittleEndian, arguments))(t)
		// Each result is a pair of doubles whose sum has more digits than either.
		exact := make([][mathsRows * Threads][2]float64, len(mathsFunctions))
		must(binary.Decode(command(t, input, reference), binary.NativeEndian, exact))(t)

		d := v.load(t, gpu.Functional, binaryCode, input)
		for n, f := range mathsFunctions {
			worst, at := 0.0, 0
			results := d.run(t, fmt.Sprint(f.name, "_", p.typ), mathsRows)
			for i, bits := range results {
				if f.name == "tgamma" && arguments[2*i] < 0 {
					continue // there the library adds 3 to |x| and rounds, or overflows, on any GPU
				}
				if e := ulpError(p.format, math.Float64frombits(bits), exact[n][i]); e > worst {
					worst, at = e, i
				}
			}
			report := t.Logf
			if worst > f.ulps+0.01 { // the reference is not quite exact either
				report = t.Errorf
			}
			report("%s %s%v = %v: %.2f ulp from %v, of %v allowed", p.typ, f.name, arguments[2*at:][:f.arguments],
				math.Float64frombits(results[at]), worst, exact[n][at][0], f.ulps)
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

func mathsKernels() string {
	source := "using f32 = float;\nusing f64 = double;\n"
	for _, f := range mathsFunctions {
		for _, p := range precisions {
			parameters := strings.Join(slices.Repeat([]string{p.typ.String()}, f.arguments), ", ")
			source += fmt.Sprintf(`extern "C" __device__ %[2]s __ocml_%[1]s_%[2]s(%[3]s);
extern "C" __global__ void %[1]s_%[2]s(const double *x, double *out) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < %[5]d; i += %[6]d) out[i] = __ocml_%[1]s_%[2]s%[4]s;
}
`, f.name, p.typ, parameters, f.call(), mathsRows*Threads, Threads)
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
	_, exponent := math.Frexp(max(math.Abs(exact[0]), format.SmallestNormal()))
	e := math.Ldexp(math.Abs(got-exact[0]-exact[1]), format.Precision()-exponent)
	if math.IsNaN(e) {
		return math.Inf(1)
	}
	return e
}
