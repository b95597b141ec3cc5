// C = A*B for square matrices. A block computes one tile of C. It brings tiles
// of A and B into shared memory, where each element is used TILE times, and
// each thread keeps a patch of sums in registers.
constexpr int TILE = 32;
constexpr int PATCH = 2;
constexpr int THREADS = TILE / PATCH; // a block is THREADS x THREADS

extern "C" __global__ void __launch_bounds__(THREADS * THREADS)
sgemm(const float *a, const float *b, float *c, int n) {
  // The padding puts the rows of tileA in different banks.
  __shared__ float tileA[TILE][TILE + 4];
  __shared__ float tileB[TILE][TILE];
  int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  int y = threadIdx.y * PATCH, x = threadIdx.x * PATCH;
  auto element = [n](const float *m, int row, int col) { return row < n && col < n ? m[row * n + col] : 0.0f; };

  float sum[PATCH][PATCH] = {};
  for (int k0 = 0; k0 < n; k0 += TILE) {
    for (int i = 0; i < PATCH; i++)
      for (int j = 0; j < PATCH; j++) {
        tileA[y + i][x + j] = element(a, top + y + i, k0 + x + j);
        tileB[y + i][x + j] = element(b, k0 + y + i, left + x + j);
      }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; k++)
      for (int i = 0; i < PATCH; i++)
        for (int j = 0; j < PATCH; j++) sum[i][j] += tileA[y + i][k] * tileB[k][x + j];
    __syncthreads();
  }

  for (int i = 0; i < PATCH; i++)
    for (int j = 0; j < PATCH; j++)
      if (top + y + i < n && left + x + j < n) c[(top + y + i) * n + left + x + j] = sum[i][j];
}
