// Kernels that show what became of their arguments, and kernels that cannot finish.

// A mangled name gives each parameter's type.
__global__ void typed(double *out, signed char a, unsigned short b, int c, unsigned long d, float e, double f, bool g) {
  out[0] = a + b + c + double(d) + e + f + g;
}

// A plain name gives only their sizes, and a pointer has that of a long.
extern "C" __global__ void untyped(double *out, int a, float b, long c, double d) { out[0] = a + b + c + d; }

struct Parcel {
  signed char tag;
  double *out;
  struct { short a; float b; } inner;
};

__global__ void unpack(Parcel p) { p.out[0] = p.tag + p.inner.a + p.inner.b; }

__device__ int table[4] = {10, 20, 30, 40};
__constant__ int factors[4] = {1, 2, 3, 4};
__managed__ int total = 5;

__global__ void weigh() { atomicAdd(&total, table[threadIdx.x] * factors[threadIdx.x]); }

// It uses the last words of its dynamic shared memory.
__global__ void __launch_bounds__(128) reverse(int *x, int words) {
  extern __shared__ int staged[];
  staged[words - 1 - threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] += staged[words - blockDim.x + threadIdx.x];
}

__device__ __noinline__ int depth(volatile int *above, int n) {
  volatile int here = *above + 1;
  return n == 0 ? here : depth(&here, n - 1) ^ (here & 0);
}

__global__ void recurse(int *out, int n) { *out = depth(out, n); }

__global__ void greet(int n) { printf("thread %d of %d\n", threadIdx.x, n); }

// Its result depends on the order in which warps run.
__global__ void race(unsigned *order, unsigned *count) { order[atomicAdd(count, 1)] = blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void overrun(int *x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

__global__ void trap() {
  if (blockIdx.x == 2) __trap();
}

__global__ void unsupported(float *out, cudaTextureObject_t texture) { *out = tex1Dfetch<float>(texture, 0); }

// Nothing ever sets the flag.
__global__ void spin(volatile int *flag) {
  while (*flag == 0) {}
}

// The first warp waits for a flag that the second sets only after a barrier.
__global__ void deadlock(volatile int *flag) {
  if (threadIdx.x < warpSize)
    while (*flag == 0) {}
  __syncthreads();
  *flag = 1;
}

// This one makes progress for centuries.
__global__ void endless(unsigned long long *count) {
  while (atomicAdd(count, 1) != ~0ull) {}
}
