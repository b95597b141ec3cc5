package amdcu

import (
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/coalesce"
	"github.com/lockstep/lockstep/mem/hierarchy"
	"github.com/lockstep/lockstep/sim"
)

// maxSIMDs is the most that a config can give a compute unit.
const maxSIMDs = 16

// accessUnit is a compute unit's way to one cache. It takes instructions in
// order, translates their addresses, sends a packet for each line, and hands the
// replies to their waves.
type accessUnit struct {
	cu      *CU
	alarm   sim.Alarm
	path    hierarchy.Path
	from    uint16
	replies mem.Port
	onReply func(w *wave, now sim.Cycle, number uint8)

	// queue has the instructions, and segments their lines. Each SIMD may have
	// depth of them, so that none can keep the others out.
	queue    sim.Queue[access]
	segments sim.Queue[isa.Segment]
	depth    int
	queued   [maxSIMDs]uint16
	// free is when the unit is done with the lines that it has sent.
	free sim.Fine
	// blocked has a bit for each SIMD that found the queue full.
	blocked uint16
}

// access is one instruction in the queue.
type access struct {
	// packet has all that its packets share.
	packet mem.Packet
	// It occupies the unit for cycles, and not before earliest.
	earliest, cycles sim.Cycle
	// unsent counts the lines still to go, each taking step.
	unsent int
	simd   uint8
	step   sim.Fine
}

func (u *accessUnit) init(cu *CU, p *sim.Partition, path hierarchy.Path, depth int, onReply func(*wave, sim.Cycle, uint8)) {
	*u = accessUnit{cu: cu, path: path, depth: depth, onReply: onReply}
	u.alarm = p.Add(u)
	u.replies.Init(u.alarm, mem.Reserved, 1)
	u.from = path.Connect(&u.replies)
}

// hasRoom reports whether the queue can take an instruction from s. If not, s is woken when it can.
func (u *accessUnit) hasRoom(s *simd) bool {
	if int(u.queued[s.number]) < u.depth {
		return true
	}
	u.blocked |= 1 << s.number
	return false
}

// push queues an instruction with at least one segment.
func (u *accessUnit) push(now sim.Cycle, a access, segments []isa.Segment) {
	a.packet.From, a.unsent, a.step = u.from, len(segments), sim.OneCycle
	if int(a.cycles) != len(segments) {
		a.step = a.cycles.Fine() / sim.Fine(len(segments))
	}
	*u.queue.Push() = a
	u.queued[a.simd]++
	for _, segment := range segments {
		*u.segments.Push() = segment
	}
	if u.queue.Len() == 1 {
		u.send(now)
	}
}

// Tick delivers replies, and goes on with the queue.
func (u *accessUnit) Tick(now sim.Cycle) {
	for p := u.replies.Peek(now); p != nil; p = u.replies.Peek(now) {
		u.onReply(u.cu.waves[p.Tag>>8], now, uint8(p.Tag))
		u.replies.Pop(now)
	}
	if u.queue.Len() > 0 {
		u.send(now)
	}
}

// send starts the oldest instruction if the unit is free. Its packets are dated
// ahead, one for each step, so the unit need not wake for each.
func (u *accessUnit) send(now sim.Cycle) {
	for u.queue.Len() > 0 {
		a, port := u.queue.Front(), &u.path.Cache.Requests
		if start := max(u.free.Floor(), a.earliest); start > now {
			u.alarm.At(start)
			return
		}
		u.free = max(u.free, now.Fine())
		for ; a.unsent > 0; a.unsent-- {
			if !port.Ready(u.alarm) {
				return
			}
			coalesce.Segment(*u.segments.Front()).Unpack(&a.packet)
			u.segments.Pop()
			u.free += a.step
			at := u.free.Ceil() - 1
			if a.packet.Kind < mem.Invalidate {
				at = u.path.TLB.Translate(at, a.packet.Owner, a.packet.Block)
			}
			port.Send(at, &a.packet, 0)
		}
		u.free = u.free.Ceil().Fine()
		u.queued[a.simd]--
		if u.blocked>>a.simd&1 != 0 {
			u.blocked &^= 1 << a.simd
			u.cu.simds[a.simd].wake(now + 1)
		}
		u.queue.Pop()
	}
}
