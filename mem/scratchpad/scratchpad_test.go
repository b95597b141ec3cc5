package scratchpad_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/testconfig"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/scratchpad"
	"github.com/lockstep/lockstep/sim"
)

func TestBankConflicts(t *testing.T) {
	const all = ^uint64(0)
	// One instruction makes them all, so a remembered pattern must not mislead.
	var banks scratchpad.Banks
	banks.Configure(testconfig.MI300X(t), false)
	for _, c := range []struct {
		name                string
		base, stride, bytes uint32
		mask                uint64
		kind                mem.Kind
		cycles, conflicts   uint16
	}{
		{"consecutive", 0, 4, 4, all, mem.Read, 2, 0},
		{"the same, moved", 4100, 4, 4, all, mem.Read, 2, 0},
		{"the same, unaligned", 2, 4, 4, all, mem.Read, 4, 2},
		{"broadcast", 0, 0, 4, all, mem.Read, 2, 0},
		{"atomics on one word", 0, 0, 4, all, mem.Atomic, 64, 62},
		{"bytes of shared words", 0, 1, 1, all, mem.Read, 2, 0},
		{"stride 2", 0, 8, 4, all, mem.Read, 4, 2},
		{"stride 32", 0, 128, 4, all, mem.Read, 64, 62},
		{"stride 32, a few lanes", 0, 128, 4, 0b111, mem.Read, 3, 2},
		{"stride 33", 0, 132, 4, all, mem.Read, 2, 0},
		{"64-bit", 0, 8, 8, all, mem.Read, 4, 0},
		{"96-bit", 0, 16, 12, all, mem.Read, 8, 0},
		{"128-bit", 0, 16, 16, all, mem.Read, 8, 0},
		{"128-bit, stride 2", 0, 32, 16, all, mem.Read, 16, 8},
	} {
		var offsets scratchpad.Offsets
		for lane := range offsets {
			offsets[lane] = c.base + uint32(lane)*c.stride
		}
		want := scratchpad.Cost{Cycles: c.cycles, Conflicts: c.conflicts}
		if got := banks.Cost(0, &offsets, c.mask, c.bytes, c.kind); got != want {
			t.Errorf("%s: %+v, want %+v", c.name, got, want)
		}
	}
}

func TestPipeline(t *testing.T) {
	c := testconfig.MI300X(t, "shared.latency=40 shared.bus_rate=64B/cycle shared.queue=2")
	p := scratchpad.NewPipeline(&c.Shared, c.Clock, 4)
	for _, step := range []struct {
		why              string
		client           int
		bank, want, free sim.Cycle
	}{
		{"the bus is slower than the banks", 0, 2, 44, 0},
		{"the other bus overlaps", 2, 2, 46, 0},
		{"a neighbour shares the first bus", 1, 2, 48, 0},
		{"conflicts are slower than the bus", 2, 64, 110, 6},
	} {
		if got := p.Issue(0, step.client, step.bank, 256); got != step.want || p.Free(step.client) != step.free {
			t.Errorf("%s: done in cycle %d with room from %d, want %d and %d", step.why, got, p.Free(step.client), step.want, step.free)
		}
	}
}

func TestNVIDIABanks(t *testing.T) {
	strided := func(base, stride uint32) func(uint32) uint32 {
		return func(lane uint32) uint32 { return base + lane*stride }
	}
	// One instruction makes them all here too.
	var banks scratchpad.Banks
	for _, c := range []struct {
		name, preset string
		wide         bool
		offset       func(lane uint32) uint32
		bytes        uint32
		kind         mem.Kind
		cycles       uint16
	}{
		{"consecutive", "a100", false, strided(0, 4), 4, mem.Read, 1},
		{"64-bit", "a100", false, strided(0, 8), 8, mem.Read, 2},
		{"64-bit, in pairs", "a100", false, func(lane uint32) uint32 { return lane / 2 * 8 }, 8, mem.Read, 1},
		{"128-bit", "a100", false, strided(0, 16), 16, mem.Read, 4},
		{"128-bit broadcast", "a100", false, strided(0, 0), 16, mem.Read, 2},
		{"128-bit store to one place", "a100", false, strided(0, 0), 16, mem.Write, 4},
		{"stride 2 lies in one row", "k20x", false, strided(0, 8), 4, mem.Read, 1},
		{"the same, across two", "k20x", false, strided(128, 8), 4, mem.Read, 2},
		{"stride 32", "k20x", false, strided(0, 128), 4, mem.Read, 16},
		{"64-bit across two rows", "k20x", false, strided(128, 8), 8, mem.Read, 2},
		{"the same in wide banks", "k20x", true, strided(128, 8), 8, mem.Read, 1},
	} {
		var offsets scratchpad.Offsets
		for lane := range uint32(32) {
			offsets[lane] = c.offset(lane)
		}
		banks.Configure(testconfig.Preset(t, c.preset), c.wide)
		if got := banks.Cost(0, &offsets, 1<<32-1, c.bytes, c.kind); got.Cycles != c.cycles {
			t.Errorf("%s, %s: %d cycles, want %d", c.preset, c.name, got.Cycles, c.cycles)
		}
	}
}
