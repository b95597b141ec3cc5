// Macros that put one PTX instruction in a kernel with each kind of source: a
// register, a kernel parameter (constant bank or uniform register), an immediate.
#ifndef __CUDACC_RTC__
#include <cstdint>
#endif

typedef unsigned short h;
typedef unsigned r;
typedef unsigned long l;
typedef float f;
typedef double d;

struct Values { h vh; r vr; l vl; f vf; d vd; };
#define KERNEL(name) extern "C" __global__ void name(Values *io, Values k)
#define IN(T, i) ((volatile Values *)io)[i].v##T
#define PARAM(T) k.v##T

#define RUN(text, D, ...) { D x; asm volatile("{.reg .pred p, q; .reg .b8 b; " text ";}" : "=" #D(x) : __VA_ARGS__); IN(D, 0) = x; }
#define ONE(text, D, S) RUN(text, D, #S(IN(S, 1)))
#define TWO(text, D, S) RUN(text, D, #S(IN(S, 1)), #S(IN(S, 2)))
#define THREE(text, D, S, C) RUN(text, D, #S(IN(S, 1)), #S(IN(S, 2)), #C(IN(C, 3)))

#define OP1(op, D, S) ONE(op " %0, %1", D, S)
#define OP2(op, D, S) TWO(op " %0, %1, %2", D, S)
#define OP3(op, D, S) THREE(op " %0, %1, %2, %3", D, S, D)

#define ALL1(op, D, S) OP1(op, D, S) RUN(op " %0, %1", D, #S(PARAM(S)))
#define ALL2(op, D, S) OP2(op, D, S) \
  RUN(op " %0, %1, %2", D, #S(IN(S, 1)), #S(PARAM(S))) RUN(op " %0, %1, %2", D, #S(IN(S, 1)), #S((S)-21))
#define ALL3(op, D, S) OP3(op, D, S) \
  RUN(op " %0, %1, %2, %3", D, #S(IN(S, 1)), #S(PARAM(S)), #D(IN(D, 2))) \
  RUN(op " %0, %1, %2, %3", D, #S(IN(S, 1)), #S(IN(S, 2)), #D(PARAM(D))) \
  RUN(op " %0, %1, %2, %3", D, #S(IN(S, 1)), #S((S)-21), #D(IN(D, 2))) \
  RUN(op " %0, %1, %2, %3", D, #S(IN(S, 1)), #S(IN(S, 2)), #D((D)-21))

#define ROUNDED(M, op, rest, ...) M(op ".rn" rest, __VA_ARGS__) M(op ".rz" rest, __VA_ARGS__) M(op ".rm" rest, __VA_ARGS__) M(op ".rp" rest, __VA_ARGS__)
#define TO_WHOLE(rest, D, S) ALL1("cvt.rni" rest, D, S) OP1("cvt.rzi" rest, D, S) OP1("cvt.rmi" rest, D, S) OP1("cvt.rpi" rest, D, S)
#define SETP(test, S) TWO("setp." test " p, %1, %2; selp.b32 %0, 5, 9, p", r, S)
