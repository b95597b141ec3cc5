package akitaport_test

import (
	"slices"
	"testing"

	"github.com/sarchlab/akita/v3/mem/dram"
	"github.com/sarchlab/akita/v3/mem/idealmemcontroller"
	akita "github.com/sarchlab/akita/v3/sim"

	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/akitaport"
	"github.com/lockstep/lockstep/mem/internal/memtest"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
)

// run sends requests to a component from a 1 GHz client, and returns when they were answered.
func run(build func(akita.Engine, int) akita.Port, requests ...mem.Packet) []sim.Cycle {
	e := sim.NewEngine()
	p := e.NewPartition()
	client := memtest.NewClient(p)
	client.Target = akitaport.Component{Build: build, Capacity: 1 << 30}.Backend(mem.Site{Partition: p, Clock: 1e9, Reply: client.Replies})
	client.At(0, requests...)
	memtest.Run(e)
	return client.Answered
}

func TestLatencyIsTheComponents(t *testing.T) {
	latency := func(cycles int) sim.Cycle {
		return run(func(engine akita.Engine, _ int) akita.Port {
			return idealmemcontroller.MakeBuilder().WithEngine(engine).WithFreq(500 * akita.MHz).
				WithLatency(cycles).WithNewStorage(1 << 30).Build("Ideal").GetPortByName("Top")
		}, memtest.Access(mem.Read, 1<<40, 64))[0]
	}
	if got := latency(150) - latency(50); got != 200 {
		t.Errorf("100 more cycles at 500 MHz took %d more at 1 GHz, want 200", got)
	}
}

func TestAkitasDRAMController(t *testing.T) {
	ddr3 := func(freq akita.Freq) func(akita.Engine, int) akita.Port {
		return func(engine akita.Engine, _ int) akita.Port {
			return dram.MakeBuilder().WithEngine(engine).WithFreq(freq).Build("DRAM").GetPortByName("Top")
		}
	}
	// More requests than the adapter holds, so that it pushes back.
	const n = 400
	var requests []mem.Packet
	for i := range space.Addr(n) {
		requests = append(requests, memtest.Access(mem.Kind(i%2), 1<<40+i*4160, 64))
	}
	fast, slow := run(ddr3(1600*akita.MHz), requests...), run(ddr3(800*akita.MHz), requests...)
	if slices.Contains(fast, -1) || slices.Contains(slow, -1) {
		t.Fatal("a request was never answered")
	}
	// A burst of 64 bytes holds the bus for four of the controller's cycles.
	if last, least := slices.Max(fast), sim.Cycle(n*4/1.6); last < least {
		t.Errorf("done in %d cycles, but the bus needs %d", last, least)
	}
	if ratio := float64(slices.Max(slow)) / float64(slices.Max(fast)); ratio < 1.9 || ratio > 2.1 {
		t.Errorf("half the DRAM clock took %.2f times as long, want 2", ratio)
	}
}
