// y = A'*(A*x), from PolyBench, in two kernels with one thread for each sum.
// In the first, neighbouring threads read a row apart and no load coalesces;
// in the second they read side by side. Both keep their sums in memory.
extern "C" __global__ void atax_rows(const float *a, const float *x, float *ax, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  for (int j = 0; j < n; j++) ax[i] += a[i * n + j] * x[j];
}

extern "C" __global__ void atax_columns(const float *a, const float *ax, float *y, int n) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j >= n) return;
  for (int i = 0; i < n; i++) y[j] += a[i * n + j] * ax[i];
}
