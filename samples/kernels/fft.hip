// One pass of Stockham's radix-2 FFT, with one thread for each butterfly. It
// merges transforms of length `span` into ones twice as long. Writing to a
// second array leaves the result in order, with no bit reversal.
extern "C" __global__ void fft(const float2 *in, float2 *out, int butterflies, int span) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= butterflies) return;

  int k = i & (span - 1);
  float angle = -3.14159265f * k / span;
  float c = __cosf(angle), s = __sinf(angle);
  float2 even = in[i], odd = in[i + butterflies];
  float2 turned = {odd.x * c - odd.y * s, odd.x * s + odd.y * c};
  int at = 2 * (i - k) + k;
  out[at] = {even.x + turned.x, even.y + turned.y};
  out[at + span] = {even.x - turned.x, even.y - turned.y};
}
