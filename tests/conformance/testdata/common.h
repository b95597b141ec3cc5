// The operations of the random kernels. Each is defined for every operand, and
// hides what processors may do differently: the bits of a NaN, and which zero
// is the lesser. Those that compilers spell differently are in clang.h and nvcc.h.

// Bits and values.

GENERIC u64 without_payload(u64 x) {
  if constexpr (is_float<T>) {
    constexpr Unsigned<T> infinity = sizeof(T) == 2 ? 0x7c00 : sizeof(T) == 4 ? 0x7f800000 : 0x7ffull << 52;
    constexpr Unsigned<T> magnitude = Unsigned<T>(-1) >> 1;
    if ((x & magnitude) > infinity) return magnitude;
  }
  return x;
}

GENERIC u64 bits(T x) {
  if constexpr (count<T> == 1) {
    return without_payload<T>(bit_cast<Unsigned<T>>(x));
  } else {
    u64 all = 0;
    for (u32 i = 0; i < count<T>; i++) all = funnel(all, all, -(width<Element<T>> | sizeof(T) / 16)) ^ bits(x[i]);
    return all;
  }
}

GENERIC T from_bits(u64 x) {
  if constexpr (count<T> == 1) {
    return bit_cast<T>(Unsigned<T>(without_payload<T>(x)));
  } else {
    T v;
    for (u32 i = 0; i < count<T>; i++) v[i] = from_bits<Element<T>>(funnel(x, x, i * width<Element<T>>));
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
  constexpr u32 size = sizeof(Element<T>), row = (size == 8 ? 3 : size / 2) + (is_float<T> ? 3 : 0);
  return ((const T *)(in + row * 4096))[index % (4096 / sizeof(T))];
}

TABLE u32 primes[16] = {2, 3, 5, 7, 11, 13, 127, 251, 257, 8191, 65521, 65537, 131071, 524287, 2147483647, 4294967291};

// Integers.

GENERIC bool divides(T a, T b) { return b != 0 && !(is_signed<T> && b == T(-1)); }
GENERIC T divide(T a, T b) { return divides(a, b) ? a / b : a; }
GENERIC T modulo(T a, T b) { return divides(a, b) ? a % b : b; }
GENERIC T distance(T a, T b) { return a > b ? u64(a) - u64(b) : u64(b) - u64(a); }
// The product is kept to 32 bits. For an unsigned one of 64 that is added to, LLVM 19
// and 22 drop the masks and then emit v_mad_u64_u32, which reads all 32 bits.
GENERIC u32 multiply24(T a, T b) { return u32(T(u32(a) << 8) >> 8) * u32(T(u32(b) << 8) >> 8); }
GENERIC T merge(T mask, T a, T b) { return (mask & a) | (~mask & b); }

// Floats.

GENERIC T median(T a, T b, T c) { return most(least(a, b), least(most(a, b), c)); }
GENERIC T with_sign(T x, T sign) { return copy_sign(x, from_bits<T>(bits(sign))); }

GENERIC T scale(T x, u32 n) { return times_power(x, i32(n % (8 * width<T>) - 4 * width<T>)); }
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
