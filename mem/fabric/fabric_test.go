package fabric_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/testconfig"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/fabric"
	"github.com/lockstep/lockstep/mem/internal/memtest"
	"github.com/lockstep/lockstep/sim"
)

// read has a compute die read a line from each of channels, of which each I/O die has one.
func read(t *testing.T, settings string, die int, channels ...uint16) (answered []sim.Cycle, hopBytes uint64) {
	t.Helper()
	c := testconfig.MI300X(t, "fabric.die_latency=20 fabric.hop_latency=30 fabric.die_rate=1KiB/cycle fabric.hop_rate=1KiB/cycle", settings)
	e := sim.NewEngine()
	var counters sim.Counters
	mesh := fabric.NewMesh(e, &c.Fabric, c.Clock, &counters, 1, 4)
	mesh.AttachMemory(mem.AddressMap{}, func(site mem.Site) *mem.Port {
		return memtest.NewMemory(site.Partition, 64, 5, site.Reply).Requests
	})
	p := e.NewPartition()
	client := memtest.NewClient(p)
	client.Target = mesh.AttachDie(die, p, 0, []*mem.Port{client.Replies}).Ports[0]
	for _, channel := range channels {
		request := memtest.Access(mem.Read, 0, 128)
		request.To = channel
		client.At(0, request)
	}
	memtest.Run(e)
	return client.Answered, counters.Take(0)["fabric.hop_bytes"]
}

// local is 20 up, 5 in the memory, 1 to the router, 20 down and 1 to the client.
const local = 47

func TestDistanceCostsTime(t *testing.T) {
	for die, want := range map[int][]sim.Cycle{
		1: {local, local + 60, local + 60, local + 120},
		4: {local + 60, local + 120, local, local + 60},
	} {
		got, hopBytes := read(t, "", die, 0, 1, 2, 3)
		if diff := cmp.Diff(want, got); diff != "" || hopBytes != 4*(8+128) {
			t.Errorf("from die %d, %d bytes hopped (-want +got):\n%s", die, hopBytes, diff)
		}
	}
}

func TestLinksLimitBandwidth(t *testing.T) {
	for settings, interval := range map[string]sim.Cycle{"fabric.hop_rate=32B/cycle": 4, "fabric.die_rate=16B/cycle": 8} {
		answered, _ := read(t, settings, 0, slices.Repeat([]uint16{3}, 50)...)
		if got := answered[49] - answered[0]; got != 49*interval {
			t.Errorf("%s: 50 lines took %d cycles, want %d", settings, got, 49*interval)
		}
	}
}

func TestOneEntryQueuesLoseNothing(t *testing.T) {
	answered, _ := read(t, "fabric.queue=1", 0, slices.Repeat([]uint16{0, 1, 2, 3}, 10)...)
	if slices.Contains(answered, -1) || slices.Max(answered) < 39*40 {
		t.Errorf("answered in %v; want all, at most one for each round trip of a credit", answered)
	}
}
