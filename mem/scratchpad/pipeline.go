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
	// buses has one for each pair of clients.
	buses []sim.Pipe
	// queued has, for each client, the cycle in which each of its latest
	// instructions leaves its queue.
	queued []sim.Queue[sim.Cycle]
}

// NewPipeline returns a pipeline for a number of clients, the SIMDs.
func NewPipeline(c *configs.Shared, clock configs.Hertz, clients int) Pipeline {
	return Pipeline{
		latency: sim.Round(c.Latency.Cycles(clock)), byteTime: mem.ByteTime(c.BusRate, clock), depth: c.Queue,
		buses: make([]sim.Pipe, (clients+1)/2), queued: make([]sim.Queue[sim.Cycle], clients),
	}
}

// Free returns the first cycle in which a client's queue has room.
func (p *Pipeline) Free(client int) sim.Cycle {
	if queue := &p.queued[client]; queue.Len() == p.depth {
		return *queue.Front()
	}
	return 0
}

// Issue queues an instruction that takes bankCycles and moves bytes over the
// client's bus, and returns when it is complete.
func (p *Pipeline) Issue(now sim.Cycle, client int, bankCycles sim.Cycle, bytes uint16) sim.Cycle {
	bus, queue := &p.buses[client/2], &p.queued[client]
	start := p.banks.Book(now, bankCycles.Fine())
	bus.Book(start, sim.Fine(bytes)*p.byteTime)
	end := max(start+bankCycles, bus.Free())
	if queue.Len() == p.depth {
		queue.Pop()
	}
	*queue.Push() = end
	return end + p.latency
}
