// y = a*x + y, as a whole CUDA program: lockstep run examples/saxpy.cu
#include <cstdio>

__global__ void saxpy(float a, const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

int main() {
  const int n = 1 << 20;
  float *x, *y;
  cudaMallocManaged(&x, n * sizeof(float));
  cudaMallocManaged(&y, n * sizeof(float));
  for (int i = 0; i < n; i++) x[i] = 3, y[i] = 1;

  saxpy<<<n / 256, 256>>>(2, x, y, n);
  cudaDeviceSynchronize();

  int wrong = 0;
  for (int i = 0; i < n; i++) wrong += y[i] != 7;
  printf("%d of %d elements are wrong\n", wrong, n);
  return wrong != 0;
}
