// What sm_35 can do. NVRTC compiles this, and has no headers.
#include "accesses.h"

#define VIDEO(op) OP2(op ".s32.s32.s32", r, r) OP2(op ".u32.u32.u32.sat", r, r) OP3(op ".s32.u32.s32.add", r, r) OP3(op ".u32.s32.u32.sat.min", r, r) \
  THREE(op ".s32.s32.u32.max %0, %1.b1, %2.h1, %3", r, r, r) THREE(op ".u32.u32.u32.sat %0.b2, %1.h0, %2.b3, %3", r, r, r) \
  THREE(op ".s32.s32.s32.sat %0.h1, %1.b2, %2.b0, %3", r, r, r) THREE(op ".s32.s32.s32 %0.h0, %1.h1, 77, %3", r, r, r) THREE(op ".s32.s32.s32 %0.b0, %1.b3, %2.h0, %3", r, r, r)
#define SIMD(op) OP3(op ".s32.s32.s32", r, r) OP3(op ".u32.u32.u32.sat", r, r) OP3(op ".s32.u32.s32.add", r, r) OP3(op ".u32.s32.u32", r, r)
#define SHIFT(op) OP2(op ".s32.s32.u32.clamp", r, r) OP2(op ".u32.u32.u32.sat.wrap", r, r) OP3(op ".s32.u32.u32.clamp.add", r, r) THREE(op ".u32.u32.u32.wrap %0.h1, %1.b1, %2.b2, %3", r, r, r)

KERNEL(integers) {
  ALL2("add.s32", r, r) ALL2("sub.s32", r, r) ALL2("add.s64", l, l) ALL2("sub.s64", l, l) OP2("add.sat.s32", r, r) OP2("sub.sat.s32", r, r)
  ALL3("mad.lo.s32", r, r) ALL3("mad.hi.s32", r, r) OP3("mad.hi.u32", r, r) OP3("mad.hi.sat.s32", r, r) ALL3("mad.wide.s32", l, r) OP3("mad.wide.u32", l, r)
  ALL2("mul.lo.s32", r, r) ALL2("mul.hi.u32", r, r) ALL2("mul.lo.s64", l, l) OP2("mul.hi.u64", l, l) OP2("mul.hi.s64", l, l) OP2("mul24.lo.s32", r, r) OP2("mul24.hi.u32", r, r)
  ALL2("min.s32", r, r) ALL2("max.u32", r, r) ALL2("min.s64", l, l) OP2("max.u64", l, l) OP2("max.u16", h, h) ALL1("abs.s32", r, r) OP1("abs.s64", l, l) OP1("neg.s64", l, l) OP1("neg.s32", r, r)
  ALL2("and.b32", r, r) OP2("or.b32", r, r) OP2("xor.b32", r, r) OP1("not.b32", r, r) ALL2("shl.b32", r, r) ALL2("shr.s32", r, r) OP2("shr.u32", r, r)
  ALL3("shf.l.wrap.b32", r, r) OP3("shf.r.clamp.b32", r, r) OP3("shf.l.clamp.b32", r, r) OP3("shf.r.wrap.b32", r, r)
  ALL1("popc.b32", r, r) ALL1("clz.b32", r, r) ALL1("brev.b32", r, r) OP1("bfind.s32", r, r) OP1("bfind.shiftamt.u32", r, r) OP1("bfind.s64", r, l) OP1("clz.b64", r, l)
  ALL3("bfe.s32", r, r) OP3("bfe.u32", r, r) THREE("bfi.b32 %0, %1, %2, %3, %1", r, r, r) TWO("bfi.b32 %0, %1, %2, 3, 9", r, r) OP3("fns.b32", r, r)
  ALL3("prmt.b32", r, r) OP3("prmt.b32.f4e", r, r) OP3("prmt.b32.b4e", r, r) OP3("prmt.b32.rc8", r, r)
  OP3("prmt.b32.ecl", r, r) OP3("prmt.b32.ecr", r, r) OP3("prmt.b32.rc16", r, r)
  ALL3("sad.s32", r, r) OP3("sad.u32", r, r) OP2("div.s32", r, r) OP2("rem.u32", r, r) OP2("div.s64", l, l) OP2("rem.u64", l, l) OP2("div.s16", h, h)
  SETP("lt.s32", r) SETP("hs.u32", r) SETP("le.s64", l) SETP("ne.u64", l) ALL2("set.gt.u32.s32", r, r) OP2("set.lt.f32.u32", f, r) OP2("set.eq.u32.s64", r, l)
  ALL3("slct.b32.s32", r, r) THREE("slct.ftz.b32.f32 %0, %1, %2, %3", r, r, f)
  RUN("add.s32 %0, %1, 0x12345678", r, "r"(IN(r, 1))) RUN("sub.s32 %0, 0x12345678, %1", r, "r"(IN(r, 1))) RUN("add.s64 %0, %1, 0x1234567887654321", l, "l"(IN(l, 1)))
  RUN("mul.lo.s32 %0, %1, 0x12345678", r, "r"(IN(r, 1))) RUN("mul.hi.u32 %0, %1, 0x12345678", r, "r"(IN(r, 1))) TWO("mad.lo.s32 %0, %1, 0x12345678, %2", r, r) TWO("mad.hi.u32 %0, %1, 0x12345678, %2", r, r)
  RUN("xor.b32 %0, %1, 0x12345678", r, "r"(IN(r, 1))) RUN("mad.lo.s32 %0, %1, 8, 0x12345678", r, "r"(IN(r, 1)))
  IN(l, 0) = IN(l, 1) + 8 * (long long)(int)IN(r, 2);
  IN(r, 0) = IN(r, 1) - 16 * IN(r, 2);
  IN(r, 0) = IN(r, 1) - IN(r, 2) * IN(r, 3);
  IN(r, 0) = IN(r, 1) + IN(r, 2) + 1;
  IN(l, 0) = (IN(l, 1) << (IN(r, 2) & 63)) ^ ((long long)IN(l, 3) >> k.vr) ^ (IN(l, 4) >> 37);
  IN(r, 0) = __popc(~IN(r, 1)) + __clz(~IN(r, 2)) + __popc(IN(r, 3) & IN(r, 4));
}

KERNEL(video) {
  VIDEO("vadd") VIDEO("vsub") VIDEO("vabsdiff") VIDEO("vmin") VIDEO("vmax") SHIFT("vshl") SHIFT("vshr")
  OP3("vmad.s32.s32.s32", r, r) OP3("vmad.u32.u32.u32.sat.shr7", r, r) THREE("vmad.s32.u32.s32.po.shr15 %0, %1.h1, %2.b1, %3", r, r, r) THREE("vmad.s32.s32.s32 %0, -%1, %2, %3", r, r, r)
  OP2("vset.s32.u32.lt", r, r) THREE("vset.u32.s32.ge.add %0, %1.b1, %2.h1, %3", r, r, r) THREE("vset.u32.u32.ne %0.b0, %1, %2, %3", r, r, r)
  SIMD("vadd2") SIMD("vsub2") SIMD("vavrg2") SIMD("vabsdiff2") SIMD("vmin2") SIMD("vmax2") OP3("vset2.s32.u32.lt", r, r) OP3("vset2.u32.u32.ge.add", r, r)
  SIMD("vadd4") SIMD("vsub4") SIMD("vavrg4") SIMD("vabsdiff4") SIMD("vmin4") SIMD("vmax4") OP3("vset4.s32.u32.lt", r, r) OP3("vset4.u32.u32.ge.add", r, r)
  IN(r, 0) = __vsub2(IN(r, 1), 0x8001) + __vcmpgeu2(IN(r, 2), 5) + __vaddss4(IN(r, 3), 5) + __vsadu4(IN(r, 4), 0x80);
  THREE("vadd2.u32.u32.u32 %0.h0, %1.h01, %2.h22, %3", r, r, r) THREE("vadd4.u32.u32.u32 %0.b20, %1.b1111, %2.b5432, %3", r, r, r)
}

KERNEL(floats) {
  ALL2("add.f32", f, f) ALL2("sub.ftz.sat.f32", f, f) ALL2("mul.f32", f, f) OP2("mul.ftz.sat.f32", f, f) ALL3("fma.rn.f32", f, f)
  ROUNDED(OP2, "add", ".f32", f, f) ROUNDED(OP2, "mul", ".f32", f, f) ROUNDED(OP3, "fma", ".ftz.sat.f32", f, f)
  ALL2("min.f32", f, f) OP2("max.ftz.f32", f, f) ALL2("div.rn.f32", f, f) OP2("div.full.f32", f, f) OP2("copysign.f32", f, f) OP1("sqrt.rn.f32", f, f) OP1("rcp.rn.f32", f, f)
  ALL1("rcp.approx.ftz.f32", f, f) OP1("sqrt.approx.f32", f, f) OP1("rsqrt.approx.f32", f, f) ALL1("sin.approx.f32", f, f)
  OP1("cos.approx.f32", f, f) OP1("ex2.approx.f32", f, f) OP1("lg2.approx.f32", f, f) OP1("abs.f32", f, f) OP1("neg.f32", f, f)
  SETP("lt.f32", f) SETP("equ.ftz.f32", f) SETP("num.f32", f) SETP("nan.f32", f) ALL2("set.gt.f32.f32", f, f) OP2("set.ne.ftz.u32.f32", r, f)
  IN(f, 0) = IN(f, 1) > 0 ? -fabsf(IN(f, 2)) * IN(f, 3) - fabsf(IN(f, 4)) : 3e9f;
  IN(f, 0) = IN(f, 1) * IN(f, 2) * .25f + __saturatef(__sinf(IN(f, 3)));
  IN(f, 0) = IN(f, 1) * IN(f, 2) * 8.f;
  IN(f, 0) = __fadd_rn(__fmul_rn(IN(f, 1), 1.2345f), 3.21f) + fmaf(IN(f, 2), 1.2345f, IN(f, 3));

  ALL2("add.f64", d, d) ALL2("mul.f64", d, d) ALL3("fma.rn.f64", d, d) ALL2("min.f64", d, d) OP2("max.f64", d, d) OP1("abs.f64", d, d)
  ROUNDED(OP2, "sub", ".f64", d, d) ROUNDED(OP2, "mul", ".f64", d, d) ROUNDED(OP3, "fma", ".f64", d, d)
  OP2("div.rn.f64", d, d) OP1("sqrt.rn.f64", d, d) SETP("gtu.f64", d) SETP("eq.f64", d) ALL2("set.lt.u32.f64", r, d) OP2("set.ge.f32.f64", f, d)
}

KERNEL(conversions) {
  TO_WHOLE(".s32.f32", r, f) TO_WHOLE(".ftz.u32.f32", r, f) TO_WHOLE(".s64.f32", l, f) TO_WHOLE(".u64.f64", l, d) TO_WHOLE(".s32.f64", r, d)
  TO_WHOLE(".f32.f32", f, f) TO_WHOLE(".f64.f64", d, d) TO_WHOLE(".f16.f16", h, h) OP1("cvt.rni.ftz.sat.f32.f32", f, f) OP1("cvt.sat.f32.f32", f, f) OP1("cvt.sat.f64.f64", d, d)
  OP1("cvt.rzi.s16.f32", h, f) OP1("cvt.rzi.u8.f32", h, f) OP1("cvt.rni.s32.f16", r, h) OP1("cvt.rni.s64.f16", l, h) OP1("cvt.rzi.u16.f64", h, d)
  ROUNDED(ALL1, "cvt", ".f32.s32", f, r) ROUNDED(OP1, "cvt", ".f64.s64", d, l)
  ALL1("cvt.rn.f32.u64", f, l) ALL1("cvt.rn.f64.u32", d, r) OP1("cvt.rn.f32.s16", f, h) OP1("cvt.rn.f32.u8", f, h) OP1("cvt.rn.f16.s32", h, r)
  ROUNDED(ALL1, "cvt", ".f32.f64", f, d) ROUNDED(OP1, "cvt", ".f16.f32", h, f) ALL1("cvt.f64.f32", d, f) OP1("cvt.ftz.f64.f32", d, f)
  OP1("cvt.rn.f16.f64", h, d) OP1("cvt.f64.f16", d, h) ALL1("cvt.f32.f16", f, h) OP1("cvt.sat.f32.f16", f, h)
  OP1("cvt.sat.s8.s32", r, r) OP1("cvt.sat.u16.s32", r, r) OP1("cvt.sat.u32.s32", r, r) OP1("cvt.sat.s32.u32", r, r) OP1("cvt.sat.s32.s64", r, l) ALL1("cvt.s32.s8", r, r) OP1("cvt.u32.u16", r, r) OP1("cvt.s8.s32", r, r)
  r v = IN(r, 1);
  IN(f, 0) = (float)(signed char)(v >> 8) * (float)(unsigned char)(v >> 24) + (float)(short)(v >> 16) * (float)(unsigned char)(v >> 16);
  IN(d, 0) = -(double)fabsf(IN(f, 1)) + (double)(short)(v >> 16) + (float)-(int)IN(r, 2) + (float)abs((int)IN(r, 3));
}

__constant__ Values constants[64];

KERNEL(memory) {
  __shared__ r words[64];
  SIZES(".global", l) SIZES(".shared", r) SIZES(".local", r) SIZES("", l) ATOMICS(".global", l) ATOMICS(".shared", r) ATOM(".add.u32", r, l) CAS(".cas.b64", l, l)
  LOAD("ld.global.nc.b32", r, l) LOAD("ld.global.nc.s8", r, l) LOAD("ld.global.nc.u16", r, l) LOAD("ld.global.nc.b64", l, l) LOAD("ld.global.cg.nc.b32", r, l) LOAD("ld.global.cs.nc.b32", r, l) LOAD("ldu.global.b32", r, l)
  DO("ld.global.nc.v4.b32 {a,b,c,e}, [%0]; st.v4.b32 [%0+64], {b,a,c,e}", "l"(IN(l, 1)))
  LOAD("ld.global.ca.b32", r, l) LOAD("ld.global.cg.b32", r, l) LOAD("ld.global.cs.b32", r, l) LOAD("ld.global.lu.b32", r, l) LOAD("ld.global.cv.b32", r, l)
  LOAD("ld.local.lu.b32", r, r) LOAD("ld.local.cg.b32", r, r) LOAD("ld.volatile.shared.b32", r, r) STORE("st.local.cs.b32", r, r)
  STORE("st.global.cs.b32", r, l) STORE("st.global.wt.b32", r, l) STORE("st.global.cg.b32", r, l)
  DO("prefetch.global.L1 [%0+4]; prefetch.global.L2 [%0]; prefetch.local.L1 [%0+12]; prefetchu.L1 [%0]", "l"(IN(l, 1)))
  DO("membar.cta; st.b8 [%0], 1; membar.gl; st.b8 [%0], 2; membar.sys", "l"(IN(l, 1)))
  ONE("isspacep.shared p, %1; selp.b32 %0, 5, 9, p", r, l) ONE("isspacep.local p, %1; selp.b32 %0, 5, 9, p", r, l) ONE("isspacep.global p, %1; selp.b32 %0, 5, 9, p", r, l)
  OP1("cvta.local.u64", l, l) OP1("cvta.shared.u64", l, l) OP1("cvta.const.u64", l, l) OP1("cvta.to.shared.u64", l, l)
  LOAD("ld.const.u8", r, r) LOAD("ld.const.s16", r, r) LOAD("ld.const.b64", l, r)
  words[threadIdx.x] = constants[k.vr].vr + constants[threadIdx.x].vh + constants[3].vr;
  __syncthreads();
  IN(l, 0) = words[k.vr] + *(l *)(words + 2) + (l)&constants[1];
}

#define TEST "setp.ne.b32 p, %1, 0; "
#define SPECIAL(name) ONE("mov.u32 %0, %%" name, r, r)

KERNEL(warp) {
  THREE("shfl.sync.idx.b32 %0, %1, %2, %3, -1", r, r, r) TWO("shfl.sync.up.b32 %0|p, %1, 3, %2, -1; @p add.s32 %0, %0, %1", r, r)
  TWO("shfl.sync.down.b32 %0, %1, %2, 0x181f, -1", r, r) TWO("shfl.sync.bfly.b32 %0, %1, 16, 31, %2", r, r)
  ONE(TEST "vote.sync.ballot.b32 %0, !p, -1", r, r) ONE(TEST "vote.sync.all.pred q, p, -1; selp.b32 %0, 5, 9, q", r, r)
  ONE(TEST "vote.sync.uni.pred q, p, 0xffff; selp.b32 %0, 5, 9, q", r, r) ONE("activemask.b32 %0", r, r)
  ONE("bar.sync 0; bar.sync 3, 64; bar.arrive 4, 96; bar.sync %1; bar.sync 2, %1; bar.sync %1, 64; bar.arrive %1, %1; mov.b32 %0, 0", r, r)
  ONE(TEST "bar.red.popc.u32 %0, 1, p", r, r) ONE(TEST "bar.red.and.pred q, 0, 64, !p; selp.b32 %0, 5, 9, q", r, r)
  ONE(TEST "bar.red.or.pred q, %1, p; selp.b32 %0, 5, 9, q", r, r)
  if (IN(r, 2) == 1) __trap();
  if (IN(r, 2) == 2) __brkpt();
  asm volatile("pmevent 3;");
  SPECIAL("tid.x") SPECIAL("tid.y") SPECIAL("tid.z") SPECIAL("ctaid.x") SPECIAL("ctaid.y") SPECIAL("ctaid.z") SPECIAL("laneid") SPECIAL("warpid")
  SPECIAL("nwarpid") SPECIAL("smid") SPECIAL("nsmid") SPECIAL("lanemask_eq") SPECIAL("lanemask_lt") SPECIAL("lanemask_le") SPECIAL("lanemask_gt")
  SPECIAL("lanemask_ge") SPECIAL("clock") SPECIAL("clock_hi") SPECIAL("globaltimer_lo") SPECIAL("globaltimer_hi") SPECIAL("total_smem_size") SPECIAL("dynamic_smem_size")
  SPECIAL("pm0") SPECIAL("pm7") SPECIAL("gridid") SPECIAL("envreg1") ONE("mov.u64 %0, %%clock64", l, r) ONE("mov.u64 %0, %%globaltimer", l, r)
}

__device__ __noinline__ r fibonacci(r n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ r triple(r n) { return 3 * n; }
__device__ r (*functions[])(r) = {fibonacci, triple};

KERNEL(calls) {
  r stack[40];
  for (r i = 0; i < IN(r, 1); i++) stack[i] = functions[i & 1](threadIdx.x);
  printf("%u\n", stack[k.vr] + fibonacci(k.vr));
  assert(k.vr != 7);
  free((void *)IN(l, 2));
  IN(l, 0) = (l)malloc(k.vr) + (l)&triple;
}

KERNEL(branches) {
  r x = IN(r, 1);
  asm volatile("{targets: .branchtargets A, B, C; brx.idx %1, targets; A: add.s32 %0, %0, 5; B: mul.lo.s32 %0, %0, %0; C:}" : "+r"(x) : "r"(threadIdx.x));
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

KERNEL(images) {
  DO("tex.1d.v4.u32.s32 {a,b,c,e}, [%0, {%1}]; st.b32 [%0], a; tex.2d.v4.u32.f32 {a,b,c,e}, [%0, {%2, %2}]; st.b32 [%0], a", "l"(k.vl), "r"(k.vr), "f"(k.vf))
  DO("tld4.r.2d.v4.u32.f32 {a,b,c,e}, [%0, {%1, %1}]; st.b32 [%0], a; txq.width.b32 a, [%0]; st.b32 [%0], a", "l"(k.vl), "f"(k.vf))
  DO("suld.b.2d.b32.trap a, [%0, {%1, %1}]; sust.b.2d.b32.trap [%0, {%1, %1}], a", "l"(k.vl), "r"(k.vr))
}
