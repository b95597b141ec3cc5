// Microbenchmarks, each of which isolates one figure of the hardware.

// Follows a chain of addresses through the vector caches.
extern "C" __global__ void chase(void **start, void **end, int loads) {
  typedef __attribute__((address_space(1))) unsigned long long *link;
  link p = (link)start + threadIdx.x;
  for (int i = 0; i < loads; i += 32) {
#pragma unroll
    for (int j = 0; j < 32; j++) p = (link)*p;
  }
  *end = (void *)p;
}

extern "C" __global__ void empty() {}

extern "C" __global__ void stream_init(double *a, const double *, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = 0.5;
}

extern "C" __global__ void stream_scale(double *a, const double *b, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = b[i] * 0.25 + 1;
}

// Each thread of every block reads vectors from the same power-of-two many.
extern "C" __global__ __launch_bounds__(512) void reread(float *sink, const float *data, unsigned vectors, unsigned loads) {
  typedef float vector __attribute__((ext_vector_type(4)));
  vector sum = 0;
  for (unsigned i = 0; i < loads; i += 16) {
#pragma unroll
    for (unsigned j = i; j < i + 16; j++) sum += ((const vector *)data)[(threadIdx.x + j * 512) & (vectors - 1)];
  }
  if (sum.x + sum.y + sum.z + sum.w == 123) *sink = 1;
}
