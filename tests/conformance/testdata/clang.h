// The types and operations of the random kernels that clang has built in, for
// AMD's GPUs and for the host.
using f16 = _Float16;

#define VECTORS(T)                                      \
  using T##x2 = T __attribute__((ext_vector_type(2)));  \
  using T##x4 = T __attribute__((ext_vector_type(4)));
ALL_VECTORS
template <class E, int N> struct Shape<E __attribute__((ext_vector_type(N)))> { using Element = E; };

template <class T, class V> FUNCTION T bit_cast(V x) { return __builtin_bit_cast(T, x); }

// Integers.

GENERIC T add_saturated(T a, T b) { return __builtin_elementwise_add_sat(a, b); }
GENERIC T sub_saturated(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }
GENERIC T multiply_high(T a, T b) { return (unsigned __int128)(a) * (unsigned __int128)(b) >> width<T>; }
GENERIC u32 overflows(T a, T b) {
  T x;
  return __builtin_add_overflow(a, b, &x) + 2 * __builtin_sub_overflow(a, b, &x) + 4 * __builtin_mul_overflow(a, b, &x);
}
GENERIC i32 ones(T x) { return __builtin_popcountg(Unsigned<T>(x)); }
GENERIC i32 leading_zeros(T x) { return __builtin_clzg(Unsigned<T>(x), i32(width<T>)); }
GENERIC i32 trailing_zeros(T x) { return __builtin_ctzg(Unsigned<T>(x), -1); }
GENERIC T reverse(T x) { return __builtin_elementwise_bitreverse(x); }
GENERIC T swap_bytes(T x) { return __builtin_bswap64(x) >> (64 - width<T>); }
GENERIC T funnel(T a, T b, u32 n) { return __builtin_elementwise_fshr(Unsigned<T>(a), Unsigned<T>(b), Unsigned<T>(n)); }

// Floats.

GENERIC T least(T a, T b) {
  if constexpr (is_float<T>) return __builtin_elementwise_minnum(a, b) + T(0);
  else return __builtin_elementwise_min(a, b);
}
GENERIC T most(T a, T b) {
  if constexpr (is_float<T>) return __builtin_elementwise_maxnum(a, b) + T(0);
  else return __builtin_elementwise_max(a, b);
}
GENERIC T magnitude(T x) { return __builtin_elementwise_abs(x); }
GENERIC T root(T x) { return __builtin_elementwise_sqrt(x); }
GENERIC T round_down(T x) { return __builtin_elementwise_floor(x); }
GENERIC T round_up(T x) { return __builtin_elementwise_ceil(x); }
GENERIC T round_inward(T x) { return __builtin_elementwise_trunc(x); }
GENERIC T round_even(T x) { return __builtin_elementwise_rint(x); }
GENERIC T round_away(T x) { return __builtin_elementwise_round(x); }
GENERIC bool is_nan(T x) { return __builtin_isnan(x); }
GENERIC bool is_finite(T x) { return __builtin_isfinite(x); }
GENERIC bool is_normal(T x) { return __builtin_isnormal(x); }
GENERIC bool is_ordered_unequal(T a, T b) { return __builtin_islessgreater(a, b); }
FUNCTION f16 split(f16 x, i32 *e) { return __builtin_frexpf16(x, e); }
FUNCTION f32 split(f32 x, i32 *e) { return __builtin_frexpf(x, e); }
FUNCTION f64 split(f64 x, i32 *e) { return __builtin_frexp(x, e); }
GENERIC T copy_sign(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }
GENERIC T times_power(T x, i32 n) { return __builtin_elementwise_ldexp(x, n); }

// Vectors.

GENERIC T reversed(T v) {
  if constexpr (count<T> == 2) return v.yx;
  else return v.wzyx;
}
GENERIC T interleave(T a, T b) {
  if constexpr (count<T> == 2) return __builtin_shufflevector(a, b, 1, 2);
  else return __builtin_shufflevector(a, b, 0, 5, 3, 6);
}
