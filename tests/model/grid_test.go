package model

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/testconfig"
	"github.com/lockstep/lockstep/internal/toolchain"
)

// Each block reads what its neighbour wrote in the round before.
const relay = `
extern "C" __global__ void relay(unsigned *cells, unsigned rounds, unsigned others) {
  for (unsigned round = 0; round < rounds; round++) {
    unsigned *from = cells + round % 2 * gridDim.x, *to = cells + (round + 1) % 2 * gridDim.x;
    for (unsigned i = 0; i < (blockIdx.x + round) % 5; i++) __builtin_amdgcn_s_sleep(8);
    if (threadIdx.x == blockDim.x - 1) to[blockIdx.x] = from[(blockIdx.x + 1) % gridDim.x] + blockIdx.x;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) __builtin_amdgcn_ds_gws_barrier(others, 0);
    __syncthreads();
    __threadfence();
  }
}`

func TestGridBarrier(t *testing.T) {
	const blocks, rounds = 50, 6
	want := make([]uint32, blocks)
	for i := range blocks * rounds {
		want[i/rounds] += uint32(i/rounds+i%rounds) % blocks
	}
	for _, preset := range []string{"mi210", "vega64"} {
		config := testconfig.Preset(t, preset)
		binary := toolchain.CompileHIPFor(t, toolchain.Target(config.Target), relay)
		for _, mode := range []gpu.Mode{gpu.Functional, gpu.Timing} {
			device := must(gpu.New(config, gpu.Options{Mode: mode}))(t)
			kernel := must(must(device.Load(binary))(t).Kernel("relay"))(t)
			cells := must(gpu.Alloc[uint32](device, "cells", 2*blocks))(t)
			must(0, kernel.Launch(t.Context(), shape(blocks, 128), cells, rounds, blocks-1))(t)
			if got := must(cells.Download())(t)[:blocks]; !slices.Equal(got, want) {
				t.Errorf("%s, %s: got %v, want %v", preset, mode, got, want)
			}
			// One block too few never opens it.
			err := kernel.Launch(t.Context(), shape(blocks, 128), cells, rounds, blocks)
			if err == nil || !strings.Contains(err.Error(), "ds_gws_barrier") {
				t.Errorf("%s, %s: a barrier that cannot open gave %v", preset, mode, err)
			}
		}
	}
}
