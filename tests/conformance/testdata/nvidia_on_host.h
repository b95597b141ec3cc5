// What NVIDIA's own operations in nvidia.h mean, after the PTX manual.
#include <fenv.h>

// Teams of lanes.

#define TEAM_LOOP

static u32 team_shuffle(u32 team, u32 x, u32 from) {
  while (!(team >> from % 32 & 1)) from++;
  return gather(x, team)[from % 32];
}
static u32 team_shuffle_in_call(u32 team, u32 x, u32 from) { return team_shuffle(team, x, from); }
static u32 team_exchange(u32 team, u32 x, u32 from) { return team_shuffle(team, x, from); }
static u32 team_shuffle_apart(u32 team, bool c, u32 x, u32 y, u32 from) { return team_shuffle(team, c ? x : y, from) + c; }

#define FOLD(name, T, start, next)             \
  static u32 name(u32 team, T x) {             \
    const u32 *offers = gather(x, team);       \
    T all = start;                             \
    for (u32 i = 0; i < 32; i++) {             \
      T other = offers[i];                     \
      if (team >> i & 1) all = next;           \
    }                                          \
    return all;                                \
  }
FOLD(team_ballot, u32, 0, all | other << i) FOLD(team_match, u32, 0, all | u32(other == x) << i)
FOLD(team_sum, u32, 0, all + other) FOLD(team_xor, u32, 0, all ^ other)
FOLD(team_and, u32, x, all & other) FOLD(team_or, u32, x, all | other)
FOLD(team_min, u32, x, other < all ? other : all) FOLD(team_min, i32, x, other < all ? other : all)
FOLD(team_max, u32, x, other > all ? other : all) FOLD(team_max, i32, x, other > all ? other : all)
static u32 team_match(u32 team, u64 x) {
  u32 low = team_match(team, u32(x));
  return low & team_match(team, u32(x >> 32));
}
static u32 team_agrees(u32 team, u32 x) { return team_match(team, x) == team ? team : 0; }
static u32 team_votes(u32 team, bool c) {
  u32 votes = team_ballot(team, c);
  return votes == team ? 7 : votes ? 1 : 4;
}

// Whole warps and groups. A lane that would read beyond its segment keeps its own value.

template <u32 N, u32 Width> static u32 shuffle_at(u32, u32 x) { return shuffle(x, lane() / Width * Width + N % Width); }
template <u32 N, u32 Width> static u32 shuffle_up(u32, u32 x) { return shuffle(x, lane() % Width >= N ? lane() - N : lane()); }
template <u32 N, u32 Width> static u32 shuffle_down(u32, u32 x) { return shuffle(x, lane() % Width + N < Width ? lane() + N : lane()); }
template <u32 N, u32 Width> static u32 shuffle_xor(u32, u32 x) { return shuffle(x, (lane() ^ N) / Width <= lane() / Width ? lane() ^ N : lane()); }

static u32 group_count(bool c) {
  static u32 votes;
  u32 before = votes;
  barrier();
  votes += c;
  barrier();
  u32 after = votes;
  barrier();
  return after - before;
}
static u32 group_any(bool c) { return group_count(c) > 0; }
static u32 group_all(bool c) { return group_count(c) == GROUP_SIZE; }

// Intrinsics.

static u32 pick_bytes(u32 low, u32 high, u32 choices) {
  u32 picked = 0;
  for (int i = 0; i < 4; i++, choices >>= 4) {
    i8 byte = (u64(high) << 32 | low) >> choices % 8 * 8;
    picked |= u32(u8(choices & 8 ? byte >> 7 : byte)) << 8 * i;
  }
  return picked;
}
static u32 add_distance(i32 a, i32 b, u32 sum) { return sum + (a > b ? u32(a) - u32(b) : u32(b) - u32(a)); }
static u32 clamped_funnel(u32 low, u32 high, u32 n) { return (u64(high) << 32 | low) << (n < 32 ? n : 32) >> 32; }

// The host's compiler does not optimise, so the work stays between the two changes of direction.
#define DIRECTED(head, result)                                                       \
  head {                                                                             \
    constexpr int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};   \
    fesetround(modes[Direction]);                                                    \
    auto value = result;                                                             \
    fesetround(FE_TONEAREST);                                                        \
    return value;                                                                    \
  }
#define ROUNDS template <u32 Direction, class T> static
DIRECTED(ROUNDS T directed_sum(T a, T b), a + b) DIRECTED(ROUNDS T directed_product(T a, T b), a * b)
DIRECTED(ROUNDS T directed_quotient(T a, T b), a / b) DIRECTED(ROUNDS T directed_root(T a), __builtin_elementwise_sqrt(a))
DIRECTED(ROUNDS T directed_fused(T a, T b, T c), fused(a, b, c)) DIRECTED(ROUNDS T directed_whole(T x), __builtin_elementwise_rint(x))
DIRECTED(ROUNDS f32 directed_f32(T x), f32(x)) DIRECTED(ROUNDS f64 directed_f64(T x), f64(x))

static f64 clamp(f64 x, f64 low, f64 high) { return x != x ? 0 : x <= low ? low : x > high ? high : x; }
ROUNDS i32 clamped_i32(T x) { return clamp(directed_whole<Direction>(x), -0x1p31, 0x1p31 - 1); }
ROUNDS u32 clamped_u32(T x) { return clamp(directed_whole<Direction>(x), 0, 0x1p32 - 1); }
static f32 saturated(f32 x) { return clamp(x, 0, 1); }
