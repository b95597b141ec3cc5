// One level of a breadth-first search, with one thread for each vertex. Those
// at the present depth claim their unvisited neighbours. Threads may race for
// a neighbour, but they all write the same value.
constexpr int UNVISITED = -1;

extern "C" __global__ void bfs(const int *starts, const int *neighbours, int *depths, int *deepest,
                               int depth, int vertices) {
  int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v >= vertices || depths[v] != depth) return;

  bool found = false;
  for (int k = starts[v], end = starts[v + 1]; k < end; k++) {
    int w = neighbours[k];
    if (depths[w] == UNVISITED) {
      depths[w] = depth + 1;
      found = true;
    }
  }
  if (found) *deepest = depth + 1;
}
