// Even elements are added to n times, and odd ones multiplied n times.
__device__ void update(const float *in, float *out, int i, int n) {
  float x = in[i];
  if (i % 2 == 0) {
#pragma unroll 16
    for (int step = 0; step < n; step++) x += 0.5f;
  } else {
#pragma unroll 16
    for (int step = 0; step < n; step++) x *= 1.0001f;
  }
  out[i] = x;
}

// Thread t takes element t. There is one block, of 1,024 threads.
extern "C" __global__ void mixed(const float *in, float *out, int n) {
  int t = threadIdx.x;
  update(in, out, t, n);
}

// The first 512 threads take the even elements, and the rest the odd ones.
extern "C" __global__ void sorted(const float *in, float *out, int n) {
  int t = threadIdx.x;
  update(in, out, t % 512 * 2 + t / 512, n);
}
