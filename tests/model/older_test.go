package model

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/testconfig"
	"github.com/lockstep/lockstep/internal/toolchain"
)

func TestMI210Latency(t *testing.T) {
	const nodes = 2048
	b := newBench(t, "mi210")
	within(t, "L1", slope(b.chaser(8<<10, 64), 128, nodes), 125, 0.03)
	within(t, "L2", slope(b.chaser(nodes*128, nodes), nodes, nodes), 253, 0.03)
	// The L2 outlasts a launch, so only the first lap of a new chain comes from HBM.
	within(t, "HBM", b.chaser(32<<20, 8*nodes)(8*nodes)/(8*nodes), 588, 0.03)
	within(t, "HBM beyond the TLB", b.chaser(600<<20, 8*nodes)(8*nodes)/(8*nodes), 688, 0.03)
}

func TestMI210Dispatch(t *testing.T) {
	b := newBench(t, "mi210")
	x := must(gpu.Alloc[float64](b.device, "x", 1<<20))(t)
	scale := func(n, threads int) float64 {
		return b.launch("stream_scale", shape(n/threads, threads), x.Slice(n, 2*n), x, n).TimeNS
	}
	scale(4096, 256)
	within(t, "a small kernel, ns", scale(4096, 256), 2114, 0.03)
	within(t, "a block of one wave, ns", slope(func(blocks int) float64 { return scale(64*blocks, 64) }, 1024, 2048), 1.216, 0.05)
}

func TestMI210CacheBandwidth(t *testing.T) {
	t.Parallel()
	b := newBench(t, "mi210")
	data := must(gpu.Alloc[float32](b.device, "data", 1<<20))(t)
	for bytes, want := range map[int]float64{16 << 10: 10519, 256 << 10: 4929} {
		run := func(loads int) float64 {
			return b.launch("reread", shape(104, 512), data, data, bytes/16, loads).TimeNS
		}
		within(t, fmt.Sprintf("rereading %d KiB, GB/s", bytes>>10), 104*512*16/slope(run, 16, 32), want, 0.1)
	}
}

func TestMemoryBandwidthBeforeCDNA3(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		preset, kernel  string
		threads, arrays int
		want            float64
	}{
		{"mi210", "stream_read", 64, 1, 185}, {"mi210", "stream_read", 256, 1, 662}, {"mi210", "stream_read", 1024, 1, 1370},
		{"mi210", "stream_init", 64, 1, 253}, {"mi210", "stream_init", 256, 1, 907}, {"mi210", "stream_init", 1024, 1, 1511},
		{"mi210", "stream_scale", 64, 2, 257}, {"mi210", "stream_scale", 256, 2, 844}, {"mi210", "stream_scale", 1024, 2, 1362},
		{"radeon7", "stream_read", 1024, 1, 840}, {"radeon7", "stream_scale", 1024, 2, 833},
	} {
		// A small L2 reaches the steady state of a run through gigabytes sooner.
		b := newBench(t, c.preset, "l2.size=1MiB")
		run := func(n int) float64 {
			geometry := shape(n/c.threads, c.threads)
			geometry.Shared = 32 << 10 // Two blocks to a compute unit.
			x, y := must(gpu.Alloc[float64](b.device, "x", n))(t), must(gpu.Alloc[float64](b.device, "y", n))(t)
			return b.launch(c.kernel, geometry, x, y, n).TimeNS
		}
		n := 1024 * c.threads
		run(n)
		within(t, fmt.Sprintf("%s %s, blocks of %d, GB/s", c.preset, c.kernel, c.threads), float64(8*c.arrays*n)/(run(2*n)-run(n)), c.want, 0.14)
	}
}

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
