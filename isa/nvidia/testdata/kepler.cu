// What Kepler does its own way: divergence by a stack, and atomics by locks.
// NVRTC compiles this, and has no headers.

#define KERNEL(name) extern "C" __global__ void name(unsigned *out, const unsigned *in)
#define TID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(nested) {
  unsigned x = in[TID], total = 0;
  for (unsigned i = 0; i < x % 7; i++) {
    if (in[i + TID] % 5 == 0) continue;
    if (in[i + TID] % 11 == 0) break;
    for (unsigned j = 0; j < x % 5; j++) {
      if (in[j + i + TID] % 13 == 0) goto done;
      total += in[j] / (i + 1);
    }
  }
done:
  out[TID] = total + __popc(__activemask());
}

KERNEL(table) {
  unsigned x = in[TID];
  asm volatile("{targets: .branchtargets A, B, C; brx.idx %1, targets; A: add.s32 %0, %0, 5; B: mul.lo.s32 %0, %0, %0; C:}" : "+r"(x) : "r"(x % 3));
  out[TID] = x;
}

__device__ __noinline__ unsigned triangle(unsigned n) { return n == 0 ? 0 : n + triangle(n - 1); }
__device__ __noinline__ unsigned twice(unsigned n) { return 2 * n; }
__device__ unsigned (*functions[])(unsigned) = {triangle, twice};

KERNEL(pointers) { out[TID] = functions[in[TID] % 2](in[TID] % 7); }

// Some threads of each warp have left, and the others arrive for them.
KERNEL(counts) {
  if (threadIdx.x % 32 >= 20) return;
  out[TID] = __syncthreads_count(in[TID] % 2) << 1 | !!__syncthreads_and(threadIdx.x % 32 < 20);
}

// The bins 1024 words apart share their locks.
KERNEL(bins) {
  __shared__ unsigned words[2048];
  __shared__ unsigned long long wide;
  __shared__ float real;
  for (unsigned i = threadIdx.x; i < 2048; i += blockDim.x) words[i] = 0;
  if (threadIdx.x == 0) wide = 0, real = 0;
  __syncthreads();
  unsigned x = in[TID], *volatile anywhere = x % 2 ? &words[5] : &out[2 * blockDim.x * gridDim.x];
  atomicAdd(&words[x % 3 + x / 4 % 2 * 1024], x);
  atomicMax(&words[4], x);
  atomicAdd(anywhere, 1);
  atomicAdd(&wide, x);
  atomicAdd(&real, 0.5f);
  __syncthreads();
  out[TID] = words[x % 3] + 3 * words[1024 + x % 3] + words[4] + words[5] + unsigned(wide >> 32) + unsigned(real);
}

KERNEL(read_only) {
  const unsigned *p = in + in[TID] % 8 * 4;
  uint4 q = __ldg((const uint4 *)p);
  out[TID] = q.x + 3 * q.w + __ldg((const signed char *)p + 5) + __ldg((const unsigned short *)p + 3) + unsigned(__ldg((const long long *)p + 1) >> 8);
}

KERNEL(surroundings) {
  unsigned sms, dynamic;
  __shared__ unsigned word;
  asm("mov.u32 %0, %%nsmid; mov.u32 %1, %%dynamic_smem_size;" : "=r"(sms), "=r"(dynamic));
  const void *volatile places[] = {in, &word, &sms};
  const void *p = places[TID % 3];
  out[TID] = dynamic << 16 | sms << 8 | __isGlobal(p) | __isShared(p) << 1 | __isLocal(p) << 2;
}

KERNEL(heap) {
  unsigned *word = (unsigned *)malloc(4);
  *(volatile unsigned *)word = in[TID];
  out[TID] = *(volatile unsigned *)word;
  free(word);
}

KERNEL(asserts) { assert(threadIdx.x != 33); }

// The count of turns matters only where the token that is on the stack leads.
KERNEL(spin) {
  unsigned turns = 0;
  if (in[TID] % 2)
    while (((volatile unsigned *)out)[0] == 0) turns++;
  out[1 + TID] = __shfl_xor_sync(~0u, turns, 1);
}
