// Each thread takes n steps along one row of a table in shared memory, where an
// element says which column is next. The rows are all alike, so neighbouring
// threads always read the same column of neighbouring rows.
template <int WIDTH> __device__ void walk(const int *next, int *ends, int n) {
  __shared__ int table[32][WIDTH];
  int row = threadIdx.x / 32, column = threadIdx.x % 32; // a block is 1,024 threads
  table[row][column] = next[column];
  __syncthreads();

  row = threadIdx.x % 32;
  column = 0;
#pragma unroll 16
  for (int step = 0; step < n; step++) column = table[row][column];
  ends[threadIdx.x] = column;
}

extern "C" __global__ void square(const int *next, int *ends, int n) { walk<32>(next, ends, n); }

// The 33rd column is never used.
extern "C" __global__ void padded(const int *next, int *ends, int n) { walk<33>(next, ends, n); }
