// One time step of gravity between all pairs of bodies. A body is its position,
// with its mass in w. A block stages THREADS bodies at a time in shared memory,
// from where each is broadcast to all its threads.
constexpr int THREADS = 256;

extern "C" __global__ void nbody(const float4 *bodies, float4 *moved, float4 *velocities, int n,
                                 float dt, float softening) {
  __shared__ float4 tile[THREADS];
  int i = blockIdx.x * THREADS + threadIdx.x;
  float4 me = i < n ? bodies[i] : float4{};

  float ax = 0, ay = 0, az = 0;
  for (int first = 0; first < n; first += THREADS) {
    int j = first + threadIdx.x;
    tile[threadIdx.x] = j < n ? bodies[j] : float4{}; // no mass, so no pull
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < THREADS; k++) {
      float4 other = tile[k];
      float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
      float inverse = rsqrtf(softening + dx * dx + dy * dy + dz * dz);
      float pull = other.w * inverse * inverse * inverse;
      ax += pull * dx, ay += pull * dy, az += pull * dz;
    }
    __syncthreads();
  }
  if (i >= n) return;

  float4 v = velocities[i];
  v.x += ax * dt, v.y += ay * dt, v.z += az * dt;
  velocities[i] = v;
  moved[i] = {me.x + v.x * dt, me.y + v.y * dt, me.z + v.z * dt, me.w};
}
