// Each thread adds up its share of an array, waiting for one load at a time.
// Pairs of threads then add their sums through shared memory.
constexpr int THREADS = 2048; // 8 blocks of 256

template <int ROOM> __device__ void add(const float *in, float *sums, int n) {
  __shared__ float partial[ROOM];
  int t = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;
#pragma unroll 1
  for (int i = t; i < n; i += THREADS) sum += in[i];
  partial[threadIdx.x] = sum;
  __syncthreads();
  sums[t] = sum + partial[threadIdx.x ^ 1];
}

// Asks for 48 KiB of shared memory, and uses 1 KiB.
extern "C" __global__ void greedy(const float *in, float *sums, int n) { add<48 * 256>(in, sums, n); }

// Asks for what it uses.
extern "C" __global__ void modest(const float *in, float *sums, int n) { add<256>(in, sums, n); }
