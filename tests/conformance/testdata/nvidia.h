// The NVIDIA platform of the random kernels. host.h and nvidia_on_host.h say
// what each name means. Where Kepler lacks an instruction, a loop stands in.
#define FUNCTION static __device__ inline
#define NOINLINE static __device__ __noinline__
#define KERNEL extern "C" __global__
#ifdef __CUDACC_DEBUG__ // kernels then share their functions, which cannot be made to fit
#define CROWDED_KERNEL KERNEL
#else
#define CROWDED_KERNEL KERNEL __launch_bounds__(GROUP_SIZE, 16)
#endif
// Through a __restrict pointer, nvcc 12.9 forwards a store past a call or an
// atomic whose address is chosen at run time.
#define UNALIASED
#define SHARED __shared__
#define TABLE static __device__ const
#define KEPLER (__CUDA_ARCH__ < 500)

FUNCTION u32 thread_index() { return threadIdx.x; }
FUNCTION u32 group_index() { return blockIdx.x; }
FUNCTION u32 lane() { return lockstep::lane(); }
FUNCTION void barrier() { __syncthreads(); }

// Atomics.

// update replaces *p by f(*p), with a loop around a compare-and-swap of a word or two.
template <class T, class F> FUNCTION T update(T *p, F f) {
  using Word = decltype(Unsigned<T>() + 0u);
  u32 offset = u64(p) % sizeof(Word);
  Word *word = (Word *)((u8 *)p - offset), seen = *(volatile Word *)word;
  for (;;) {
    union { Unsigned<T> bits; T value; } old = {Unsigned<T>(seen >> 8 * offset)}, next;
    next.value = f(old.value);
    Word expected = seen;
    seen = atomicCAS(word, expected, expected ^ Word(old.bits ^ next.bits) << 8 * offset);
    if (seen == expected) return old.value;
  }
}
#define ATOMIC(name, is_native, native, result)            \
  GENERIC T atomic_##name(T *p, T x) {                     \
    if constexpr (is_native) return native;                \
    else return update(p, [=](T old) { return result; });  \
  }
#define WORDS (sizeof(T) >= 4 && !is_float<T>)
#define ON_BITS(function) function((Unsigned<T> *)p, Unsigned<T>(x))
FUNCTION i64 atomicAdd(i64 *p, i64 x) { return ::atomicAdd((u64 *)p, u64(x)); }
using ::atomicAdd;
ATOMIC(add, sizeof(T) >= 4 && !(KEPLER && is_float<T> && sizeof(T) == 8), atomicAdd(p, x), old + x)
ATOMIC(min, WORDS, atomicMin(p, x), x < old ? x : old) ATOMIC(max, WORDS, atomicMax(p, x), x > old ? x : old)
ATOMIC(and, WORDS, ON_BITS(atomicAnd), old & x) ATOMIC(or, WORDS, ON_BITS(atomicOr), old | x)
ATOMIC(xor, WORDS, ON_BITS(atomicXor), old ^ x) ATOMIC(exchange, WORDS, ON_BITS(atomicExch), x)
GENERIC T atomic_sub(T *p, T x) { return atomic_add(p, T(-u64(x))); }
GENERIC T atomic_compare_exchange(T *p, T expected, T x) {
  if constexpr (sizeof(T) >= (KEPLER ? 4 : 2)) return atomicCAS((Unsigned<T> *)p, Unsigned<T>(expected), Unsigned<T>(x));
  else return update(p, [=](T old) { return old == expected ? x : old; });
}

#if KEPLER
#define RELAXED "volatile"
#else
#define RELAXED "relaxed.gpu"
#endif
FUNCTION void store_relaxed(u32 *p, u32 x) { asm volatile("st." RELAXED ".u32 [%0], %1;" : : "l"(p), "r"(x) : "memory"); }
FUNCTION u32 load_relaxed(u32 *p) {
  u32 x;
  asm volatile("ld." RELAXED ".u32 %0, [%1];" : "=r"(x) : "l"(p) : "memory");
  return x;
}
FUNCTION void store_in_order(u32 *p, u32 x) { __threadfence_system(), store_relaxed(p, x); }
FUNCTION u32 load_in_order(u32 *p) { return __threadfence_system(), load_relaxed(p); }

// Teams of lanes.

#if KEPLER // whose lanes do not wait, so a team must not split between a loop and its unrolled remainder
#define TEAM_LOOP _Pragma("unroll 1")
#else
#define TEAM_LOOP
#endif

// member returns the first lane of a team from the given one on, going round.
FUNCTION u32 member(u32 team, u32 from) { return (from + __ffs(__funnelshift_r(team, team, from)) - 1) % 32; }
FUNCTION u32 team_shuffle(u32 team, u32 x, u32 from) { return __shfl_sync(team, x, member(team, from)); }
NOINLINE u32 team_shuffle_in_call(u32 team, u32 x, u32 from) { return team_shuffle(team, x, from); }
FUNCTION u32 team_ballot(u32 team, bool c) { return __ballot_sync(team, c) & team; }
FUNCTION u32 team_votes(u32 team, bool c) { return !!__any_sync(team, c) + 2 * !!__all_sync(team, c) + 4 * !!__uni_sync(team, c); }
FUNCTION u32 team_exchange(u32 team, u32 x, u32 from) {
  SHARED u32 box[GROUP_SIZE];
  box[threadIdx.x] = x;
  __syncwarp(team);
  x = box[threadIdx.x - lane() + member(team, from)];
  __syncwarp(team);
  return x;
}

#if KEPLER
#define FOLD(name, T, native, start, next)                       \
  FUNCTION u32 name(u32 team, T x) {                             \
    T all = start;                                               \
    for (u32 left = team; left; left &= left - 1) {              \
      T other = __shfl_sync(team, x, __ffs(left) - 1);           \
      all = next;                                                \
    }                                                            \
    return all;                                                  \
  }
FUNCTION u32 team_shuffle_apart(u32 team, bool c, u32 x, u32 y, u32 from) { return team_shuffle(team, c ? x : y, from) + c; }
FUNCTION u32 team_agrees(u32 team, u32 x) { return __all_sync(team, x == team_shuffle(team, x, 0)) ? team : 0; }
#else
#define FOLD(name, T, native, start, next) FUNCTION u32 name(u32 team, T x) { return native(team, x); }
// The two arms must meet, although neither can go on without the other.
FUNCTION u32 team_shuffle_apart(u32 team, bool c, u32 x, u32 y, u32 from) {
  if (c) return team_shuffle(team, x, from) + 1;
  return team_shuffle(team, y, from);
}
FUNCTION u32 team_agrees(u32 team, u32 x) {
  int same;
  u32 mask = __match_all_sync(team, x, &same);
  return same ? mask : 2 * mask;
}
#endif
FOLD(team_match, u32, __match_any_sync, 0, other == x ? all | left & -left : all)
FOLD(team_match, u64, __match_any_sync, 0, other == x ? all | left & -left : all)
FOLD(team_sum, u32, __reduce_add_sync, 0, all + other) FOLD(team_xor, u32, __reduce_xor_sync, 0, all ^ other)
FOLD(team_and, u32, __reduce_and_sync, x, all & other) FOLD(team_or, u32, __reduce_or_sync, x, all | other)
FOLD(team_min, u32, __reduce_min_sync, x, min(all, other)) FOLD(team_min, i32, __reduce_min_sync, x, min(all, other))
FOLD(team_max, u32, __reduce_max_sync, x, max(all, other)) FOLD(team_max, i32, __reduce_max_sync, x, max(all, other))

// Whole warps and groups.

FUNCTION u32 shuffle(u32 x, u32 from) { return __shfl_sync(~0u, x, from); }
FUNCTION u32 read_lane(u32 x, u32 from) { return shuffle(x, from); }
FUNCTION u64 ballot(bool c) { return __ballot_sync(~0u, c); }
FUNCTION u64 ballot_among(bool active, bool c) {
  u32 team = ballot(active);
  return active ? team_ballot(team, c) : 0;
}
FUNCTION u32 first_among(bool active, u32 x) {
  u32 team = ballot(active);
  return active ? team_shuffle(team, x, 0) : x;
}
FUNCTION u32 lanes_below(u64 mask) {
  u32 below;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
  return __popc(mask & below);
}

template <u32 N, u32 Width> FUNCTION u32 shuffle_at(u32, u32 x) { return __shfl_sync(~0u, x, N, Width); }
template <u32 N, u32 Width> FUNCTION u32 shuffle_up(u32, u32 x) { return __shfl_up_sync(~0u, x, N, Width); }
template <u32 N, u32 Width> FUNCTION u32 shuffle_down(u32, u32 x) { return __shfl_down_sync(~0u, x, N, Width); }
template <u32 N, u32 Width> FUNCTION u32 shuffle_xor(u32, u32 x) { return __shfl_xor_sync(~0u, x, N, Width); }

FUNCTION u32 group_count(bool c) { return __syncthreads_count(c); }
FUNCTION u32 group_any(bool c) { return !!__syncthreads_or(c); }
FUNCTION u32 group_all(bool c) { return !!__syncthreads_and(c); }

// Intrinsics.

#define PTX(name, instruction)                                                       \
  FUNCTION u32 name(u32 a, u32 b, u32 c) {                                           \
    asm(instruction " %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));                  \
    return a;                                                                        \
  }
PTX(pick_bytes, "prmt.b32") PTX(extract, "bfe.s32") PTX(add_distance, "sad.s32") PTX(clamped_funnel, "shf.l.clamp.b32")
// Adding threadIdx.y, which is zero, hides from ptxas 12.9 that a value is uniform. It takes
// any field of such a value for uniform, and in VABSDIFF4 it encodes UR42 as R42.
FUNCTION u32 signed_field(u32 x, u32 at, u32 n) { return extract(threadIdx.y + x, at, n); }
FUNCTION u32 byte_distance(u32 a, u32 b, u32 sum) { return __vsadu4(a, threadIdx.y + b) + sum; }
#if KEPLER
FUNCTION u32 signed_dot(u32 a, u32 b, u32 sum) {
  for (int at = 0; at < 32; at += 8) sum += i8(a >> at) * i8(b >> at);
  return sum;
}
#else
PTX(signed_dot, "dp4a.s32.s32")
#endif

// The directions are to nearest, up, down and toward zero.
#define DIRECTED(Result, name, parameters, intrinsic, ...)                                              \
  template <u32 Direction> FUNCTION Result name parameters {                                            \
    return Direction == 0 ? intrinsic##_rn(__VA_ARGS__) : Direction == 1 ? intrinsic##_ru(__VA_ARGS__)  \
         : Direction == 2 ? intrinsic##_rd(__VA_ARGS__) : intrinsic##_rz(__VA_ARGS__);                  \
  }
#define ARITHMETIC(T, add, mul, div, sqrt, fma)                                               \
  DIRECTED(T, directed_sum, (T a, T b), add, a, b) DIRECTED(T, directed_product, (T a, T b), mul, a, b)  \
  DIRECTED(T, directed_quotient, (T a, T b), div, a, b) DIRECTED(T, directed_root, (T a), sqrt, a)       \
  DIRECTED(T, directed_fused, (T a, T b, T c), fma, a, b, c)
ARITHMETIC(f32, __fadd, __fmul, __fdiv, __fsqrt, __fmaf) ARITHMETIC(f64, __dadd, __dmul, __ddiv, __dsqrt, __fma)
DIRECTED(f32, directed_f32, (f64 x), __double2float, x) DIRECTED(f32, directed_f32, (i32 x), __int2float, x)
DIRECTED(f32, directed_f32, (u64 x), __ull2float, x) DIRECTED(f64, directed_f64, (i64 x), __ll2double, x)
DIRECTED(i32, clamped_i32, (f32 x), __float2int, x) DIRECTED(u32, clamped_u32, (f32 x), __float2uint, x)
FUNCTION f32 saturated(f32 x) { return __saturatef(x) + 0.f; }
