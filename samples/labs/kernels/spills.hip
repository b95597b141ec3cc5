// In each of n rounds a thread makes 160 values, each from the two before, and
// then uses them up backwards. Half way through, it must hold all 160.
constexpr int VALUES = 160;

__device__ __forceinline__ void stir(unsigned *out, int n) {
  unsigned t = threadIdx.x, x = t;
#pragma unroll 1
  for (int round = 0; round < n; round++) {
    unsigned v[VALUES] = {x, x + 1};
#pragma unroll
    for (int i = 2; i < VALUES; i++) v[i] = v[i - 1] + v[i - 2];
#pragma unroll
    for (int i = VALUES - 1; i >= 0; i--) x = (x ^ v[i]) + t;
  }
  out[t] = x;
}

// Both run as one block of 256 threads. __launch_bounds__ tells the compiler the
// largest block that must fit, and so how many registers a thread may have.
extern "C" __global__ void __launch_bounds__(256) roomy(unsigned *out, int n) { stir(out, n); }
extern "C" __global__ void __launch_bounds__(1024) tight(unsigned *out, int n) { stir(out, n); }
