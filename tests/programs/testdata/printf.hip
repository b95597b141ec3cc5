// Prints the same lines on the host and on the device, for the test to compare.
#include <hip/hip_runtime.h>

__host__ __device__ void say(int i, const char *format, const char *word) {
  printf("no arguments, 100%%: \\ \"\t\n");
  printf("%d %5u %-4x| %+lld %hhd %c %zu %p\n", -i, i, i + 250, 1ll << 40 | i, i + 127, 'a' + i, sizeof i, (void *)(size_t)i);
  printf("%f %.3e %g %8.2f %a %f\n", i / 4.f, i * 1e-300, i * 1e7, -1.005 * i, i + 0.1, 1. / i);
  printf("%s|%12s|%.*s|%s|%d\n", "literal", word + i, i, word, "", i);
  printf(format, i, i * 0.5);
  printf("a format that is too long for one packet, with more arguments than one holds: %d %d %d %d %d %d %d %d %d\n", 1, 2, 3, 4, 5, 6, 7, 8, i);
}

__device__ char format[] = "%d from a format that is not constant: %g\n";
__device__ char word[] = "eight by";

__global__ void one(int i) { say(i, format, word); }

__global__ void many() {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i % 3 == 0) printf("thread %d\n", i);
}

int main() {
  for (int i = 0; i < 3; i++) say(i, "%d from a format that is not constant: %g\n", "eight by");
  printf("--\n");
  for (int i = 0; i < 3; i++) one<<<1, 1>>>(i);
  hipError_t status = hipDeviceSynchronize();
  printf("--\n");
  many<<<10, 150>>>();
  return status | hipDeviceSynchronize();
}
