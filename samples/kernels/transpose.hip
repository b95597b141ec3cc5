// Transposes a square matrix a tile at a time. The tile is turned in shared
// memory, so that both the loads and the stores run along rows.
constexpr int TILE = 32;
constexpr int ROWS = 8; // a block is TILE x ROWS

extern "C" __global__ void transpose(const float *in, float *out, int n) {
  // Without the extra column, a column of the tile would lie in one bank.
  __shared__ float tile[TILE][TILE + 1];
  int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  int x = threadIdx.x;

  for (int i = 0; i < TILE; i += ROWS) {
    int y = threadIdx.y + i;
    if (top + y < n && left + x < n) tile[y][x] = in[(top + y) * n + left + x];
  }
  __syncthreads();
  for (int i = 0; i < TILE; i += ROWS) {
    int y = threadIdx.y + i;
    if (left + y < n && top + x < n) out[(left + y) * n + top + x] = tile[x][y];
  }
}
