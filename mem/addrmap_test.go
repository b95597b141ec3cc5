package mem_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/space"
)

func TestMI300MapFollowsThePublishedSelectors(t *testing.T) {
	// From the lowest bit of the channel number: four for the channel, the stack, two for the die.
	selectors := [][]int{
		{8, 12, 15, 22, 29, 36, 43}, {9, 13, 16, 23, 30, 37, 44}, {10, 14, 17, 24, 31, 38, 45}, {11, 18, 25, 32, 39, 46},
		{14, 19, 26, 33, 40, 47}, {12, 20, 27, 34, 41}, {13, 21, 28, 35, 42},
	}
	m := mem.NewAddressMap(mem.AddressMaps["mi300"], 128, 256)
	random := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		addr := random.Uint64N(1 << 48)
		var want uint16
		for bit, terms := range selectors {
			for _, term := range terms {
				want ^= uint16(addr>>term&1) << bit
			}
		}
		if got := m.Channel(space.Addr(addr)); got != want {
			t.Fatalf("%#x is in channel %d, want %d", addr, got, want)
		}
	}
}

func TestMapsShareARangeEvenly(t *testing.T) {
	for name, shuffle := range mem.AddressMaps {
		for _, channels := range []int{1, 5, 16, 96, 128} {
			m := mem.NewAddressMap(shuffle, channels, 256)
			pieces := make([]int, channels)
			for i := range space.Addr(channels * 128) {
				pieces[m.Channel(1<<36+i*256)]++
			}
			if slices.Min(pieces) != 128 || slices.Max(pieces) != 128 {
				t.Errorf("%s over %d channels: %v", name, channels, pieces)
			}
		}
	}
}

func TestXORSpreadsAStrideThatLinearDoesNot(t *testing.T) {
	for name, want := range map[string]int{"linear": 1, "xor": 16} {
		m := mem.NewAddressMap(mem.AddressMaps[name], 16, 128)
		used := map[uint16]bool{}
		for i := range space.Addr(16) {
			used[m.Channel(i<<16)] = true
		}
		if len(used) != want {
			t.Errorf("%s uses %d channels, want %d", name, len(used), want)
		}
	}
}
