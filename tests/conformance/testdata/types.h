// The types of the random kernels. This comes first, then a platform's header,
// then its compiler's (which adds f16 and the vectors), then common.h.
using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f32 = float;
using f64 = double;

template <class T> struct Shape { using Element = T; };
template <class T> using Element = typename Shape<T>::Element;
template <class T> constexpr u32 count = sizeof(T) / sizeof(Element<T>);
template <class T> constexpr u32 width = 8 * sizeof(T);
template <class E> constexpr bool has_fraction = E(0.5) != 0;
template <class T> constexpr bool is_float = has_fraction<Element<T>>;
template <class T> constexpr bool is_signed = Element<T>(-1) < 0;

template <int Bytes> struct Sized;
template <> struct Sized<1> { using Unsigned = u8; };
template <> struct Sized<2> { using Unsigned = u16; };
template <> struct Sized<4> { using Unsigned = u32; };
template <> struct Sized<8> { using Unsigned = u64; };
template <class T> using Unsigned = typename Sized<sizeof(T)>::Unsigned;

#define GENERIC template <class T> FUNCTION
#define ALL_VECTORS \
  VECTORS(u8) VECTORS(i8) VECTORS(u16) VECTORS(i16) VECTORS(u32) VECTORS(i32) VECTORS(f16) VECTORS(f32) VECTORS(f64)
