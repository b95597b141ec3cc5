// The STREAM triad: two loads and a store for one multiply-add.
extern "C" __global__ void triad(double *a, const double *b, const double *c, double scale, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = b[i] + scale * c[i];
}
