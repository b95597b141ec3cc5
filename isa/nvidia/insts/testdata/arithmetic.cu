// Integer and floating-point arithmetic, and conversions.
#include "forms.h"
#include <cuda_fp16.h>

KERNEL(integers) {
  ALL2("add.s32", r, r) ALL2("sub.s32", r, r) ALL2("add.s64", l, l) ALL2("sub.s64", l, l) OP2("add.sat.s32", r, r)
  ALL3("mad.lo.s32", r, r) ALL3("mad.hi.s32", r, r) OP3("mad.hi.u32", r, r) ALL3("mad.wide.s32", l, r) OP3("mad.wide.u32", l, r)
  ALL2("mul.lo.s64", l, l) OP2("mul.hi.u64", l, l) OP2("mul.hi.s64", l, l) OP2("mul24.lo.s32", r, r) OP2("mul24.hi.u32", r, r)
  ALL2("min.s32", r, r) ALL2("max.u32", r, r) ALL2("min.s64", l, l) OP2("max.u16", h, h) ALL1("abs.s32", r, r) OP1("abs.s64", l, l)
  ALL2("and.b32", r, r) ALL2("shl.b32", r, r) ALL2("shr.s32", r, r) ALL3("shf.l.wrap.b32", r, r) OP3("shf.r.clamp.b32", r, r)
  ALL1("popc.b32", r, r) ALL1("clz.b32", r, r) ALL1("brev.b32", r, r) OP1("bfind.s32", r, r) OP1("bfind.shiftamt.u32", r, r) OP1("bfind.s64", r, l)
  ALL3("bfe.s32", r, r) OP3("bfe.u32", r, r) THREE("bfi.b32 %0, %1, %2, %3, %1", r, r, r) OP3("fns.b32", r, r)
  ALL2("bmsk.clamp.b32", r, r) OP2("bmsk.wrap.b32", r, r) ALL2("szext.clamp.s32", r, r) OP2("szext.wrap.u32", r, r)
  ALL3("prmt.b32", r, r) OP3("prmt.b32.f4e", r, r) OP3("prmt.b32.b4e", r, r) OP3("prmt.b32.rc8", r, r)
  OP3("prmt.b32.ecl", r, r) OP3("prmt.b32.ecr", r, r) OP3("prmt.b32.rc16", r, r)
  ALL3("sad.s32", r, r) OP3("sad.u32", r, r) OP3("vabsdiff4.u32.u32.u32", r, r) OP3("vabsdiff4.u32.s32.s32.add", r, r)
  ALL3("dp4a.s32.s32", r, r) OP3("dp4a.u32.s32", r, r) OP3("dp2a.lo.s32.u32", r, r) OP3("dp2a.hi.u32.s32", r, r)
  OP2("div.s32", r, r) OP2("rem.u32", r, r) OP2("div.s64", l, l)
  SETP("lt.s32", r) SETP("hs.u32", r) SETP("le.s64", l) SETP("ne.u64", l)
  IN(l, 0) = IN(l, 1) + 8 * (int64_t)(int)IN(r, 2);
  IN(r, 0) = IN(r, 1) - 16 * IN(r, 2);
  IN(l, 0) = (IN(l, 1) << (IN(r, 2) & 63)) ^ ((int64_t)IN(l, 3) >> k.vr);
  IN(r, 0) = __popc(~IN(r, 1)) + __clz(~IN(r, 2));
  IN(r, 0) = __vimax3_s32(IN(r, 1), IN(r, 2), IN(r, 3)) + __vimin_s16x2_relu(IN(r, 1), IN(r, 2)) + __vimax3_u16x2(IN(r, 1), IN(r, 2), k.vr);
  IN(r, 0) = __viaddmax_s32_relu(IN(r, 1), IN(r, 2), IN(r, 3)) + __viaddmin_u16x2(IN(r, 1), 7, IN(r, 3)) + __vadd2(IN(r, 1), IN(r, 2));
}

KERNEL(singles) {
  ALL2("add.f32", f, f) ALL2("sub.ftz.sat.f32", f, f) ALL2("mul.f32", f, f) OP2("mul.ftz.sat.f32", f, f) ALL3("fma.rn.f32", f, f)
  ROUNDED(OP2, "add", ".f32", f, f) ROUNDED(OP2, "mul", ".f32", f, f) ROUNDED(OP3, "fma", ".ftz.sat.f32", f, f)
  ALL2("min.f32", f, f) OP2("max.ftz.NaN.f32", f, f) ALL2("div.rn.f32", f, f) OP2("div.full.f32", f, f) OP2("copysign.f32", f, f)
  ALL1("rcp.approx.ftz.f32", f, f) OP1("sqrt.approx.f32", f, f) OP1("rsqrt.approx.f32", f, f) OP1("sin.approx.f32", f, f)
  OP1("cos.approx.f32", f, f) OP1("ex2.approx.f32", f, f) OP1("lg2.approx.f32", f, f) OP1("tanh.approx.f32", f, f)
  SETP("lt.f32", f) SETP("equ.ftz.f32", f) SETP("num.f32", f) SETP("nan.f32", f) SETP("leu.f32", f) ALL2("set.gt.f32.f32", f, f) OP2("set.ne.ftz.f32.f32", f, f)
  IN(f, 0) = IN(f, 1) > 0 ? -fabsf(IN(f, 2)) * IN(f, 3) - fabsf(IN(f, 4)) : 3e9f;
  for (f scale : {.125f, .25f, .5f, 2.f, 4.f, 8.f}) IN(f, 0) = IN(f, 1) * IN(f, 2) * scale;
}

KERNEL(doubles) {
  ALL2("add.f64", d, d) ALL2("mul.f64", d, d) ALL3("fma.rn.f64", d, d) ALL2("min.f64", d, d) OP2("max.f64", d, d)
  ROUNDED(OP2, "sub", ".f64", d, d) ROUNDED(OP2, "mul", ".f64", d, d) ROUNDED(OP3, "fma", ".f64", d, d)
  OP2("div.rn.f64", d, d) OP1("sqrt.rn.f64", d, d) SETP("gtu.f64", d) SETP("eq.f64", d)
}

#define HALVES(T) \
  ALL2("add." T "x2", r, r) OP2("sub." T, h, h) ALL2("mul." T "x2", r, r) OP2("mul." T, h, h) \
  ALL2("set.lt." T "x2." T "x2", r, r) OP2("set.geu.u32." T "x2", r, r) SETP("gt." T, h) \
  TWO("setp.ne." T "x2 p|q, %1, %2; selp.b32 %0, 5, 9, p; @q add.s32 %0, %0, %1", r, r)
#define FUSED(T) \
  ALL3("fma.rn." T "x2", r, r) OP3("fma.rn." T, h, h) OP3("fma.rn.relu." T "x2", r, r) OP1("neg." T "x2", r, r) OP1("abs." T, h, h) \
  ALL2("min." T "x2", r, r) OP2("max.NaN." T, h, h)

KERNEL(halves) {
  HALVES("f16") FUSED("f16") FUSED("bf16")
  OP2("add.ftz.sat.f16x2", r, r) OP2("mul.ftz.sat.f16x2", r, r) OP3("fma.rn.ftz.sat.f16x2", r, r) OP2("min.ftz.f16x2", r, r) SETP("lt.ftz.f16", h)
  OP1("ex2.approx.f16x2", r, r) OP1("tanh.approx.f16x2", r, r)
  __half2 *p = (__half2 *)io;
  p[0] = __hfma2(__high2half2(p[1]), -__low2half2(p[2]), __habs2(__high2half2(p[3])));
  p[4] = __hcmadd(p[5], p[6], p[7]);
  IN(f, 9) = __high2float(p[8]) + __hbeq2(p[9], p[10]);
#if __CUDA_ARCH__ >= 900
  HALVES("bf16") OP1("ex2.approx.ftz.bf16x2", r, r) OP1("tanh.approx.bf16", h, h)
  OP2("min.xorsign.abs.f16x2", r, r) OP2("max.xorsign.abs.f32", f, f)
#endif
}

KERNEL(conversions) {
  TO_WHOLE(".s32.f32", r, f) TO_WHOLE(".ftz.u32.f32", r, f) TO_WHOLE(".s64.f32", l, f) TO_WHOLE(".u64.f64", l, d) TO_WHOLE(".s32.f64", r, d)
  TO_WHOLE(".f32.f32", f, f) TO_WHOLE(".f64.f64", d, d) TO_WHOLE(".f16.f16", h, h) OP1("cvt.rni.ftz.f32.f32", f, f)
  OP1("cvt.rzi.s16.f32", h, f) OP1("cvt.rzi.u8.f32", h, f) OP1("cvt.rni.s32.f16", r, h) OP1("cvt.rni.u16.f16", h, h) OP1("cvt.rni.s64.f16", l, h) OP1("cvt.rzi.u16.f64", h, d)
  ROUNDED(ALL1, "cvt", ".f32.s32", f, r) ROUNDED(OP1, "cvt", ".f32.u32", f, r) ROUNDED(OP1, "cvt", ".f64.s64", d, l)
  ALL1("cvt.rn.f32.u64", f, l) ALL1("cvt.rn.f64.u32", d, r) OP1("cvt.rn.f32.s16", f, h) OP1("cvt.rn.f32.u8", f, h) OP1("cvt.rn.f16.s32", h, r) OP1("cvt.rn.f16.u64", h, l)
  ROUNDED(ALL1, "cvt", ".f32.f64", f, d) ROUNDED(OP1, "cvt", ".f16.f32", h, f) ALL1("cvt.f64.f32", d, f) OP1("cvt.ftz.f64.f32", d, f)
  OP1("cvt.rn.f16.f64", h, d) OP1("cvt.f64.f16", d, h) ALL1("cvt.f32.f16", f, h) OP1("cvt.sat.f32.f16", f, h)
  OP1("cvt.rn.bf16.f32", h, f) OP1("cvt.rz.bf16.f32", h, f) ALL2("cvt.rn.f16x2.f32", r, f) OP2("cvt.rz.relu.f16x2.f32", r, f) OP2("cvt.rn.relu.bf16x2.f32", r, f)
  OP1("cvt.rna.tf32.f32", r, f) OP1("cvt.sat.s8.s32", r, r) OP1("cvt.sat.u16.s32", r, r) OP1("cvt.sat.u8.s32", r, r) OP1("cvt.sat.s16.s32", r, r)
  OP3("cvt.pack.sat.s8.s32.b32", r, r) OP3("cvt.pack.sat.u8.s32.b32", r, r) OP2("cvt.pack.sat.u16.s32", r, r) OP2("cvt.pack.sat.s16.s32", r, r)
  OP3("cvt.pack.sat.s4.s32.b32", r, r) OP3("cvt.pack.sat.u4.s32.b32", r, r) OP3("cvt.pack.sat.s2.s32.b32", r, r) OP3("cvt.pack.sat.u2.s32.b32", r, r)
  r v = IN(r, 1);
  IN(f, 0) = (float)(int8_t)(v >> 8) * (float)(uint8_t)(v >> 24) + (float)(int16_t)(v >> 16) * (float)(uint8_t)(v >> 16);
  OP1("cvt.rni.u8.f32", h, f)
  IN(d, 0) = -(double)fabsf(IN(f, 1)) + (double)(int16_t)(v >> 16);
#if __CUDA_ARCH__ >= 900
  OP1("cvt.rn.bf16.s32", h, r) OP1("cvt.rni.s32.bf16", r, h) OP1("cvt.rn.bf16.f64", h, d) OP1("cvt.f64.bf16", d, h) OP1("cvt.rni.bf16.bf16", h, h)
  OP1("cvt.rn.f16.bf16", h, h) OP1("cvt.rm.bf16.f32", h, f) OP1("cvt.rn.tf32.f32", r, f) OP2("cvt.rn.satfinite.f16x2.f32", r, f)
  OP2("cvt.rn.satfinite.e4m3x2.f32", h, f) OP2("cvt.rn.satfinite.relu.e5m2x2.f32", h, f) OP1("cvt.rn.satfinite.e4m3x2.f16x2", h, r)
  OP1("cvt.rn.f16x2.e4m3x2", r, h) OP1("cvt.rn.f16x2.e5m2x2", r, h)
#endif
}

// Every value here is the same in all threads, which sends it down the uniform datapath.
extern "C" __global__ void uniform(r *out, const r *in, int n, r m, l big, h small, int8_t tiny) {
  r a = blockIdx.x, sum = threadIdx.x;
  for (int i = 0; i < n; i++) {
    a = __popc(a) + __brev(a * m) + __clz(a ^ i) + __byte_perm(a, m, 0x2541) + (int16_t)a + small + tiny;
    big = big * a + (big >> (a & 31)) + (l)i * m;
    a = (a > m && big < 77) || i == 5 ? a << 3 : (int)a >> i;
    sum = sum * a + in[big + threadIdx.x] + __umulhi(a, m) + min(sum, a);
  }
  out[threadIdx.x] = sum;
}
