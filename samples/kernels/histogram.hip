// Counts byte values. Each block counts in shared memory, where atomics are
// cheap, and adds its counts to the global ones at the end.
constexpr int BINS = 256; // and the threads in a block

extern "C" __global__ void histogram(const unsigned char *in, unsigned *counts, int n) {
  __shared__ unsigned local[BINS];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * BINS + threadIdx.x; i < n; i += gridDim.x * BINS) atomicAdd(&local[in[i]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], local[threadIdx.x]);
}
