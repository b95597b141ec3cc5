// The AMD platform of the random kernels. host.h says what each name means.
#define FUNCTION static __device__ inline
#define NOINLINE static __device__ __attribute__((noinline))
#define KERNEL extern "C" __global__
// A crowded kernel has few registers, so it spills.
#define CROWDED_KERNEL KERNEL __attribute__((amdgpu_waves_per_eu(8, 8)))
#define UNALIASED __restrict
#define SHARED __shared__
#define TABLE static __device__ const

FUNCTION u32 thread_index() { return threadIdx.x; }
FUNCTION u32 group_index() { return blockIdx.x; }
FUNCTION void barrier() { __syncthreads(); }

template <class T> FUNCTION T fused(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }

#define ATOMIC(name, builtin)                                                     \
  template <class T> FUNCTION T atomic_##name(T *p, T x) {                        \
    return __hip_atomic_##builtin(p, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); \
  }
ATOMIC(add, fetch_add) ATOMIC(sub, fetch_sub) ATOMIC(min, fetch_min) ATOMIC(max, fetch_max)
ATOMIC(and, fetch_and) ATOMIC(or, fetch_or) ATOMIC(xor, fetch_xor) ATOMIC(exchange, exchange)
template <class T> FUNCTION T atomic_compare_exchange(T *p, T expected, T x) { return atomicCAS(p, expected, x); }
FUNCTION void store_in_order(u32 *p, u32 x) { __hip_atomic_store(p, x, __ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_AGENT); }
FUNCTION u32 load_in_order(u32 *p) { return __hip_atomic_load(p, __ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_AGENT); }
FUNCTION void store_relaxed(u32 *p, u32 x) { __hip_atomic_store(p, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }
FUNCTION u32 load_relaxed(u32 *p) { return __hip_atomic_load(p, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); }

FUNCTION u32 shuffle(u32 x, u32 lane) { return __builtin_amdgcn_ds_bpermute(4 * lane, x); }
FUNCTION u32 read_lane(u32 x, u32 lane) { return __builtin_amdgcn_readlane(x, lane); }
FUNCTION u64 ballot(u32 c) {
  asm("" : "+v"(c)); // given islessgreater itself, LLVM 19 and 22 emit v_cmp_neq, which holds for a NaN, and not v_cmp_lg
  return __builtin_amdgcn_ballot_w64(c);
}
FUNCTION u64 ballot_among(bool active, bool c) { return active ? ballot(c) : 0; }
FUNCTION u32 first_among(bool active, u32 x) { return active ? __builtin_amdgcn_readfirstlane(x) : x; }
FUNCTION u32 lanes_below(u64 mask) { return __builtin_amdgcn_mbcnt_hi(mask >> 32, __builtin_amdgcn_mbcnt_lo(mask, 0)); }

template <u32 Control, u32 Rows, u32 Banks, bool Zero> FUNCTION u32 dpp(u32 old, u32 x) {
#if defined(__gfx900__) || defined(__gfx906__)
  if constexpr (Control >= 0x150) // Vega has no row_newbcast
    return dpp<0xe4, Rows, Banks, Zero>(old, shuffle(x, threadIdx.x & 48 | Control & 15));
  else
#endif
  return __builtin_amdgcn_update_dpp(old, x, Control, Rows, Banks, Zero);
}
template <u32 Pattern> FUNCTION u32 swizzle(u32, u32 x) { return __builtin_amdgcn_ds_swizzle(x, Pattern); }

FUNCTION u32 pick_bytes(u32 high, u32 low, u32 choices) { return __builtin_amdgcn_perm(high, low, choices); }
FUNCTION u32 align_bytes(u32 high, u32 low, u32 n) { return __builtin_amdgcn_alignbyte(high, low, n); }
FUNCTION u32 byte_distance(u32 a, u32 b, u32 sum) { return __builtin_amdgcn_sad_u8(a, b, sum); }
#ifdef __gfx900__ // which has no dot products
FUNCTION u32 signed_dot(u32 a, u32 b, u32 sum) {
  for (int at = 0; at < 32; at += 8) sum += (signed char)(a >> at) * (signed char)(b >> at);
  return sum;
}
#else
FUNCTION u32 signed_dot(u32 a, u32 b, u32 sum) { return __builtin_amdgcn_sdot4(a, b, sum, false); }
#endif
FUNCTION u32 signed_field(u32 x, u32 at, u32 n) { return __builtin_amdgcn_sbfe(x, at, n); }
