// Kernels that show what became of their names and arguments.

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

__global__ void nothing() {}

__global__ void increment(int *x, int n) {
  if (THREAD < n) x[THREAD] += 1;
}

// A mangled name gives each parameter's type.
__global__ void typed(double *out, signed char a, unsigned short b, int c, unsigned long d, _Float16 e, float f,
                      double g, bool h, __bf16 i) {
  out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = f, out[6] = g, out[7] = h, out[8] = i;
}

// A plain name gives only their sizes.
extern "C" __global__ void untyped(double *out, int a, float b, long c, double d, _Float16 e) {
  out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e;
}

struct Parcel {
  signed char tag;
  double *out;
  struct { short a; float b; } inner;
  short last;
};

__global__ void unpack(Parcel p) { p.out[0] = p.tag, p.out[1] = p.inner.a, p.out[2] = p.inner.b, p.out[3] = p.last; }

__global__ void is_null(int *out, int *p) { *out = p == nullptr; }

namespace shapes {
template <class T> __global__ void fill(T *x, T value) { x[THREAD] = value; }
template __global__ void fill(int *, int);
template __global__ void fill(float *, float);
}

__global__ void overloaded(int *x) { *x = 1; }
__global__ void overloaded(float *x) { *x = 2; }

__device__ int table[4] = {10, 20, 30, 40};

__global__ void double_table() { table[threadIdx.x] *= 2; }

__global__ void __launch_bounds__(128) reverse(int *x) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}
