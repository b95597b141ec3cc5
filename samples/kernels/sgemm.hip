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
  int thread = threadIdx.y * THREADS + threadIdx.x;
  auto element = [n](const float *m, int row, int col) { return row < n && col < n ? m[row * n + col] : 0.0f; };

  float sum[PATCH][PATCH] = {};
  for (int k0 = 0; k0 < n; k0 += TILE) {
    // Neighbouring threads copy neighbouring elements, so the loads coalesce.
    for (int first = 0; first < TILE; first += THREADS * THREADS / TILE) {
      int row = first + thread / TILE, col = thread % TILE;
      tileA[row][col] = element(a, top + row, k0 + col);
      tileB[row][col] = element(b, k0 + row, left + col);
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
