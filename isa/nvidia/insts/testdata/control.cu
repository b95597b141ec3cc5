// Exchange within a warp, barriers, divergence, calls and special registers.
#include "forms.h"
#include <cassert>
#include <cstdio>

#define TEST "setp.ne.b32 p, %1, 0; "
#define SPECIAL(name) ONE("mov.u32 %0, %%" name, r, r)

KERNEL(warp) {
  THREE("shfl.sync.idx.b32 %0, %1, %2, %3, -1", r, r, r) TWO("shfl.sync.up.b32 %0|p, %1, 3, %2, -1; @p add.s32 %0, %0, %1", r, r)
  TWO("shfl.sync.down.b32 %0, %1, %2, 0x181f, -1", r, r) TWO("shfl.sync.bfly.b32 %0, %1, 16, 31, %2", r, r)
  ONE(TEST "vote.sync.ballot.b32 %0, !p, -1", r, r) ONE(TEST "vote.sync.all.pred q, p, -1; selp.b32 %0, 5, 9, q", r, r)
  ONE(TEST "vote.sync.uni.pred q, p, 0xffff; selp.b32 %0, 5, 9, q", r, r) ONE("activemask.b32 %0", r, r)
  ONE("match.any.sync.b32 %0, %1, -1", r, r) ONE("match.all.sync.b64 %0|p, %1, -1; @p add.s32 %0, %0, 3", r, l)
  ONE("redux.sync.add.s32 %0, %1, -1", r, r) ONE("redux.sync.min.u32 %0, %1, -1", r, r) ONE("redux.sync.max.s32 %0, %1, -1", r, r)
  ONE("redux.sync.and.b32 %0, %1, -1", r, r) ONE("redux.sync.or.b32 %0, %1, -1", r, r) TWO("redux.sync.xor.b32 %0, %1, %2", r, r)
  __syncwarp(k.vr);
}

KERNEL(barriers) {
  ONE("bar.sync 0; bar.sync 3, 64; bar.arrive 4, 96; bar.sync %1; bar.sync 2, %1; bar.sync %1, 64; bar.arrive %1, %1; mov.b32 %0, 0", r, r)
  ONE(TEST "bar.red.popc.u32 %0, 1, p", r, r) ONE(TEST "bar.red.and.pred q, 0, 64, !p; selp.b32 %0, 5, 9, q", r, r)
  ONE(TEST "bar.red.or.pred q, %1, p; selp.b32 %0, 5, 9, q", r, r) ONE(TEST "@p barrier.sync 1; mov.b32 %0, 0", r, r)
  __nanosleep(100); __nanosleep(IN(r, 1)); __nanosleep(k.vr);
  if (IN(r, 2) == 1) __trap();
  if (IN(r, 2) == 2) __brkpt();
  asm volatile("pmevent 3;");
}

KERNEL(specials) {
  SPECIAL("tid.x") SPECIAL("tid.y") SPECIAL("tid.z") SPECIAL("ctaid.x") SPECIAL("ctaid.y") SPECIAL("ctaid.z") SPECIAL("laneid") SPECIAL("warpid")
  SPECIAL("nwarpid") SPECIAL("smid") SPECIAL("nsmid") SPECIAL("lanemask_eq") SPECIAL("lanemask_lt") SPECIAL("lanemask_le") SPECIAL("lanemask_gt")
  SPECIAL("lanemask_ge") SPECIAL("clock") SPECIAL("clock_hi") SPECIAL("globaltimer_lo") SPECIAL("globaltimer_hi") SPECIAL("total_smem_size")
  SPECIAL("pm0") SPECIAL("pm1") SPECIAL("pm2") SPECIAL("pm3") SPECIAL("pm4") SPECIAL("pm5") SPECIAL("pm6") SPECIAL("pm7")
  ONE("mov.u64 %0, %%clock64", l, r) ONE("mov.u64 %0, %%globaltimer", l, r)
}

__device__ __noinline__ r fibonacci(r n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ r triple(r n) { return 3 * n; }
__device__ r (*functions[])(r) = {fibonacci, triple};

KERNEL(calls) {
  r stack[40];
  for (r i = 0; i < IN(r, 1); i++) stack[i] = functions[i & 1](threadIdx.x);
  printf("%u\n", stack[k.vr] + fibonacci(k.vr));
  assert(k.vr != 7);
}

#define JUMP(index) asm volatile("{targets: .branchtargets A, B, C; brx.idx %1, targets; A: add.s32 %0, %0, 5; B: mul.lo.s32 %0, %0, %0; C:}" : "+r"(x) : "r"(index));
KERNEL(branches) {
  r x = IN(r, 1);
  JUMP(threadIdx.x) JUMP(blockIdx.x)
  for (r i = threadIdx.x; i < k.vr; i++) {
    while (atomicCAS(&io->vr, 0, 1)) if (IN(r, 2) == i) goto done;
    if (x & 1 && x & 2 && x & 8) continue;
    x += __shfl_xor_sync(__activemask(), x, 1);
  }
done:
  bool bits[12];
  for (int i = 0; i < 12; i++) bits[i] = IN(f, i) > i;
  for (r j = 0; j < x; j++)
    for (int i = 0; i < 12; i++) if (bits[i]) IN(r, i) = j;
  for (int i = 0; i < 7; i++) if (x >> i & 1) IN(r, i) = i;
}
