// A finite impulse response filter: each output is a weighted sum of the
// latest inputs. The signal is zero before it starts.
extern "C" __global__ void fir(const float *in, const float *weights, float *out, int n, int taps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;

  float sum = 0;
  for (int tap = 0; tap < taps; tap++)
    if (tap <= i) sum += weights[tap] * in[i - tap];
  out[i] = sum;
}
