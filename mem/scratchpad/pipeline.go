package scratchpad

import (
	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/sim"
)

// Pipeline times the instructions of one scratchpad. They run in order and
// nothing else can delay them, so each one's end is known when it is issued.
type Pipeline struct {
	latency  sim.Cycle
	byteTime sim.Fine
	depth    int
	banks    sim.Pipe
	buses    []sim.Pipe
	// queued has the cycle in which each of the latest instructions leaves the queue.
	queued sim.Queue[sim.Cycle]
}

// NewPipeline returns a pipeline with a number of buses to the registers.
func NewPipeline(c *configs.Shared, clock configs.Hertz, buses int) Pipeline {
	return Pipeline{
		latency: sim.Round(c.Latency.Cycles(clock)), byteTime: mem.ByteTime(c.BusRate, clock),
		depth: c.Queue, buses: make([]sim.Pipe, buses),
	}
}

// Free returns the first cycle in which the queue has room.
func (p *Pipeline) Free() sim.Cycle {
	if p.queued.Len() < p.depth {
		return 0
	}
	return *p.queued.Front()
}

// Issue queues an instruction that takes bankCycles and moves bytes over a bus,
// and returns when it is complete.
func (p *Pipeline) Issue(now sim.Cycle, bus int, bankCycles sim.Cycle, bytes uint16) sim.Cycle {
	start := p.banks.Book(now, bankCycles.Fine())
	p.buses[bus].Book(start, sim.Fine(bytes)*p.byteTime)
	end := max(start+bankCycles, p.buses[bus].Free())
	if p.queued.Len() == p.depth {
		p.queued.Pop()
	}
	*p.queued.Push() = end
	return end + p.latency
}
