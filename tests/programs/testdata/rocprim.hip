#include <cstring>

#include <hip/hip_runtime.h>
#include <rocprim/rocprim.hpp>

#define API(name) hip##name
#include "algorithms.h"

static void sortPairs(float *keys, float *sortedKeys, int *values, int *sortedValues, size_t n) {
  RUN(rocprim::radix_sort_pairs, keys, sortedKeys, values, sortedValues, n);
}

static void mergeSort(int *in, int *out, size_t n) {
  RUN(rocprim::merge_sort, in, out, n);
}

static void exclusiveSum(long *in, long *out, long first, size_t n) {
  RUN(rocprim::exclusive_scan, in, out, first, n, rocprim::plus<long>());
}

static void inclusiveMaximum(int *in, int *out, size_t n) {
  RUN(rocprim::inclusive_scan, in, out, n, rocprim::maximum<int>());
}

static void sum(double *in, double *out, double first, size_t n) {
  RUN(rocprim::reduce, in, out, first, n, rocprim::plus<double>());
}
