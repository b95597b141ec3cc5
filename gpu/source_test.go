package gpu_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/toolchain"
)

// The kernel that is run comes second, since each function of a cubin starts at offset 0.
const numberedSource = `#line 10 "numbered.h"
static __device__ __forceinline__ float root(float x) {
	return __builtin_sqrtf(x);
}
extern "C" __global__ void before(float *p) { p[1] = p[2] * p[3]; }
extern "C" __global__ void numbered(float *p) {
	float x = p[1];
	x = root(x);
	p[0] = x;
}
extern "C" __global__ void after(float *p) { p[1] = p[2] * p[3]; }
`

func TestInstructionsHaveTheirSourceLines(t *testing.T) {
	for name, c := range map[string]struct {
		preset  string
		compile func(*testing.T) []byte
		lines   map[string]int
	}{
		"DWARF 5": {"mi300x", func(t *testing.T) []byte { return toolchain.CompileHIP(t, numberedSource, "-g") },
			map[string]int{"s_load_dword s": 15, "v_sqrt_f32": 11, "global_store": 17}},
		"DWARF 4": {"mi300x", func(t *testing.T) []byte { return toolchain.CompileHIP(t, numberedSource, "-gdwarf-4") },
			map[string]int{"v_sqrt_f32": 11, "global_store": 17}},
		"no lines": {"mi300x", func(t *testing.T) []byte { return toolchain.CompileHIP(t, numberedSource) },
			map[string]int{"global_store": 0}},
		"lineinfo": {"a100", func(t *testing.T) []byte {
			return toolchain.CompileCUDAFor(t, toolchain.SM80, strings.ReplaceAll(numberedSource, "__builtin_", ""), "-lineinfo")
		}, map[string]int{"LDG": 15, "MUFU.RSQ": 11, "STG": 17}},
	} {
		t.Run(name, func(t *testing.T) {
			device := must(gpu.Open(c.preset, gpu.Options{}))
			launch(t, must(device.Load(c.compile(t))), "numbered", threads(1), must(gpu.Upload(device, "p", []float32{0, 2})))
			for _, in := range device.Result().Code[0].Instructions {
				for text, line := range c.lines {
					if !strings.HasPrefix(in.Text, text) {
						continue
					}
					delete(c.lines, text)
					if in.Source.Line != line || (filepath.Base(in.Source.File) == "numbered.h") != (line > 0) {
						t.Errorf("%s is from %+v, want line %d", in.Text, in.Source, line)
					}
				}
			}
			if len(c.lines) > 0 {
				t.Errorf("the kernel did not run %v", c.lines)
			}
		})
	}
}
