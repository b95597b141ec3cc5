// Thrust and CUB each do a sort, a scan and a reduction.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#define API(name) cuda##name
#include "algorithms.h"

// With an order of the user's own, Thrust merges.
struct Less {
  __device__ bool operator()(int a, int b) const { return a < b; }
};

static void sortPairs(float *keys, float *sortedKeys, int *values, int *sortedValues, size_t n) {
  RUN(cub::DeviceRadixSort::SortPairs, keys, sortedKeys, values, sortedValues, int(n));
}

static void mergeSort(int *in, int *out, size_t n) {
  thrust::stable_sort(thrust::device, out, thrust::copy_n(thrust::device, in, n, out), Less());
}

static void exclusiveSum(long *in, long *out, long first, size_t n) {
  RUN(cub::DeviceScan::ExclusiveScan, in, out, thrust::plus<long>(), first, int(n));
}

static void inclusiveMaximum(int *in, int *out, size_t n) {
  thrust::inclusive_scan(thrust::device, in, in + n, out, thrust::maximum<int>());
}

static void sum(double *in, double *out, double first, size_t n) {
  RUN(cub::DeviceReduce::Reduce, in, out, int(n / 2), thrust::plus<double>(), first);
  must(cudaMemcpy(&first, out, sizeof first, cudaMemcpyDefault));
  double total = thrust::reduce(thrust::device, in + n / 2, in + n, first);
  must(cudaMemcpy(out, &total, sizeof total, cudaMemcpyDefault));
}
