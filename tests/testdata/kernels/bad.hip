// Kernels that cannot finish.

#define PEEK(p) __hip_atomic_load(p, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)

__global__ void fine(int *x) { x[threadIdx.x] = 1; }

__global__ void overrun(int *x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

__global__ void trap() {
  if (blockIdx.x == 2) __builtin_trap();
}

// The global wave sync unit is not modelled.
__global__ void unsupported() { asm volatile("ds_gws_sema_v gds"); }

// Nothing ever sets the flag.
__global__ void spin(int *flag) {
  while (PEEK(flag) == 0) {}
}

// The first wave waits for a flag that the second sets only after a barrier.
__global__ void deadlock(int *flag) {
  if (threadIdx.x < warpSize)
    while (PEEK(flag) == 0) {}
  __syncthreads();
  atomicExch(flag, 1);
}

// This one makes progress for centuries, so only a limit or a signal ends it.
__global__ void endless(unsigned long *count) {
  while (atomicAdd(count, 1) != ~0ul) {}
}
