// Six small workloads that any CUDA simulator can run: kernels NAME SIZE. Each
// launches one kernel, checks every output, and then prints "passed".
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

using std::vector;

constexpr int THREADS = 256, TILE = 16;

__global__ void vecadd(const float *a, const float *b, float *c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void sgemm(const float *a, const float *b, float *c, int n) {
  __shared__ float tileA[TILE][TILE], tileB[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
  float sum = 0;
  for (int first = 0; first < n; first += TILE) {
    tileA[y][x] = a[row * n + first + x];
    tileB[y][x] = b[(first + y) * n + col];
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += tileA[y][k] * tileB[k][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

__host__ __device__ float smoothed(const float *in, int x, int y, int n) {
  int i = y * n + x;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return in[i];
  return 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

__global__ void stencil(const float *in, float *out, int n) {
  int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
  out[y * n + x] = smoothed(in, x, y, n);
}

__global__ void reduce(const float *in, float *sums) {
  __shared__ float part[THREADS];
  int t = threadIdx.x;
  part[t] = in[blockIdx.x * THREADS + t];
  for (int half = THREADS / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) part[t] += part[t + half];
  }
  if (t == 0) sums[blockIdx.x] = part[0];
}

__global__ void histogram(const float *in, float *counts, int n) {
  __shared__ unsigned bins[THREADS];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS) atomicAdd(&bins[int(in[i])], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], float(bins[threadIdx.x]));
}

// A body is a position and a mass.
__host__ __device__ float potential(const float *bodies, int i, int n) {
  float sum = 0;
  for (int j = 0; j < n; j++) {
    float x = bodies[4 * j] - bodies[4 * i], y = bodies[4 * j + 1] - bodies[4 * i + 1], z = bodies[4 * j + 2] - bodies[4 * i + 2];
    sum += bodies[4 * j + 3] * rsqrtf(x * x + y * y + z * z + 1);
  }
  return sum;
}

__global__ void nbody(const float *bodies, float *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = potential(bodies, i, n);
}

// Array is the same numbers on the host and on the device: whole ones below limit.
struct Array {
  vector<float> host;
  float *device;

  Array(int n, int limit) : host(n) {
    for (float &x : host) x = rand() % limit;
    cudaMalloc(&device, n * sizeof(float));
    cudaMemcpy(device, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  }

  template <class F> int check(F want) {
    cudaMemcpy(host.data(), device, host.size() * sizeof(float), cudaMemcpyDeviceToHost);
    for (size_t i = 0; i < host.size(); i++)
      if (float x = want(i); !(fabsf(host[i] - x) <= 1e-4f * x)) return printf("element %zu is %g, not %g\n", i, host[i], x), 1;
    return puts("passed"), 0;
  }
};

int main(int argc, char **argv) {
  int n = argc == 3 ? atoi(argv[2]) : 0;
  auto is = [&](const char *name, int multiple) { return n > 0 && n % multiple == 0 && !strcmp(argv[1], name); };
  dim3 tiles(n / TILE, n / TILE), tile(TILE, TILE);
  if (is("vecadd", THREADS)) {
    Array a(n, 256), b(n, 256), c(n, 1);
    vecadd<<<n / THREADS, THREADS>>>(a.device, b.device, c.device, n);
    return c.check([&](int i) { return a.host[i] + b.host[i]; });
  }
  if (is("sgemm", TILE)) {
    Array a(n * n, 8), b(n * n, 8), c(n * n, 1);
    sgemm<<<tiles, tile>>>(a.device, b.device, c.device, n);
    return c.check([&](int i) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a.host[i / n * n + k] * b.host[k * n + i % n];
      return sum;
    });
  }
  if (is("stencil", TILE)) {
    Array in(n * n, 256), out(n * n, 1);
    stencil<<<tiles, tile>>>(in.device, out.device, n);
    return out.check([&](int i) { return smoothed(in.host.data(), i % n, i / n, n); });
  }
  if (is("reduce", THREADS)) {
    Array in(n, 256), sums(n / THREADS, 1);
    reduce<<<n / THREADS, THREADS>>>(in.device, sums.device);
    return sums.check([&](int block) {
      float sum = 0;
      for (int t = 0; t < THREADS; t++) sum += in.host[block * THREADS + t];
      return sum;
    });
  }
  if (is("histogram", 4 * THREADS)) {
    Array in(n, THREADS), counts(THREADS, 1);
    histogram<<<n / (4 * THREADS), THREADS>>>(in.device, counts.device, n);
    vector<float> want(THREADS);
    for (float x : in.host) want[int(x)]++;
    return counts.check([&](int bin) { return want[bin]; });
  }
  if (is("nbody", 64)) {
    Array bodies(4 * n, 16), out(n, 1);
    nbody<<<n / 64, 64>>>(bodies.device, out.device, n);
    return out.check([&](int i) { return potential(bodies.host.data(), i, n); });
  }
  return fputs("usage: kernels vecadd|sgemm|stencil|reduce|histogram|nbody SIZE, a multiple of its block\n", stderr), 2;
}
