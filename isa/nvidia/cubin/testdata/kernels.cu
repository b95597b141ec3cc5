// Kernels that between them use all that a cubin describes.
#include <cstdio>

__constant__ int primes[4] = {2, 3, 5, 7};
__constant__ double scale = 0.5;
__device__ int counter = 42;
__device__ float zeros[1000];
__device__ int *pointer = &counter;
__device__ float *inside = &zeros[10];
__managed__ int managed = 9;

struct Pair {
  double weight;
  short tags[9];
};

extern "C" __global__ void empty() {}

__global__ void saxpy(float a, const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

extern "C" __global__ void mixed(char c, Pair p, short s, double *out) {
  *out = c + p.weight * scale + p.tags[8] + s + primes[c & 3] + *pointer + *inside + managed;
}

extern "C" __global__ void __launch_bounds__(128) tiled(int *out) {
  __shared__ int tile[128];
  tile[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  int next = tile[(threadIdx.x + 1) % 128];
  asm volatile("bar.sync 3, 128;");
  out[threadIdx.x] = next;
}

extern "C" __global__ void stacked(int *out) {
  int own[32];
  for (int i = 0; i < 32; i++) own[i] = i;
  own[out[0]] = 1;
  out[0] = own[out[1]];
}

__device__ __noinline__ int twice(int x) { return 2 * x + counter; }

extern "C" __global__ void calls(int *out) { printf("%d\n", twice(*out)); }
