// Kernels that call on the host.
#include <hip/hip_fp16.h>

#include "index.h"

__global__ void checked(int limit) { assert(threadIndex() < limit); }

__global__ void chatter(int *lengths) { lengths[threadIndex()] = printf("%d\n", threadIndex()); }

// Blocks that one kernel takes with malloc, another checks and frees.
// Small blocks come from slabs, and the first thread's from the host.
__device__ int length(int i) { return i == 0 ? 100000 : 1 + i % 40; }

__global__ void take(int **blocks) {
  int i = threadIndex();
  blocks[i] = (int *)malloc(length(i) * sizeof(int));
  blocks[i][0] = blocks[i][length(i) - 1] = i;
}

__global__ void giveBack(int **blocks, int *right) {
  int i = threadIndex();
  atomicAdd(right, blocks[i][0] == i && blocks[i][length(i) - 1] == i);
  free(blocks[i]);
}

__global__ void tooMuch(void **block) { *block = malloc(1ull << 50); }

__global__ void freeTwice(void *volatile *block) {
  *block = malloc(1 << 20);
  free(*block);
  free(*block);
}

extern "C" __device__ long __ockl_call_host_function(long, long, long, long, long, long, long, long);
__global__ void callHost() { __ockl_call_host_function(1, 0, 0, 0, 0, 0, 0, 0); }

// These need Lockstep's compatibility header where the HIP headers are old.
__global__ void mended(unsigned *counters, __half2 *halves) {
  atomicInc(&counters[0], 9);
  atomicDec(&counters[1], 9);
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) *halves = h2rcp(*halves);
}
