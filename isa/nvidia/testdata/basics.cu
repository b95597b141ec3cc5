// Kernels whose cubins are committed, so that they are tested without nvcc.

#include <stdio.h>

#define KERNEL extern "C" __global__ void
#define TID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL vector_add(float *c, const float *a, const float *b, int n) {
  if (TID < n) c[TID] = a[TID] + b[TID];
}

KERNEL sgemm(float *c, const float *a, const float *b, int n) {
  __shared__ float left[16][16], right[16][16];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int t = 0; t < n; t += 16) {
    left[y][x] = a[row * n + t + x];
    right[y][x] = b[(t + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

KERNEL reduce(unsigned *out, const unsigned *in) {
  extern __shared__ unsigned partial[];
  partial[threadIdx.x] = in[TID];
  __syncthreads();
  for (int step = blockDim.x / 2; step >= 32; step /= 2) {
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    __syncthreads();
  }
  if (threadIdx.x < 32) {
    unsigned sum = partial[threadIdx.x];
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    if (threadIdx.x == 0) atomicAdd(out, sum);
  }
}

KERNEL collatz(unsigned *out, const unsigned *in) {
  unsigned steps = 0;
  for (unsigned x = in[TID] % 1000 + 1; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
  out[TID] = steps;
}

// The lanes of a warp compete for the lock in out[0].
KERNEL lock(unsigned *out, const unsigned *in) {
  while (atomicCAS(out, 0, 1) != 0) {}
  __threadfence();
  ((volatile unsigned *)out)[1] += in[TID];
  __threadfence();
  atomicExch(out, 0);
}

__device__ __noinline__ unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

KERNEL recurse(unsigned *out, const unsigned *in) { out[TID] = fibonacci(in[TID] % 10); }

__constant__ unsigned primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
__device__ unsigned bias = 100;

KERNEL variables(unsigned *out, const unsigned *in) { out[TID] = primes[in[TID] % 8] * primes[1] + bias; }

KERNEL greet(unsigned *out, const unsigned *in) {
  printf("%d %s %c %.2f %lld\n", TID, "of", 'a' + TID, TID / 4.0f, -(1ll << 40));
}

KERNEL wait_for_ever(unsigned *out, const unsigned *in) {
  unsigned turns = 0;
  while (((volatile unsigned *)out)[0] == 0) turns++;
  out[1] = turns;
}

KERNEL stray(unsigned *out, const unsigned *in, int space, int offset) {
  __shared__ unsigned tile[64];
  unsigned own[8];
  for (int i = 0; i < 8; i++) own[i] = tile[threadIdx.x + i] = in[i];
  const void *volatile bases[] = {in, tile, own, primes};
  out[TID] = *(const unsigned *)((const char *)bases[space] + (threadIdx.x == 3 ? offset : 0));
}
