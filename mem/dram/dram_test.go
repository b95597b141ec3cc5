package dram_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/testconfig"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/dram"
	"github.com/lockstep/lockstep/mem/internal/memtest"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
)

// A read of an open row takes a cycle in, 4 on the bus, 20 of column access, 50
// in the controller and a cycle out.
const (
	rowHit      = 76
	rowClosed   = rowHit + 10
	rowConflict = rowClosed + 15
	row         = 1024
)

func run(t *testing.T, settings string, script func(*memtest.Client)) ([]sim.Cycle, dram.Counts) {
	t.Helper()
	c := testconfig.MI300X(t, `dram.rate=32B/cycle dram.banks=1 dram.row=1KiB dram.queue=8 dram.latency=50 dram.column=20
		dram.activate=10 dram.precharge=15 dram.row_active=30 dram.activate_interval=6 dram.write_recovery=12
		dram.turnaround=7 dram.refresh_interval=0 dram.refresh=200`, settings)
	spec, err := dram.NewSpec(&c.DRAM, c.Clock, mem.AddressMap{})
	if err != nil {
		t.Fatal(err)
	}
	e := sim.NewEngine()
	p := e.NewPartition()
	client := memtest.NewClient(p)
	var counts [1]dram.Counts
	client.Target = dram.New(mem.Site{Partition: p, Reply: client.Replies}, spec, counts[:]).Requests
	script(client)
	memtest.Run(e)
	return client.Answered, counts[0]
}

func read(addr space.Addr) mem.Packet  { return memtest.Access(mem.Read, addr, 128) }
func write(addr space.Addr) mem.Packet { return memtest.Access(mem.Write, addr, 128) }

func TestExactCycles(t *testing.T) {
	for name, c := range map[string]struct {
		settings string
		script   func(*memtest.Client)
		want     []sim.Cycle
	}{
		"closed, open and conflicting rows": {"", func(c *memtest.Client) {
			c.At(0, read(0))
			c.At(500, read(128))
			c.At(1000, read(row))
		}, []sim.Cycle{rowClosed, 500 + rowHit, 1000 + rowConflict}},
		"a row hit overtakes, and the row stays open its time": {"", func(c *memtest.Client) {
			c.At(0, read(0), read(row), read(128))
		}, []sim.Cycle{rowClosed, 30 + rowConflict, rowClosed + 4}},
		"banks open together, an interval apart": {"dram.banks=2", func(c *memtest.Client) {
			c.At(0, read(0), read(row))
		}, []sim.Cycle{rowClosed, rowClosed + 6}},
		"a write is answered at once, and waits for its batch": {"dram.write_batch=2", func(c *memtest.Client) {
			c.At(0, write(0))
			c.At(100, read(0))
		}, []sim.Cycle{52, 100 + rowClosed}},
		"a batch holds reads up, and turning costs": {"dram.write_batch=3", func(c *memtest.Client) {
			c.At(0, read(0))
			c.At(500, write(0), write(128), write(256), read(384))
		}, []sim.Cycle{rowClosed, 552, 552, 552, 500 + 3*4 + 7 + rowHit}},
		"a write delays closing": {"dram.row_active=0 dram.write_batch=1", func(c *memtest.Client) {
			c.At(0, write(0))
			c.At(12, read(row))
		}, []sim.Cycle{52, 10 + 4 + 12 + rowConflict}},
		"refresh blocks, and closes rows": {"dram.refresh_interval=1000", func(c *memtest.Client) {
			c.At(0, read(0))
			c.At(5050, read(0))
		}, []sim.Cycle{rowClosed, 5200 - 1 + rowClosed}},
	} {
		got, _ := run(t, c.settings, c.script)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestStreamReachesTheBusRateLessRefresh(t *testing.T) {
	const n = 20_000
	for settings, want := range map[string]float64{"": 1, "dram.refresh_interval=2100": 1 - 210.0/2100} {
		answered, counts := run(t, "dram.banks=16 dram.queue=32 "+settings, func(c *memtest.Client) {
			for i := range space.Addr(n) {
				c.At(0, read(i*128))
			}
		})
		if got := n * 4 / float64(slices.Max(answered)); got > want+0.005 || got < want-0.005 {
			t.Errorf("%q: the bus was busy %.3f of the time, want %.3f", settings, got, want)
		}
		if counts.ReadBytes != n*128 || counts.RowHits+counts.RowMisses != n || counts.RowMisses < n/8 {
			t.Errorf("%q: counts are %+v", settings, counts)
		}
	}
}

func TestRowHitsCannotStarveAConflict(t *testing.T) {
	answered, _ := run(t, "", func(c *memtest.Client) {
		c.At(0, read(0), read(row))
		c.At(0, slices.Repeat([]mem.Packet{read(128)}, 1000)...)
	})
	// Four queues of eight may overtake it.
	if want := sim.Cycle(10 + 33*4 + rowConflict); answered[1] != want {
		t.Errorf("it was answered in cycle %d, want %d", answered[1], want)
	}
}
