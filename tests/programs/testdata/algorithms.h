// Checks a library's sorts, scans and reduction against C++'s, on every element.
// The file that includes this defines API, and the five algorithms.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

static void must(API(Error_t) status) {
  if (status != API(Success)) {
    printf("%s\n", API(GetErrorString)(status));
    exit(1);
  }
}

template <class T> struct Array {
  T *data;
  size_t size;

  explicit Array(size_t n) : size(n) { must(API(Malloc)(&data, n * sizeof(T))); }
  Array(const std::vector<T> &from) : Array(from.size()) { must(API(Memcpy)(data, from.data(), size * sizeof(T), API(MemcpyDefault))); }
  ~Array() { must(API(Free)(data)); }

  bool operator==(const std::vector<T> &want) const {
    std::vector<T> got(size);
    must(API(Memcpy)(got.data(), data, size * sizeof(T), API(MemcpyDefault)));
    return got == want;
  }
};

// An algorithm is called once to size its working storage, and once to run.
#define RUN(algorithm, ...) run([&](void *storage, size_t &bytes) { return algorithm(storage, bytes, __VA_ARGS__); })
template <class F> static void run(F algorithm) {
  size_t bytes = 0;
  must(algorithm(nullptr, bytes));
  Array<char> storage(bytes);
  must(algorithm(storage.data, bytes));
}

static void sortPairs(float *keys, float *sortedKeys, int *values, int *sortedValues, size_t n);
static void mergeSort(int *in, int *out, size_t n);
static void exclusiveSum(long *in, long *out, long first, size_t n);
static void inclusiveMaximum(int *in, int *out, size_t n);
static void sum(double *in, double *out, double first, size_t n);

static void report(const char *what, size_t n, bool right) { printf("%s of %zu: %s\n", what, n, right ? "right" : "WRONG"); }

static void sorts(const std::vector<int> &input) {
  size_t n = input.size();
  // The keys repeat, so the values show whether the sort is stable.
  std::vector<float> keys(n), wantKeys(n);
  std::vector<int> order(n), sorted = input;
  std::transform(input.begin(), input.end(), keys.begin(), [](int x) { return x % 5000 / 8.f; });
  std::iota(order.begin(), order.end(), 0);
  Array<float> keysIn(keys), keysOut(n);
  Array<int> valuesIn(order), in(input), out(n);

  sortPairs(keysIn.data, keysOut.data, valuesIn.data, out.data, n);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });
  std::transform(order.begin(), order.end(), wantKeys.begin(), [&](int i) { return keys[i]; });
  report("radix sort", n, keysOut == wantKeys && out == order);

  mergeSort(in.data, out.data, n);
  std::sort(sorted.begin(), sorted.end());
  report("merge sort", n, out == sorted);
}

static void scans(const std::vector<int> &input) {
  size_t n = input.size();
  std::vector<long> wide(input.begin(), input.end()), sums(n);
  std::vector<int> peaks(n);
  Array<long> wideIn(wide), wideOut(n);
  Array<int> in(input), out(n);

  exclusiveSum(wideIn.data, wideOut.data, 7, n);
  std::exclusive_scan(wide.begin(), wide.end(), sums.begin(), 7l);
  report("exclusive scan", n, wideOut == sums);

  inclusiveMaximum(in.data, out.data, n);
  std::inclusive_scan(input.begin(), input.end(), peaks.begin(), [](int a, int b) { return std::max(a, b); });
  report("inclusive scan", n, out == peaks);
}

static void reduction(const std::vector<int> &input) {
  // Sums of these doubles are exact in any order.
  std::vector<double> reals(input.begin(), input.end());
  Array<double> in(reals), out(1);
  sum(in.data, out.data, 0.5, in.size);
  report("reduction", in.size, out == std::vector{std::accumulate(reals.begin(), reals.end(), 0.5)});
}

int main(int argc, char **argv) {
  std::mt19937 random(1);
  for (int i = 1; i < argc; i++) {
    std::vector<int> input(atoi(argv[i]));
    std::generate(input.begin(), input.end(), random);
    sorts(input);
    scans(input);
    reduction(input);
  }
}
