// The operations of the random kernels. Each is defined for every operand, and
// hides what processors may do differently: the bits of a NaN, and which zero
// is the lesser.
#define GENERIC template <class T> FUNCTION

// Bits and values.

GENERIC u64 without_payload(u64 x) {
  if constexpr (is_float<T>) {
    constexpr Unsigned<T> infinity = __builtin_bit_cast(Unsigned<T>, T(__builtin_inf()));
    constexpr Unsigned<T> magnitude = Unsigned<T>(-1) >> 1;
    if ((x & magnitude) > infinity) return magnitude;
  }
  return x;
}

GENERIC u64 bits(T x) {
  if constexpr (count<T> == 1) {
    return without_payload<T>(__builtin_bit_cast(Unsigned<T>, x));
  } else {
    u64 all = 0;
    for (u32 i = 0; i < count<T>; i++) all = __builtin_rotateleft64(all, width<Element<T>> | sizeof(T) / 16) ^ bits(x[i]);
    return all;
  }
}

GENERIC T from_bits(u64 x) {
  if constexpr (count<T> == 1) {
    return __builtin_bit_cast(T, Unsigned<T>(without_payload<T>(x)));
  } else {
    T v;
    for (u32 i = 0; i < count<T>; i++) v[i] = from_bits<Element<T>>(__builtin_rotateright64(x, i * width<Element<T>>));
    return v;
  }
}

// recast and blend make a value that depends on every bit of others.
template <class T, class V> FUNCTION T recast(V value) {
  u64 x = bits(value);
  for (u32 half = 32; half >= width<T>; half /= 2) x ^= x >> half;
  return from_bits<T>(x);
}
template <class T, class A, class B> FUNCTION T blend(T x, A a, B b) { return recast<T>(bits(x) ^ bits(a) * 3 ^ bits(b) * 5); }

GENERIC u64 digest(const T *array, u32 length) {
  u64 sum = 0;
  for (u32 i = 0; i < length; i++) sum = sum * 1000003 + bits(array[i]);
  return sum;
}

GENERIC T input(const u8 *in, u32 index) {
  constexpr u32 row = __builtin_ctz(sizeof(Element<T>)) + (is_float<T> ? 3 : 0);
  return ((const T *)(in + row * 4096))[index % (4096 / sizeof(T))];
}

TABLE u32 primes[16] = {2, 3, 5, 7, 11, 13, 127, 251, 257, 8191, 65521, 65537, 131071, 524287, 2147483647, 4294967291};

// Integers.

GENERIC bool divides(T a, T b) { return b != 0 && !(is_signed<T> && b == T(-1)); }
GENERIC T divide(T a, T b) { return divides(a, b) ? a / b : a; }
GENERIC T modulo(T a, T b) { return divides(a, b) ? a % b : b; }
GENERIC T distance(T a, T b) { return a > b ? u64(a) - u64(b) : u64(b) - u64(a); }
GENERIC T add_saturated(T a, T b) { return __builtin_elementwise_add_sat(a, b); }
GENERIC T sub_saturated(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }
// The product is kept to 32 bits. For an unsigned one of 64 that is added to, LLVM 19
// and 22 drop the masks and then emit v_mad_u64_u32, which reads all 32 bits.
GENERIC u32 multiply24(T a, T b) { return u32(T(u32(a) << 8) >> 8) * u32(T(u32(b) << 8) >> 8); }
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
GENERIC T merge(T mask, T a, T b) { return (mask & a) | (~mask & b); }

// Floats.

GENERIC T least(T a, T b) {
  if constexpr (is_float<T>) return __builtin_elementwise_minnum(a, b) + T(0);
  else return __builtin_elementwise_min(a, b);
}
GENERIC T most(T a, T b) {
  if constexpr (is_float<T>) return __builtin_elementwise_maxnum(a, b) + T(0);
  else return __builtin_elementwise_max(a, b);
}
GENERIC T median(T a, T b, T c) { return most(least(a, b), least(most(a, b), c)); }
GENERIC T magnitude(T x) { return __builtin_elementwise_abs(x); }
GENERIC T root(T x) { return __builtin_elementwise_sqrt(x); }
GENERIC T with_sign(T x, T sign) { return __builtin_elementwise_copysign(x, from_bits<T>(bits(sign))); }
GENERIC T round_down(T x) { return __builtin_elementwise_floor(x); }
GENERIC T round_up(T x) { return __builtin_elementwise_ceil(x); }
GENERIC T round_inward(T x) { return __builtin_elementwise_trunc(x); }
GENERIC T round_even(T x) { return __builtin_elementwise_rint(x); }
GENERIC T round_away(T x) { return __builtin_elementwise_round(x); }
GENERIC bool is_nan(T x) { return __builtin_isnan(x); }
GENERIC bool is_finite(T x) { return __builtin_isfinite(x); }
GENERIC bool is_normal(T x) { return __builtin_isnormal(x); }
GENERIC bool is_ordered_unequal(T a, T b) { return __builtin_islessgreater(a, b); }

GENERIC T scale(T x, u32 n) { return __builtin_elementwise_ldexp(x, i32(n % (8 * width<T>) - 4 * width<T>)); }
FUNCTION f16 split(f16 x, i32 *e) { return __builtin_frexpf16(x, e); }
FUNCTION f32 split(f32 x, i32 *e) { return __builtin_frexpf(x, e); }
FUNCTION f64 split(f64 x, i32 *e) { return __builtin_frexp(x, e); }
GENERIC T fraction(T x) {
  i32 e;
  return split(x, &e);
}
GENERIC i32 exponent(T x) {
  i32 e;
  split(x, &e);
  return is_finite(x) ? e : 0;
}

template <class T, class F> FUNCTION T to_integer(F x) {
  constexpr f64 limit = f64(1ull << (width<T> - 1)) * (is_signed<T> ? 1 : 2);
  return f64(x) < limit && f64(x) > (is_signed<T> ? -limit : -1) ? T(x) : T(1);
}

// Vectors.

GENERIC T build(Element<T> even, Element<T> odd) {
  T v;
  for (u32 i = 0; i < count<T>; i++) v[i] = i % 2 ? odd : even;
  return v;
}
GENERIC T with_element(T v, u32 i, Element<T> x) {
  v[i % count<T>] = x;
  return v;
}
GENERIC T reversed(T v) {
  if constexpr (count<T> == 2) return v.yx;
  else return v.wzyx;
}
GENERIC T interleave(T a, T b) {
  if constexpr (count<T> == 2) return __builtin_shufflevector(a, b, 1, 2);
  else return __builtin_shufflevector(a, b, 0, 5, 3, 6);
}
GENERIC u32 dot(T v, u32 sum) {
  T w = from_bits<T>(sum);
  for (u32 i = 0; i < count<T>; i++) sum += u32(v[i]) * u32(w[i]);
  return sum;
}

// Pointers and calls.

GENERIC T replace(T *p, T x) {
  T old = *p;
  *p = x;
  return old;
}
GENERIC T replace_volatile(T *p, T x) {
  T old = *(volatile T *)p;
  *(volatile T *)p = x;
  return old;
}
template <class T> NOINLINE T replace_in_call(T *p, T x) { return replace(p, x); }
NOINLINE u32 recurse(u32 depth, u32 x) { return depth ? recurse(depth - 1, x * 3) / 3 ^ recurse(depth - 1, x + 1) * 5 : x; }

// Threads together.

GENERIC T atomic_replace_if_odd(T *p, T x) { return atomic_compare_exchange(p, T(*p | 1), x); }
FUNCTION u32 rank(bool c) { return lanes_below(ballot(c)); }
