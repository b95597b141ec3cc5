// A second source file, which makes a program of kernels.cu.
extern "C" __global__ void second(int *out) { *out = 2; }

int main() { second<<<1, 1>>>(nullptr); }
