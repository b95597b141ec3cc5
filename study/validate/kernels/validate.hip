// Kernels whose every access is known beforehand, for AMD and NVIDIA alike. All
// take the same arguments, and an array of zeros that they leave as it is.

using u32 = unsigned int;
using u64 = unsigned long long;

#define INLINE __device__ __forceinline__
#define ROLLED _Pragma("unroll 1") for
#define PARAMETERS char *array, u32 bytes, u32 stride, u32 steps, u32 blockPitch
#define ARGUMENTS array, bytes, stride, steps, blockPitch
#define KERNEL(name, body) extern "C" __global__ void name(PARAMETERS) { body(ARGUMENTS); }

#ifdef __CUDACC__

__constant__ u32 constants[16384];

INLINE u32 loadPlain(const char *array, u32 at) {
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(at) : "l"(array + at));
  return at;
}
INLINE u32 loadReadOnly(const char *array, u32 at) { return __ldg((const u32 *)(array + at)); }
INLINE u32 loadUniform(const char *, u32 at) { return constants[at / 4]; }

#else

INLINE u32 loadPlain(const char *array, u32 at) { return *(const u32 *)(array + at); }
INLINE u32 loadReadOnly(const char *array, u32 at) { return loadPlain(array, at); }
INLINE u32 loadUniform(const char *array, u32 at) { return *(const __attribute__((address_space(4))) u32 *)(u64)(array + at); }

#endif

// walk has neighbouring threads a stride apart. They go through so many bytes in
// steps, and start again at the end. Each step waits for what the last one read.
template <class Access> INLINE void walk(u32 thread, PARAMETERS, Access access) {
  array += (u64)blockIdx.x * blockPitch;
  u32 at = thread * stride, step = blockDim.x * stride;
  ROLLED (; steps > 0; steps--) {
    u32 next = at + step;
    at = (next < bytes ? next : next - bytes) + access(array, at);
  }
  if (at == ~0u) *array = 0; // never, but the loads have to matter
}

INLINE void loadBody(PARAMETERS) { walk(threadIdx.x, ARGUMENTS, [](char *a, u32 at) { return loadPlain(a, at); }); }
INLINE void readOnlyBody(PARAMETERS) { walk(threadIdx.x, ARGUMENTS, [](char *a, u32 at) { return loadReadOnly(a, at); }); }
INLINE void uniformBody(PARAMETERS) { walk(0, ARGUMENTS, [](char *a, u32 at) { return loadUniform(a, at); }); }
INLINE void storeBody(PARAMETERS) { walk(threadIdx.x, ARGUMENTS, [](char *a, u32 at) { return *(u32 *)(a + at) = 0; }); }

// In each step, every thread loads and stores a word of shared memory, a stride from its neighbour's.
INLINE void sharedBody(char *, u32, u32 stride, u32 steps, u32) {
  extern __shared__ u32 words[];
#ifdef __CUDACC__
  volatile u32 *word = words + threadIdx.x * stride / 4;
#else
  auto word = (volatile __attribute__((address_space(3))) u32 *)words + threadIdx.x * stride / 4;
#endif
  ROLLED (; steps > 0; steps--) *word = *word + 1;
}

KERNEL(load, loadBody)
KERNEL(readOnly, readOnlyBody)
KERNEL(uniform, uniformBody)
KERNEL(store, storeBody)
KERNEL(shared, sharedBody)

// copy is the kernel of rocprof-compute's recorded counters, arguments and all.
extern "C" __global__ void copy(const double *from, double *, double *to, int count, int) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i];
}
