package fabric

import (
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/sim"
)

// Bridge joins two compute dies directly, by a hop that never pushes back, and
// returns its near end. A packet leaves it by the exit that its From numbers.
func (m *Mesh) Bridge(from, to *sim.Partition, exits []*mem.Port) *mem.Port {
	arrivals := newRouter(to, true, len(exits))
	for i, port := range exits {
		arrivals.exits[i] = &exit{port: port}
	}
	sending, receiving := sim.NewLink[mem.Packet](m.engine, from, arrivals.alarm, mem.Reserved, sim.Round(m.config.HopLatency.Cycles(m.clock)))
	arrivals.inputs = append(arrivals.inputs, receiving)
	return sending
}
