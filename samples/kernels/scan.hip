// Inclusive prefix sums, in place. scan_blocks scans each block's part and
// records its total; once the totals have been scanned in turn, add_offsets
// adds to each part all that came before it.
using lockstep::waveSize;

constexpr int THREADS = 256;

extern "C" __global__ void scan_blocks(unsigned *data, unsigned *totals, int n) {
  __shared__ unsigned waveTotals[THREADS / waveSize];
  int i = blockIdx.x * THREADS + threadIdx.x;
  int lane = threadIdx.x % waveSize, wave = threadIdx.x / waveSize;

  unsigned sum = i < n ? data[i] : 0;
  for (int step = 1; step < waveSize; step *= 2) {
    unsigned below = lockstep::shuffle(sum, lane - step);
    if (lane >= step) sum += below;
  }
  if (lane == waveSize - 1) waveTotals[wave] = sum;
  __syncthreads();

  for (int before = 0; before < THREADS / waveSize; before++)
    if (before < wave) sum += waveTotals[before];
  if (i < n) data[i] = sum;
  if (threadIdx.x == THREADS - 1) totals[blockIdx.x] = sum;
}

extern "C" __global__ void add_offsets(unsigned *data, const unsigned *totals, int n) {
  int i = blockIdx.x * THREADS + threadIdx.x;
  if (blockIdx.x > 0 && i < n) data[i] += totals[blockIdx.x - 1];
}
