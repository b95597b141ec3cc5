// Both kernels add up the masses of n particles, each thread taking its share.
constexpr int THREADS = 2048; // 8 blocks of 256

// The masses lie side by side, in an array of their own.
extern "C" __global__ void packed(const float *mass, float *sums, int n) {
  int t = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;
  for (int i = t; i < n; i += THREADS) sum += mass[i];
  sums[t] = sum;
}

struct Particle {
  float mass;
  float others[31]; // position, velocity and so on: 128 bytes in all
};

// Each mass lies among the other fields of its particle.
extern "C" __global__ void strided(const Particle *particles, float *sums, int n) {
  int t = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;
  for (int i = t; i < n; i += THREADS) sum += particles[i].mass;
  sums[t] = sum;
}
