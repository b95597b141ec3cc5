package tlb_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/testconfig"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/mem/tlb"
	"github.com/lockstep/lockstep/sim"
)

func TestExactCycles(t *testing.T) {
	c := testconfig.MI300X(t, "tlb.page=4KiB tlb.l1_entries=2 tlb.l2_entries=4 tlb.l2_ways=4 tlb.l2_latency=10 tlb.walkers=2 tlb.walk_latency=100")
	var counts [1]tlb.Counts
	shared := tlb.NewShared(&c.TLB, c.Clock, counts[:])
	a, b := shared.NewPrivate(), shared.NewPrivate()
	for _, step := range []struct {
		why       string
		tlb       *tlb.Private
		page      space.Addr
		now, want sim.Cycle
	}{
		{"a walk", a, 0, 0, 110},
		{"the same page waits for it", a, 0, 5, 110},
		{"so does another TLB", b, 0, 5, 110},
		{"a second walker", a, 1, 6, 116},
		{"a third walk waits for the first walker", a, 2, 7, 210},
		{"a hit", a, 1, 1000, 1000},
		{"evicted from the first level", a, 0, 1000, 1010},
		{"the recently used one stayed", a, 1, 2000, 2000},
	} {
		if got := step.tlb.Translate(step.now, 0, step.page*4096+8); got != step.want {
			t.Errorf("%s: ready in cycle %d, want %d", step.why, got, step.want)
		}
	}
	if want := (tlb.Counts{L1Hits: 3, L1Misses: 5, L2Hits: 2, L2Misses: 3}); counts[0] != want {
		t.Errorf("counts are %+v, want %+v", counts, want)
	}
	if a.Empty(); a.Translate(3000, 0, 4096) != 3010 {
		t.Error("an emptied TLB still hit")
	}
}
