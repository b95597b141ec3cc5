// Kernels whose results depend on how waves interleave.

// Races on plain memory, on the order of atomics, and on the clock.
extern "C" __global__ void race(unsigned *cells, unsigned *out) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = i;
  for (int turn = 0; turn < 6; turn++) {
    x = x * 2654435761u + cells[1 + x % 1000];
    cells[1 + (x >> 8) % 1000] += x;
    x += atomicAdd(cells, 1u) + (unsigned)__builtin_readcyclecounter();
    __syncthreads();
  }
  out[i] = x;
}

// Each block adds to a plain counter under a lock, and then waits for all the others.
extern "C" __global__ void cooperate(unsigned *cells, unsigned *out) {
  unsigned *lock = cells, *count = cells + 64, *arrived = cells + 128;
  if (threadIdx.x == 0) {
    while (atomicCAS(lock, 0u, 1u) != 0) {}
    __threadfence();
    *count += 3;
    __threadfence();
    atomicExch(lock, 0u);
    atomicAdd(arrived, 1u);
    while (__hip_atomic_load(arrived, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) < gridDim.x) {}
  }
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = *count;
}

// Two waves hand a token back and forth through LDS. Each spins for long
// stretches and no global memory changes, but the kernel is not hung.
extern "C" __global__ void rally(unsigned *, unsigned *out) {
  __shared__ unsigned token;
  unsigned me = threadIdx.x / warpSize, turns = 0;
  if (threadIdx.x == 0) token = 0;
  __syncthreads();
  for (; turns < 1500; turns++) {
    while (__hip_atomic_load(&token, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) != me) {}
    __hip_atomic_store(&token, 1 - me, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
  }
  out[threadIdx.x] = turns;
}

// Every wave loops without touching memory, so the oldest starve the youngest.
extern "C" __global__ void forever(unsigned *, unsigned *) {
  for (;;) asm volatile("");
}

// One kernel waits for a flag that another sets.
extern "C" __global__ void await(unsigned *flag, unsigned *out) {
  while ((*out = __hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) == 0) {}
}

extern "C" __global__ void signal(unsigned *flag, unsigned *) { atomicExch(flag, 7u); }
