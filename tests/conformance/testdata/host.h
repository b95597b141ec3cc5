// The host platform of the random kernels. Groups run one after another, and
// the threads of a group take turns, as coroutines, each until it must wait.
#include <stdio.h>
#include <ucontext.h>

#define FUNCTION static
#define NOINLINE static
#define KERNEL static
#define CROWDED_KERNEL static
#define UNALIASED __restrict
#define SHARED static
#define TABLE static const

namespace host {
static u32 thread, group;
static ucontext_t scheduler, contexts[GROUP_SIZE];
static bool finished[GROUP_SIZE];
alignas(16) static char stacks[GROUP_SIZE][1 << 17];
alignas(16) static u8 input[INPUT_BYTES];
static u64 *output;
static void (*kernel)(const u8 *, u64 *);

static void run_thread() {
  kernel(input, output);
  finished[thread] = true;
}

static void run_group() {
  for (thread = 0; thread < GROUP_SIZE; thread++) {
    ucontext_t *c = &contexts[thread];
    getcontext(c);
    c->uc_stack.ss_sp = stacks[thread];
    c->uc_stack.ss_size = sizeof stacks[thread];
    c->uc_link = &scheduler;
    makecontext(c, run_thread, 0);
    finished[thread] = false;
  }
  for (bool busy = true; busy;) {
    busy = false;
    for (thread = 0; thread < GROUP_SIZE; thread++) {
      if (!finished[thread]) swapcontext(&scheduler, &contexts[thread]);
      busy |= !finished[thread];
    }
  }
}

// launch runs a kernel, and writes its rows to standard output.
template <u32 Rows> static void launch(void (*k)(const u8 *, u64 *)) {
  u64 cells[Rows * THREADS];
  for (u64 &cell : cells) cell = BLANK;
  kernel = k, output = cells;
  for (group = 0; group < THREADS / GROUP_SIZE; group++) run_group();
  fwrite(cells, sizeof cells, 1, stdout);
}
} // namespace host

static u32 thread_index() { return host::thread; }
static u32 group_index() { return host::group; }
static u32 lane() { return host::thread % WAVE_SIZE; }
static void yield() { swapcontext(&host::contexts[host::thread], &host::scheduler); }
static void barrier() {
  static u32 arrivals;
  for (u32 all = (arrivals++ / GROUP_SIZE + 1) * GROUP_SIZE; arrivals < all;) yield();
}

// fused takes halves through doubles, in which a tie is never lost or made.
template <class T> static T fused(T a, T b, T c) {
  if constexpr (count<T> > 1) {
    for (u32 i = 0; i < count<T>; i++) c[i] = fused(a[i], b[i], c[i]);
    return c;
  } else if constexpr (sizeof(T) == 4) {
    return __builtin_fmaf(a, b, c);
  } else {
    return __builtin_fma(a, b, c);
  }
}

// Atomics return the old value.
#define ATOMIC(name, result)                             \
  template <class T> static T atomic_##name(T *p, T x) { \
    T old = *p;                                          \
    *p = result;                                         \
    return old;                                          \
  }
ATOMIC(add, is_float<T> ? T(old + x) : T(u64(old) + u64(x))) ATOMIC(sub, u64(old) - u64(x))
ATOMIC(min, x < old ? x : old) ATOMIC(max, x > old ? x : old)
ATOMIC(and, old & x) ATOMIC(or, old | x) ATOMIC(xor, old ^ x) ATOMIC(exchange, x)
template <class T> static T atomic_compare_exchange(T *p, T expected, T x) { return atomic_exchange(p, *p == expected ? x : *p); }

// gather waits for a team of this wave's lanes, and returns the values that they offer.
static const u32 *gather(u32 x, u64 team = ~0ull >> (64 - WAVE_SIZE)) {
  static u32 offers[GROUP_SIZE], gathered[GROUP_SIZE][WAVE_SIZE];
  static u64 awaited[GROUP_SIZE];
  u32 first = host::thread - lane();
  offers[host::thread] = x, awaited[host::thread] = team;
  bool last = true;
  for (u32 i = 0; i < WAVE_SIZE; i++) last &= !(team >> i & 1) || awaited[first + i] == team;
  for (u32 i = 0; last && i < WAVE_SIZE; i++) {
    if (team >> i & 1) awaited[first + i] = 0, __builtin_memcpy(gathered[first + i], &offers[first], sizeof *gathered);
  }
  while (awaited[host::thread]) yield();
  return gathered[host::thread];
}
static u32 shuffle(u32 x, u32 from) { return gather(x)[from]; }
static u32 read_lane(u32 x, u32 from) { return shuffle(x, from); }
static u64 ballot(bool c) {
  const u32 *votes = gather(c);
  u64 mask = 0;
  for (u32 i = 0; i < WAVE_SIZE; i++) mask |= u64(votes[i]) << i;
  return mask;
}
static u32 lanes_below(u64 mask) { return __builtin_popcountll(mask & ((1ull << lane()) - 1)); }

// On a GPU, these two run in a branch that only the active lanes take.
static u64 ballot_among(bool active, bool c) {
  u64 mask = ballot(active && c);
  return active ? mask : 0;
}
static u32 first_among(bool active, u32 x) {
  u32 first = shuffle(x, __builtin_ctzg(ballot(active), 0));
  return active ? first : x;
}

// Intrinsics that both vendors have.
static u32 byte_distance(u32 a, u32 b, u32 sum) {
  for (int at = 0; at < 32; at += 8) sum += __builtin_abs(u8(a >> at) - u8(b >> at));
  return sum;
}
static u32 signed_dot(u32 a, u32 b, u32 sum) {
  for (int at = 0; at < 32; at += 8) sum += i8(a >> at) * i8(b >> at);
  return sum;
}
static u32 signed_field(u32 x, u32 at, u32 n) { return n ? i32(x >> at << (32 - n)) >> (32 - n) : 0; }
