package samples

import (
	"math"
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/toolchain"
)

// This runs the parts of portable.h that no sample uses.
func TestPortableHeader(t *testing.T) {
	const source = `
__constant__ float two = 2;
extern "C" __global__ void k(int *n, float *f) {
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  atomicMin(&n[0], 3 - z);
  atomicMax(&n[1], z * 100 + gridDim.z);
  if (atomicExch(&n[2], 7) == 0) atomicAdd(&n[3], 1);
  if (atomicCAS(&n[4], 0, 9) == 0) atomicAdd(&n[5], 1);
  __threadfence();
  if (z > 0) return;
  f[0] = sqrtf(two), f[1] = __expf(two), f[2] = fabsf(-two), f[3] = fminf(two, 1), f[4] = fmaf(two, 3, 4);
}`
	j := &job{ctx: t.Context(), device: open(t, gpu.Functional)}
	j.module, j.err = j.device.Load(toolchain.CompileHIP(t, source))
	wantInts, wantFloats := []float64{-2, 503, 7, 1, 9, 1}, []float64{math.Sqrt2, math.E * math.E, 2, 1, 10}
	ints, floats := zeros[int32](j, len(wantInts)), zeros[float32](j, len(wantFloats))
	j.launch("k", gpu.Dim{1, 1, 3}, gpu.Dim{1, 1, 2}, ints, floats)
	if err := check(j, "n", ints, exact, func(i int) float64 { return wantInts[i] }); err != nil {
		t.Error(err)
	}
	if err := check(j, "f", floats, roundings(4), func(i int) float64 { return wantFloats[i] }); err != nil {
		t.Error(err)
	}
}
