// One thread follows a ring of links, each in a cache line of its own. No load can
// start before the last has come back, so the time is the sum of their latencies.
constexpr int STEPS = 4096;

struct Link {
  unsigned next;
  unsigned unused[31];
};

__device__ void follow(const Link *ring, unsigned *total) {
  unsigned at = threadIdx.x, sum = 0;
#pragma unroll 16
  for (int step = 0; step < STEPS; step++) {
    at = ring[at].next;
    sum += at;
  }
  *total = sum;
}

// The two are alike, and run one after the other on the same ring.
extern "C" __global__ void first(const Link *ring, unsigned *total) { follow(ring, total); }
extern "C" __global__ void second(const Link *ring, unsigned *total) { follow(ring, total); }
