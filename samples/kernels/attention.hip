// One head of attention, softmax(Q*K'/sqrt(DIM))*V, fused in the manner of
// FlashAttention: the n x n scores are never stored. A wave serves one query,
// and takes waveSize keys at a time. Each lane first scores one key; then the
// lanes share out the columns of V. What has been summed so far is rescaled
// whenever a higher score turns up. A block is waveSize x QUERIES.
using lockstep::waveSize;

constexpr int DIM = 64;
constexpr int QUERIES = 4;
constexpr int KEYS = waveSize;
constexpr int COLUMNS = DIM / waveSize; // of the output, in each lane

// acrossWave combines the values of all lanes, and gives each the result.
template <class F> __device__ float acrossWave(float value, F combine) {
  for (int step = waveSize / 2; step > 0; step /= 2)
    value = combine(value, lockstep::shuffle(value, threadIdx.x ^ step));
  return value;
}

extern "C" __global__ void __launch_bounds__(waveSize * QUERIES)
attention(const float *q, const float *k, const float *v, float *out, int n, float scale) {
  // The padding puts the rows of keys in different banks.
  alignas(16) __shared__ float keys[KEYS][DIM + 4], values[KEYS][DIM];
  alignas(16) __shared__ float queries[QUERIES][DIM], weights[QUERIES][KEYS];
  int lane = threadIdx.x, wave = threadIdx.y;
  int row = blockIdx.x * QUERIES + wave;
  for (int d = lane; d < DIM; d += waveSize) queries[wave][d] = row < n ? q[row * DIM + d] * scale : 0;

  constexpr float LOWEST = -1e30f;
  float highest = LOWEST, total = 0, sum[COLUMNS] = {};
  for (int first = 0; first < n; first += KEYS) {
    for (int pass = 0; pass < KEYS * DIM; pass += 4 * waveSize * QUERIES) {
      int at = pass + 4 * (wave * waveSize + lane);
      int key = at / DIM, d = at % DIM;
      int from = (first + key < n ? first + key : n - 1) * DIM + d;
      *(float4 *)&keys[key][d] = *(const float4 *)&k[from];
      *(float4 *)&values[key][d] = *(const float4 *)&v[from];
    }
    __syncthreads();

    float score = 0;
    for (int d = 0; d < DIM; d++) score += queries[wave][d] * keys[lane][d];
    if (first + lane >= n) score = LOWEST;
    float higher = fmaxf(highest, acrossWave(score, [](float a, float b) { return fmaxf(a, b); }));
    float rescale = expf(highest - higher), weight = expf(score - higher);
    highest = higher;
    total = total * rescale + weight;
    weights[wave][lane] = weight;
    __syncthreads();

    for (int c = 0; c < COLUMNS; c++) {
      sum[c] *= rescale;
      for (int key = 0; key < KEYS; key++) sum[c] += weights[wave][key] * values[key][c * waveSize + lane];
    }
    __syncthreads();
  }

  total = acrossWave(total, [](float a, float b) { return a + b; });
  if (row < n)
    for (int c = 0; c < COLUMNS; c++) out[row * DIM + c * waveSize + lane] = sum[c] / total;
}
