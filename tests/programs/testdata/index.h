__device__ inline int threadIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }
