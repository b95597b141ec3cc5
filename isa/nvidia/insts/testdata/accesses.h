// Macros that put one PTX load, store or atomic in a kernel.
#include "forms.h"

#if __CUDA_ARCH__ >= 800
#define LATER_ATOMICS(space, A) BOTH(space ".add.f64", d, A) BOTH(space ".add.noftz.f16x2", r, A)
#else
#define LATER_ATOMICS(space, A)
#endif

#define DO(text, ...) asm volatile("{.reg .pred p; .reg .b32 a, b, c, e; .reg .b64 x, y; " text ";}" :: __VA_ARGS__ : "memory");
#define LOAD(op, D, A) ONE(op " %0, [%1+16]", D, A)
#define STORE(op, D, A) DO(op " [%0+-16], %1", #A(IN(A, 1)), #D(IN(D, 2)))
#define ATOM(op, D, A) RUN("atom" op " %0, [%1+8], %2", D, #A(IN(A, 1)), #D(IN(D, 2)))
#define BOTH(op, D, A) ATOM(op, D, A) STORE("red" op, D, A)
#define CAS(op, D, A) RUN("atom" op " %0, [%1+8], %2, %3", D, #A(IN(A, 1)), #D(IN(D, 2)), #D(IN(D, 3)))
#define SIZES(space, A) \
  LOAD("ld" space ".u8", r, A) LOAD("ld" space ".s8", r, A) LOAD("ld" space ".u16", r, A) LOAD("ld" space ".s16", r, A) \
  LOAD("ld" space ".b32", r, A) LOAD("ld" space ".b64", l, A) STORE("st" space ".u8", r, A) STORE("st" space ".b16", h, A) STORE("st" space ".b64", l, A) \
  DO("ld" space ".v4.b32 {a,b,c,e}, [%0]; st" space ".v4.b32 [%0+64], {b,a,c,e}", #A(IN(A, 1)))
#define ATOMICS(space, A) \
  BOTH(space ".add.u32", r, A) BOTH(space ".min.s32", r, A) BOTH(space ".max.u32", r, A) BOTH(space ".inc.u32", r, A) BOTH(space ".dec.u32", r, A) \
  BOTH(space ".and.b32", r, A) BOTH(space ".or.b64", l, A) BOTH(space ".xor.b32", r, A) BOTH(space ".add.u64", l, A) BOTH(space ".max.s64", l, A) \
  BOTH(space ".add.f32", f, A) LATER_ATOMICS(space, A) \
  ATOM(space ".exch.b32", r, A) ATOM(space ".exch.b64", l, A) CAS(space ".cas.b32", r, A) CAS(space ".cas.b64", l, A)
