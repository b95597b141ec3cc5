package sim

import "slices"

// Port is a finite queue of messages to one component, from any number of
// senders in one partition. A message takes the port's latency to arrive, and
// holds one of its credits until the receiver pops it.
type Port[T any] struct {
	// The receiver's side.
	queue    Queue[timed[T]]
	receiver Alarm

	// The senders' side.
	// promised counts the invitations, each of which holds one of the credits.
	credits, promised, latency int32
	wire                       Pipe
	// link is set if the port is one end of a link.
	link *link[T]
	// waiters has the senders that lack a credit, in order of asking.
	waiters     []Alarm
	invitations []invitation
	capacity    int
}

// invitation keeps a credit for a waiting sender during the cycle in which it is
// woken. Components tick in a fixed order, so without it the first would starve
// the last. It lapses, since the sender may no longer want the credit.
type invitation struct {
	sender Alarm
	at     Cycle
}

type timed[T any] struct {
	at      Cycle
	message T
}

// NewPort returns a port to receiver that holds capacity messages. The latency
// is at least one cycle.
func NewPort[T any](receiver Alarm, capacity int, latency Cycle) *Port[T] {
	p := new(Port[T])
	p.Init(receiver, capacity, latency)
	return p
}

// Init is NewPort for a port that is part of its receiver.
func (p *Port[T]) Init(receiver Alarm, capacity int, latency Cycle) {
	*p = Port[T]{credits: int32(capacity), latency: int32(max(latency, 1)), receiver: receiver, capacity: capacity}
}

// Ready reports whether a message can be sent. If not, sender is woken when a
// credit comes back.
func (p *Port[T]) Ready(sender Alarm) bool {
	return p.credits > p.promised || p.contend(sender)
}

func (p *Port[T]) contend(sender Alarm) bool {
	now := sender.partition.now
	p.withdraw(func(i invitation) bool { return i.at < now || i.sender == sender })
	if p.credits > p.promised {
		return true
	}
	if !slices.Contains(p.waiters, sender) {
		p.waiters = append(p.waiters, sender)
	}
	if p.promised > 0 && int(p.credits) == p.capacity {
		// No pop is to come, so it must look for itself once the invitations lapse.
		sender.At(now + 2)
	}
	return false
}

func (p *Port[T]) withdraw(which func(invitation) bool) {
	p.invitations = slices.DeleteFunc(p.invitations, which)
	p.promised = int32(len(p.invitations))
}

// Send sends a message in cycle at, which may lie ahead, or once those before
// it have left. It occupies the wire for busy. The port must be Ready.
func (p *Port[T]) Send(at Cycle, message *T, busy Fine) {
	p.credits--
	at = p.wire.Book(at, busy) + Cycle(p.latency)
	if p.link != nil {
		p.link.send(at, message)
		return
	}
	if p.queue.Len() == 0 {
		p.receiver.At(at)
	}
	slot := p.queue.Push()
	slot.at, slot.message = at, *message
}

// Occupy keeps the wire busy, with no message, for traffic that shares it.
func (p *Port[T]) Occupy(at Cycle, busy Fine) { p.wire.Book(at, busy) }

// Peek returns the oldest message if it has arrived, or nil. The pointer is
// valid until Pop. A receiver is woken when a message arrives at the head of the
// queue; one that leaves an arrived message there must see to its own waking.
func (p *Port[T]) Peek(now Cycle) *T {
	if p.queue.Len() == 0 {
		return nil
	}
	if head := p.queue.Front(); head.at <= now {
		return &head.message
	}
	return nil
}

// Arrival returns the cycle in which the oldest message arrived.
func (p *Port[T]) Arrival() Cycle { return p.queue.Front().at }

// Pop removes the message that Peek returned, and frees its credit.
func (p *Port[T]) Pop(now Cycle) {
	p.queue.Pop()
	if p.queue.Len() > 0 {
		if at := p.queue.Front().at; at > now {
			p.receiver.At(at)
		}
	}
	if p.link != nil {
		p.link.pop()
		return
	}
	p.credits++
	if len(p.waiters) > 0 {
		p.invite(now)
	}
}

// invite offers the free credits to the senders that have waited longest.
func (p *Port[T]) invite(now Cycle) {
	p.withdraw(func(i invitation) bool { return i.at < now })
	n := min(len(p.waiters), int(p.credits-p.promised))
	for _, sender := range p.waiters[:n] {
		p.invitations = append(p.invitations, invitation{sender, now + 1})
		sender.At(now + 1)
	}
	p.promised += int32(n)
	p.waiters = slices.Delete(p.waiters, 0, n)
	if int(p.credits) == p.capacity {
		// Those invited may all stay away, and then no pop is to come.
		for _, sender := range p.waiters {
			sender.At(now + 2)
		}
	}
}
