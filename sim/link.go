package sim

import "slices"

// link is a port between partitions. Its two ends run on different threads, so
// they share nothing: the engine moves messages across after each window, and
// credits back after each epoch.
type link[T any] struct {
	sending Port[T]
	from    *Partition
	outbox  []timed[T]
	_       cacheLine

	receiving Port[T]
	inbox     []timed[T]
	popped    int32
	_         cacheLine
}

// crossing is a link as the engine sees it.
type crossing interface {
	deliver()
	unpack()
	returnCredits()
}

// NewLink returns the two ends of a port whose senders are in partition from,
// and whose receiver is in another. The engine's epoch shrinks to its latency.
func NewLink[T any](e *Engine, from *Partition, receiver Alarm, capacity int, latency Cycle) (sending, receiving *Port[T]) {
	l := &link[T]{from: from}
	l.sending.Init(receiver, capacity, latency)
	l.sending.link = l
	l.receiving = l.sending
	e.epoch = min(e.epoch, Cycle(l.sending.latency))
	return &l.sending, &l.receiving
}

func (l *link[T]) send(at Cycle, message *T) {
	if len(l.outbox) == 0 {
		l.from.sent = append(l.from.sent, l)
	}
	// Filling the slot in place spares the host a stall on a copy.
	l.outbox = slices.Grow(l.outbox, 1)[:len(l.outbox)+1]
	slot := &l.outbox[len(l.outbox)-1]
	slot.at, slot.message = at, *message
}

func (l *link[T]) pop() {
	if l.popped == 0 {
		here := l.receiving.receiver.partition
		here.received = append(here.received, l)
	}
	l.popped++
}

// deliver hands the messages over. It runs on one thread, so it leaves their
// copying to the receiver's partition, at the start of the next window.
func (l *link[T]) deliver() {
	receiver := l.receiving.receiver
	if l.receiving.queue.Len() == 0 {
		receiver.At(l.outbox[0].at)
	}
	l.inbox, l.outbox = l.outbox, l.inbox[:0]
	receiver.partition.delivered = append(receiver.partition.delivered, l)
}

func (l *link[T]) unpack() {
	for i := range l.inbox {
		*l.receiving.queue.Push() = l.inbox[i]
	}
}

func (l *link[T]) returnCredits() {
	l.sending.credits += l.popped
	l.popped = 0
	if len(l.sending.waiters) > 0 {
		l.sending.invite(l.from.now)
	}
}
