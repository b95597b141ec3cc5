// What AMD's own operations in amd.h mean, after the instruction set manual.

// dpp_source returns the lane that a lane reads, or -1 if there is none.
static int dpp_source(u32 control, int lane) {
  int row = lane & ~15, column = lane & 15, n = control & 15;
  if (control < 0x100) return (lane & ~3) + (control >> lane % 4 * 2 & 3);
  switch (control & ~15) {
  case 0x100: return column + n < 16 ? lane + n : -1;
  case 0x110: return column >= n ? lane - n : -1;
  case 0x120: return row + (column + 16 - n) % 16;
  case 0x150: return row + n;
  }
  switch (control) {
  case 0x130: return lane < 63 ? lane + 1 : -1;
  case 0x134: return (lane + 1) % 64;
  case 0x138: return lane - 1;
  case 0x13c: return (lane + 63) % 64;
  case 0x140: return lane ^ 15;
  case 0x141: return lane ^ 7;
  case 0x142: return row - 1;
  default: return lane >= 32 ? 31 : -1;
  }
}

template <u32 Control, u32 Rows, u32 Banks, bool Zero> static u32 dpp(u32 old, u32 x) {
  int from = dpp_source(Control, lane());
  u32 moved = shuffle(x, from < 0 ? 0 : from);
  if (!(Rows >> lane() / 16 & 1) || !(Banks >> lane() / 4 % 4 & 1)) return old;
  return from >= 0 ? moved : Zero ? 0 : old;
}

template <u32 Pattern> static u32 swizzle(u32, u32 x) {
  if (Pattern & 0x8000) return shuffle(x, dpp_source(Pattern & 0xff, lane()));
  return shuffle(x, (lane() & 32) + (((lane() & Pattern) | Pattern >> 5) ^ Pattern >> 10) % 32);
}

static u32 pick_bytes(u32 high, u32 low, u32 choices) {
  u64 both = u64(high) << 32 | low;
  u32 picked = 0;
  for (int at = 0; at < 32; at += 8) {
    u8 c = choices >> at;
    u8 byte = c < 8 ? both >> 8 * c : c < 12 ? -(both >> (16 * (c - 8) + 15) & 1) : c == 12 ? 0 : 255;
    picked |= u32(byte) << at;
  }
  return picked;
}
static u32 align_bytes(u32 high, u32 low, u32 n) { return (u64(high) << 32 | low) >> n % 4 * 8; }
