// One thread follows 4-byte indices, and times the whole loop, as mt4g did on
// the K20c. Each kernel writes its cycles, and the index at which it stopped.

__constant__ unsigned constants[8192];

template <class Load> __device__ void follow(unsigned *out, int warm, int timed, Load load) {
  unsigned at = 0;
  for (int i = 0; i < warm; i++) at = load(at);
  out[1] = at;
  unsigned start = clock();
  for (int i = 0; i < timed; i++) at = load(at);
  out[1] = at;
  out[0] = clock() - start;
}

#define GLOBAL(name, instruction)                                                           \
  extern "C" __global__ void name(const unsigned *next, unsigned *out, int warm, int timed) { \
    follow(out, warm, timed, [=](unsigned at) {                                             \
      asm volatile(instruction " %0, [%1];" : "=r"(at) : "l"(next + at) : "memory");        \
      return at;                                                                            \
    });                                                                                     \
  }
GLOBAL(cached, "ld.global.ca.u32")
GLOBAL(past_l1, "ld.global.cg.u32")
GLOBAL(read_only, "ld.global.nc.u32")

extern "C" __global__ void shared(const unsigned *next, unsigned *out, int warm, int timed) {
  __shared__ unsigned copy[400];
  for (int i = 0; i < 400; i++) copy[i] = next[i];
  follow(out, warm, timed, [&](unsigned at) { return copy[at]; });
}

extern "C" __global__ void constant(const unsigned *, unsigned *out, int warm, int timed) {
  follow(out, warm, timed, [](unsigned at) { return constants[at]; });
}
