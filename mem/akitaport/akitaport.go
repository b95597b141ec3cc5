// Package akitaport puts an Akita v3 memory component behind a Lockstep port.
//
// Anything that answers Akita's mem.ReadReq and mem.WriteReq will do: a DRAM
// controller, an ideal memory, or a cache in front of either. It sets the timing
// only. Lockstep keeps the data, so writes carry zeros and what reads return is
// ignored. Akita's components are far slower to simulate than Lockstep's own.
package akitaport

import (
	"math/bits"

	akitamem "github.com/sarchlab/akita/v3/mem/mem"
	akita "github.com/sarchlab/akita/v3/sim"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/sim"
)

// Component describes the Akita component behind each channel.
type Component struct {
	// Build makes the component of one channel on engine, and returns the port
	// that takes its requests. Channels may run on different host threads, so
	// they must share no state.
	Build func(engine akita.Engine, channel int) akita.Port
	// Capacity is the bytes that one component holds. It sees its channel's
	// addresses, made dense and wrapped at this size.
	Capacity configs.Bytes
}

// depth is how many requests a channel has outstanding at its component.
const depth = 64

// Backend builds one channel. It is a [mem.Backend].
func (c Component) Backend(site mem.Site) *mem.Port {
	a := &adapter{site: site, capacity: uint64(c.Capacity), pending: map[string]mem.Packet{}}
	a.alarm = site.Partition.Add(a)
	a.requests = sim.NewPort[mem.Packet](a.alarm, depth, 1)
	a.engine = newEngine()
	a.top = c.Build(a.engine, site.Channel)
	a.port = akita.NewLimitNumMsgPort(nil, depth, "Lockstep.Port")
	wire := akita.NewDirectConnection("Lockstep.Wire", a.engine, akita.Freq(site.Clock))
	wire.PlugIn(a.port, depth)
	wire.PlugIn(a.top, depth)
	return a.requests
}

// adapter is a Lockstep component on one side and an Akita port on the other.
type adapter struct {
	site     mem.Site
	capacity uint64
	alarm    sim.Alarm
	requests *mem.Port

	engine    *engine
	port, top akita.Port
	// pending has the outstanding requests, by the ID of their Akita message.
	pending map[string]mem.Packet
}

// Tick brings the component up to this cycle, and exchanges messages with it.
func (a *adapter) Tick(now sim.Cycle) {
	clock := float64(a.site.Clock)
	time := akita.VTimeInSec(float64(now) / clock)
	a.engine.runUntil(time)

	for a.port.Peek() != nil && a.site.Reply.Ready(a.alarm) {
		id := a.port.Retrieve(time).(akita.Rsp).GetRspTo()
		p := a.pending[id]
		delete(a.pending, id)
		a.site.Reply.Send(now, &p, 0)
	}
	for p := a.requests.Peek(now); p != nil && len(a.pending) < depth; p = a.requests.Peek(now) {
		request := a.translate(time, p)
		if a.port.Send(request) != nil {
			break
		}
		a.pending[request.Meta().ID] = *p
		a.requests.Pop(now)
	}

	if next, ok := a.engine.next(); ok {
		a.alarm.At(sim.Cycle(float64(next) * clock))
	}
}

// translate makes a request for the run of sectors from a packet's first to its last.
func (a *adapter) translate(time akita.VTimeInSec, p *mem.Packet) akita.Msg {
	sectors := uint8(p.Sectors)
	bytes := uint64(bits.Len8(sectors)-bits.TrailingZeros8(sectors)) * mem.SectorBytes
	addr := a.site.Map.Local(p.Addr()) % max(a.capacity&^(mem.BlockBytes-1), mem.BlockBytes)
	if p.Kind == mem.Write {
		return akitamem.WriteReqBuilder{}.WithSendTime(time).WithSrc(a.port).WithDst(a.top).
			WithAddress(addr).WithData(make([]byte, bytes)).Build()
	}
	return akitamem.ReadReqBuilder{}.WithSendTime(time).WithSrc(a.port).WithDst(a.top).
		WithAddress(addr).WithByteSize(bytes).Build()
}
