// Sums an array in four stages: within a thread, across a wave by shuffles,
// across a block through shared memory, and across the grid by an atomic.
using lockstep::waveSize;

constexpr int THREADS = 256;
constexpr int WAVES = THREADS / waveSize;

extern "C" __global__ void reduce(const unsigned *in, unsigned *total, int n) {
  __shared__ unsigned waveSums[WAVES];
  int lane = threadIdx.x % waveSize;

  unsigned sum = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS) sum += in[i];
  for (int step = waveSize / 2; step > 0; step /= 2) sum += lockstep::shuffle(sum, lane ^ step);
  if (lane == 0) waveSums[threadIdx.x / waveSize] = sum;
  __syncthreads();

  if (threadIdx.x == 0) {
    for (int wave = 1; wave < WAVES; wave++) sum += waveSums[wave];
    atomicAdd(total, sum);
  }
}
