// What clang.h has, for nvcc and NVRTC: f16 and the vectors are classes, and the
// operations are CUDA's intrinsics. NVRTC has no headers, so halves use PTX.

template <class T, class V> FUNCTION T bit_cast(V x) {
  T same;
  memcpy(&same, &x, sizeof same);
  return same;
}

struct f16 {
  u16 code;
  f16() = default;
#define FROM(T, type, constraint) \
  __device__ explicit f16(T x) { asm("cvt.rn.f16." type " %0, %1;" : "=h"(code) : constraint(x)); }
  FROM(u16, "u16", "h") FROM(i16, "s16", "h") FROM(u32, "u32", "r") FROM(i32, "s32", "r")
  FROM(u64, "u64", "l") FROM(i64, "s64", "l") FROM(f32, "f32", "f") FROM(f64, "f64", "d")
  __device__ operator f32() const {
    f32 x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(code));
    return x;
  }
};
template <> constexpr bool has_fraction<f16> = true;

template <class E, u32 N> struct alignas(N * sizeof(E)) Vector {
  E elements[N];
  Vector() = default;
  template <class F> __device__ explicit Vector(Vector<F, N> other) { *this = bit_cast<Vector>(other); }
  __device__ E &operator[](u32 i) { return elements[i]; }
};
#define VECTORS(T) using T##x2 = Vector<T, 2>; using T##x4 = Vector<T, 4>;
ALL_VECTORS
template <class E, u32 N> struct Shape<Vector<E, N>> { using Element = E; };

// EACH defines a function of vectors by its element i.
#define EACH(head, element)                                \
  template <class E, u32 N> FUNCTION Vector<E, N> head {   \
    Vector<E, N> result;                                   \
    for (u32 i = 0; i < N; i++) result[i] = E(element);    \
    return result;                                         \
  }
#define ONE (Vector<E, N> a)
#define TWO (Vector<E, N> a, Vector<E, N> b)

// Integers.

// Wide is the unsigned type in which a T wraps round without promotion.
template <class T> using Wide = decltype(Unsigned<T>() + 0u);

GENERIC bool sum_overflows(T a, T b) {
  T sum = Wide<T>(a) + Wide<T>(b);
  return b < 0 ? sum > a : sum < a;
}
GENERIC bool difference_overflows(T a, T b) {
  T difference = Wide<T>(a) - Wide<T>(b);
  return b < 0 ? difference < a : difference > a;
}
template <class T> constexpr T largest = Unsigned<T>(-1) >> is_signed<T>;
GENERIC T add_saturated(T a, T b) { return !sum_overflows(a, b) ? T(Wide<T>(a) + Wide<T>(b)) : b < 0 ? T(~largest<T>) : largest<T>; }
GENERIC T sub_saturated(T a, T b) { return !difference_overflows(a, b) ? T(Wide<T>(a) - Wide<T>(b)) : b < 0 ? largest<T> : T(~largest<T>); }
GENERIC T multiply_high(T a, T b) {
  if constexpr (sizeof(T) == 8) return is_signed<T> ? __mul64hi(a, b) : __umul64hi(a, b);
  else return u64(a) * u64(b) >> width<T>;
}
GENERIC u32 overflows(T a, T b) {
  T extension = T(Wide<T>(a) * Wide<T>(b)) < 0 ? -1 : 0;
  return sum_overflows(a, b) + 2 * difference_overflows(a, b) + 4 * (multiply_high(a, b) != extension);
}
GENERIC i32 ones(T x) { return __popcll(Unsigned<T>(x)); }
GENERIC i32 leading_zeros(T x) { return sizeof(T) == 8 ? __clzll(x) : __clz(Unsigned<T>(x)) - (32 - width<T>); }
GENERIC i32 trailing_zeros(T x) { return (sizeof(T) == 8 ? __ffsll(x) : __ffs(x)) - 1; }
GENERIC T reverse(T x) { return sizeof(T) == 8 ? __brevll(x) : __brev(x) >> (32 - width<T>) % 32; }
GENERIC T swap_bytes(T x) { return (u64(__byte_perm(x, 0, 0x0123)) << 32 | __byte_perm(u64(x) >> 32, 0, 0x0123)) >> (64 - width<T>); }
GENERIC T funnel(T a, T b, u32 n) {
  if constexpr (sizeof(T) == 4) return __funnelshift_r(b, a, n);
  n %= width<T>;
  return n ? Wide<T>(a) << (width<T> - n) | Unsigned<T>(b) >> n : b;
}

// Floats. Kepler has no arithmetic on halves, but a float is wide enough to stand in.

#if __CUDA_ARCH__ >= 800
#define ON_HALVES(name, op, stand_in)                                                          \
  FUNCTION f16 name(f16 a, f16 b) {                                                            \
    asm(op ".f16 %0, %0, %1;" : "+h"(a.code) : "h"(b.code));                                   \
    return a;                                                                                  \
  }                                                                                            \
  FUNCTION f16x2 name(f16x2 a, f16x2 b) {                                                      \
    u32 x;                                                                                     \
    asm(op ".f16x2 %0, %1, %2;" : "=r"(x) : "r"(bit_cast<u32>(a)), "r"(bit_cast<u32>(b)));     \
    return bit_cast<f16x2>(x);                                                                 \
  }
#define COMPARISON(op, name)                                                                                        \
  FUNCTION bool operator op(f16 a, f16 b) {                                                                         \
    u32 holds;                                                                                                      \
    asm("{.reg .pred p; setp." name ".f16 p, %1, %2; selp.u32 %0, 1, 0, p;}" : "=r"(holds) : "h"(a.code), "h"(b.code)); \
    return holds;                                                                                                   \
  }
COMPARISON(<, "lt") COMPARISON(<=, "le") COMPARISON(>, "gt") COMPARISON(>=, "ge") COMPARISON(==, "eq") COMPARISON(!=, "neu")
FUNCTION f16 operator-(f16 x) {
  asm("neg.f16 %0, %0;" : "+h"(x.code));
  return x;
}
FUNCTION f16 fused(f16 a, f16 b, f16 c) {
  asm("fma.rn.f16 %0, %1, %2, %0;" : "+h"(c.code) : "h"(a.code), "h"(b.code));
  return c;
}
FUNCTION f16x2 fused(f16x2 a, f16x2 b, f16x2 c) {
  u32 x = bit_cast<u32>(c);
  asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(x) : "r"(bit_cast<u32>(a)), "r"(bit_cast<u32>(b)));
  return bit_cast<f16x2>(x);
}
#else
#define ON_HALVES(name, op, stand_in) FUNCTION f16 name(f16 a, f16 b) { return f16(stand_in); }
FUNCTION f16 operator-(f16 x) { return bit_cast<f16>(u16(x.code ^ 0x8000)); }
FUNCTION f16 fused(f16 a, f16 b, f16 c) { return f16(fma(f64(a), f64(b), f64(c))); }
#endif
ON_HALVES(operator+, "add.rn", f32(a) + f32(b))
ON_HALVES(operator-, "sub.rn", f32(a) - f32(b))
ON_HALVES(operator*, "mul.rn", f32(a) * f32(b))
ON_HALVES(lesser, "min", fminf(a, b))
ON_HALVES(greater, "max", fmaxf(a, b))
FUNCTION f16 operator/(f16 a, f16 b) { return f16(f32(a) / f32(b)); }

// Real is the type in which the library works on a T.
template <class T> using Real = decltype(T() * 1.f);

#define LIBRARY(name, function) GENERIC T name(T x) { return T(function(Real<T>(x))); }
LIBRARY(magnitude, fabs) LIBRARY(root, sqrt) LIBRARY(round_down, floor) LIBRARY(round_up, ceil)
LIBRARY(round_inward, trunc) LIBRARY(round_even, rint) LIBRARY(round_away, round)
GENERIC T fused(T a, T b, T c) { return fma(a, b, c); }
GENERIC T lesser(T a, T b) { return min(a, b); }
GENERIC T greater(T a, T b) { return max(a, b); }
GENERIC T least(T a, T b) { return T(lesser(a, b) + T(0)); }
GENERIC T most(T a, T b) { return T(greater(a, b) + T(0)); }
GENERIC bool is_nan(T x) { return x != x; }
GENERIC bool is_finite(T x) { return isfinite(Real<T>(x)); }
GENERIC bool is_normal(T x) { return is_finite(x) && magnitude(x) >= T(sizeof(T) == 2 ? 0x1p-14 : sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022); }
GENERIC bool is_ordered_unequal(T a, T b) { return a < b || a > b; }
GENERIC T split(T x, i32 *e) { return T(frexp(Real<T>(x), e)); }
GENERIC T copy_sign(T x, T sign) {
  if constexpr (sizeof(T) == 2) return bit_cast<T>(u16(x.code & 0x7fff | sign.code & 0x8000)); // a conversion loses a NaN's sign
  else return copysign(x, sign);
}
GENERIC T times_power(T x, i32 n) { return T(ldexp(Real<T>(x), n)); }

// Vectors. Those of one word use CUDA's SIMD intrinsics.

// promoted keeps a product of two u16s from overflowing an int.
GENERIC auto promoted(T x) {
  if constexpr (is_float<T>) return x;
  else if constexpr (is_signed<T>) return x;
  else return u32(x);
}
#define OPERATOR(op) EACH(operator op TWO, promoted(a[i]) op b[i]) EACH(operator op(Vector<E, N> a, Element<E> b), promoted(a[i]) op b)
OPERATOR(+) OPERATOR(-) OPERATOR(*) OPERATOR(/) OPERATOR(&) OPERATOR(^) OPERATOR(<<) OPERATOR(>>)
EACH(operator- ONE, -a[i]) EACH(operator~ ONE, ~a[i]) EACH(magnitude ONE, magnitude(a[i]))
EACH(least TWO, least(a[i], b[i])) EACH(most TWO, most(a[i], b[i]))
EACH(add_saturated TWO, add_saturated(a[i], b[i])) EACH(sub_saturated TWO, sub_saturated(a[i], b[i]))
EACH(fused(Vector<E, N> a, Vector<E, N> b, Vector<E, N> c), fused(a[i], b[i], c[i]))
EACH(reversed ONE, a[N - 1 - i])
EACH(interleave TWO, N == 2 ? (i ? b[0] : a[1]) : (i % 2 ? b : a)[0x2310 >> 4 * i & 3])

#define SIMD(T, name, intrinsic) FUNCTION T name(T a, T b) { return bit_cast<T>(intrinsic(bit_cast<u32>(a), bit_cast<u32>(b))); }
#define SIMDS(U, I, n)                                                                                         \
  SIMD(U, operator+, __vadd##n) SIMD(U, operator-, __vsub##n)                                                  \
  SIMD(U, least, __vminu##n) SIMD(I, least, __vmins##n) SIMD(U, most, __vmaxu##n) SIMD(I, most, __vmaxs##n)    \
  SIMD(U, add_saturated, __vaddus##n) SIMD(I, add_saturated, __vaddss##n)                                      \
  SIMD(U, sub_saturated, __vsubus##n) SIMD(I, sub_saturated, __vsubss##n)
SIMDS(u8x4, i8x4, 4) SIMDS(u16x2, i16x2, 2)
