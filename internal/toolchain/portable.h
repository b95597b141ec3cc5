// The part of the CUDA and HIP kernel language that Lockstep's kernels use,
// built on clang's AMDGPU builtins. It is included before every source file.
// Where the vendors' own headers are already in, as they always are with nvcc
// and NVRTC, only the last section is left.
#pragma once

#if !defined(__global__) && !defined(__CUDACC__)

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))

#define BUILTIN static __device__ __forceinline__

// Where a thread is.

constexpr int warpSize = 64;

#define AXIS(a, read)                                   \
  __declspec(property(get = get_##a)) unsigned int a;   \
  BUILTIN unsigned int get_##a() { return read(a); }
#define COORDINATES(name, read)                                       \
  struct name##_t { AXIS(x, read) AXIS(y, read) AXIS(z, read) };      \
  extern const __device__ __attribute__((weak)) name##_t name;
#define THREAD_IDX(a) __builtin_amdgcn_workitem_id_##a()
#define BLOCK_IDX(a) __builtin_amdgcn_workgroup_id_##a()
#define BLOCK_DIM(a) __builtin_amdgcn_workgroup_size_##a()
#define GRID_DIM(a) __builtin_amdgcn_grid_size_##a() / BLOCK_DIM(a)
COORDINATES(threadIdx, THREAD_IDX)
COORDINATES(blockIdx, BLOCK_IDX)
COORDINATES(blockDim, BLOCK_DIM)
COORDINATES(gridDim, GRID_DIM)
#undef AXIS
#undef COORDINATES
#undef THREAD_IDX
#undef BLOCK_IDX
#undef BLOCK_DIM
#undef GRID_DIM

struct alignas(8) float2 { float x, y; };
struct alignas(16) float4 { float x, y, z, w; };

// Barriers and fences.

BUILTIN void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
BUILTIN void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }

// Atomics: relaxed, and visible to the whole device.

#define ATOMIC(name, op)                                                              \
  template <class T, class V> BUILTIN T name(T *p, V value) {                         \
    return __hip_atomic_##op(p, T(value), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); \
  }
ATOMIC(atomicAdd, fetch_add)
ATOMIC(atomicMin, fetch_min)
ATOMIC(atomicMax, fetch_max)
ATOMIC(atomicExch, exchange)
#undef ATOMIC

template <class T, class V> BUILTIN T atomicCAS(T *p, V expected, V value) {
  T old = expected;
  __hip_atomic_compare_exchange_strong(p, &old, T(value), __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_AGENT);
  return old;
}

// Mathematics. The names with underscores, and rsqrtf, are the hardware's approximations.

BUILTIN float fabsf(float x) { return __builtin_fabsf(x); }
BUILTIN float fmaxf(float x, float y) { return __builtin_fmaxf(x, y); }
BUILTIN float fminf(float x, float y) { return __builtin_fminf(x, y); }
BUILTIN float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
BUILTIN float sqrtf(float x) { return __builtin_sqrtf(x); }
BUILTIN float expf(float x) { return __builtin_expf(x); }
BUILTIN float rsqrtf(float x) { return __builtin_amdgcn_rsqf(x); }
BUILTIN float __expf(float x) { return __builtin_amdgcn_exp2f(x * 1.44269504f); }
// The sine unit takes its angle in turns.
BUILTIN float __sinf(float x) { return __builtin_amdgcn_sinf(x * 0.15915494f); }
BUILTIN float __cosf(float x) { return __builtin_amdgcn_cosf(x * 0.15915494f); }

#undef BUILTIN
#endif

// What the two vendors spell differently.
namespace lockstep {

#ifdef __CUDACC__

// CUDA's warpSize is no constant expression.
constexpr int waveSize = 32;

// half only holds its bits, since NVRTC has no cuda_fp16.h.
struct half { unsigned short bits; };

static __device__ inline int lane() {
  int id;
  asm("mov.u32 %0, %%laneid;" : "=r"(id));
  return id;
}

template <class T> static __device__ inline T shuffle(T value, int from) { return __shfl_sync(~0u, value, from); }

#if __CUDA_ARCH__ >= 800
// A tensor core updates 16x8 elements, so a Tile is two such halves. The lanes form
// eight groups of four: a group has two rows, and a lane two neighbours in each.
struct Tile {
  static constexpr int size = 16;

  __device__ void multiplyAdd(const half *a, const half *b, int stride) {
    auto pair = [=](const half *block, int row, int column) {
      return *(const unsigned *)(block + (lane() / 4 + row) * stride + lane() % 4 * 2 + column);
    };
    for (int i = 0; i < 2; i++)
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(sum[i][0]), "+f"(sum[i][1]), "+f"(sum[i][2]), "+f"(sum[i][3])
          : "r"(pair(a, 0, 0)), "r"(pair(a, 8, 0)), "r"(pair(a, 0, 8)), "r"(pair(a, 8, 8)), "r"(pair(b, 8 * i, 0)), "r"(pair(b, 8 * i, 8)));
  }

  template <class F> __device__ void each(F visit) const {
    for (int i = 0; i < 2; i++)
      for (int j = 0; j < 4; j++) visit(lane() / 4 + j / 2 * 8, 8 * i + lane() % 4 * 2 + j % 2, sum[i][j]);
  }

private:
  float sum[2][4] = {};
};
#endif

#else

// waveSize counts the lanes of a wave.
constexpr int waveSize = 64;

using half = _Float16;

// lane is this thread's place in its wave.
static __device__ inline int lane() {
  return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

// shuffle returns the 32-bit value that lane `from` holds.
template <class T> static __device__ inline T shuffle(T value, int from) {
  return __builtin_bit_cast(T, __builtin_amdgcn_ds_bpermute(from * 4, __builtin_bit_cast(int, value)));
}

// Tile is a 16x16 float matrix that a whole wave holds in its registers and
// updates on the matrix core. Strides count elements.
struct Tile {
  static constexpr int size = 16;

  // multiplyAdd adds A*B, given 16x16 blocks of A by rows and of B by columns,
  // 8-byte aligned. A lane supplies four neighbours from one row and one column.
  __device__ void multiplyAdd(const half *a, const half *b, int stride) {
    using half4 = half __attribute__((ext_vector_type(4)));
    int at = lane() % size * stride + lane() / size * 4;
    sum = __builtin_amdgcn_mfma_f32_16x16x16f16(*(const half4 *)(a + at), *(const half4 *)(b + at), sum, 0, 0, 0);
  }

  // each calls visit(row, column, value) for the elements in this lane.
  template <class F> __device__ void each(F visit) const {
    for (int i = 0; i < 4; i++) visit(lane() / size * 4 + i, lane() % size, sum[i]);
  }

private:
  float __attribute__((ext_vector_type(4))) sum = {};
};

#endif

} // namespace lockstep
