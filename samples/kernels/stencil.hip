// One sweep of a nine-point stencil. The input is n x n with a border of one
// cell; the output is n x n. A block copies its tile and the cells around it
// to shared memory, and each thread then works down a column.
constexpr int WIDTH = 64; // and the threads in a block
constexpr int HEIGHT = 16;

extern "C" __global__ void stencil(const float *in, float *out, int n, float centre, float edge, float corner) {
  __shared__ float tile[HEIGHT + 2][WIDTH + 2];
  int top = blockIdx.y * HEIGHT, left = blockIdx.x * WIDTH;
  int stride = n + 2;

  for (int x = threadIdx.x; x < WIDTH + 2 && left + x < stride; x += WIDTH)
#pragma unroll
    for (int y = 0; y < HEIGHT + 2; y++) {
      int row = top + y < stride ? top + y : stride - 1;
      tile[y][x] = in[row * stride + left + x];
    }
  __syncthreads();

  int x = threadIdx.x;
  if (left + x >= n) return;
  for (int y = 0; y < HEIGHT && top + y < n; y++) {
    float edges = tile[y][x + 1] + tile[y + 1][x] + tile[y + 1][x + 2] + tile[y + 2][x + 1];
    float corners = tile[y][x] + tile[y][x + 2] + tile[y + 2][x] + tile[y + 2][x + 2];
    out[(top + y) * n + left + x] = centre * tile[y + 1][x + 1] + edge * edges + corner * corners;
  }
}
