// Kernels whose cubins have the rarer sections and attributes.
#include <cassert>

struct Large {
  int values[5000];
};

__global__ void large(char c, Large l, int *out) { *out = l.values[c]; }

__device__ __noinline__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__device__ __noinline__ int next(int n) { return n + 1; }
__device__ int (*table[2])(int) = {fib, next};

__global__ void recursive(int *out) {
  assert(out);
  *out = table[out[1]](*out);
}

__global__ void dynamic(double *out) {
  extern __shared__ double values[];
  values[threadIdx.x] = sin(*out) / out[1];
  __syncthreads();
  *out = values[3];
}

int main() {}
