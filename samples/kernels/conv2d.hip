// Filters an image with a SIDE x SIDE mask. The output is n x n, and the input
// is larger by SIDE - 1 each way. Neighbouring threads read nearly the same
// pixels, and rely on the cache for that.
constexpr int SIDE = 5;

extern "C" __global__ void conv2d(const float *in, const float *mask, float *out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;

  float sum = 0;
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) sum += mask[i * SIDE + j] * in[(y + i) * (n + SIDE - 1) + x + j];
  out[y * n + x] = sum;
}
