// C = A*B on the matrix cores, with half-precision inputs and float sums. A is
// stored by rows and B by columns, both padded with zeros to stride x stride,
// a multiple of BLOCK. A block is waveSize x 4: each wave computes a quarter
// of a BLOCK x BLOCK piece of C, as 2 x 2 matrix-core tiles.
using lockstep::half;
using lockstep::Tile;
using lockstep::waveSize;

constexpr int BLOCK = 64;
constexpr int DEPTH = 32;       // how far along k one pass goes
constexpr int CHUNK = 8;        // the halves in one 16-byte load
constexpr int ROW = DEPTH + 8;  // padded, so that rows start in different banks
constexpr int THREADS = waveSize * 4;

extern "C" __global__ void __launch_bounds__(THREADS)
hgemm(const half *a, const half *b, float *c, int n, int stride) {
  alignas(16) __shared__ half sharedA[BLOCK][ROW], sharedB[BLOCK][ROW];
  int top = blockIdx.y * BLOCK, left = blockIdx.x * BLOCK;
  int y = threadIdx.y / 2 * BLOCK / 2, x = threadIdx.y % 2 * BLOCK / 2;

  Tile sum[2][2];
  for (int k0 = 0; k0 < stride; k0 += DEPTH) {
    for (int first = 0; first < BLOCK * DEPTH; first += THREADS * CHUNK) {
      int at = first + (threadIdx.y * waveSize + threadIdx.x) * CHUNK;
      int row = at / DEPTH, k = at % DEPTH;
      *(float4 *)&sharedA[row][k] = *(const float4 *)&a[(top + row) * stride + k0 + k];
      *(float4 *)&sharedB[row][k] = *(const float4 *)&b[(left + row) * stride + k0 + k];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; k += Tile::size)
#pragma unroll
      for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
          sum[i][j].multiplyAdd(&sharedA[y + i * Tile::size][k], &sharedB[x + j * Tile::size][k], ROW);
    __syncthreads();
  }

  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      sum[i][j].each([&](int row, int col, float value) {
        row += top + y + i * Tile::size;
        col += left + x + j * Tile::size;
        if (row < n && col < n) c[row * n + col] = value;
      });
}
