package akitaport

import akita "github.com/sarchlab/akita/v3/sim"

// engine is an Akita engine that runs only as far as it is told, which Akita's
// own cannot. The embedded one lends it hooks and end-of-simulation handlers.
type engine struct {
	akita.Engine
	now akita.VTimeInSec
	// Secondary events run after the primary ones of the same instant.
	primary, secondary akita.EventQueue
}

func newEngine() *engine {
	return &engine{Engine: akita.NewSerialEngine(), primary: akita.NewEventQueue(), secondary: akita.NewEventQueue()}
}

// CurrentTime implements akita.Engine.
func (e *engine) CurrentTime() akita.VTimeInSec { return e.now }

// Schedule implements akita.Engine.
func (e *engine) Schedule(event akita.Event) {
	if event.IsSecondary() {
		e.secondary.Push(event)
	} else {
		e.primary.Push(event)
	}
}

// first returns the queue with the earliest event, or an empty one.
func (e *engine) first() akita.EventQueue {
	if e.primary.Len() == 0 || e.secondary.Len() > 0 && e.secondary.Peek().Time() < e.primary.Peek().Time() {
		return e.secondary
	}
	return e.primary
}

func (e *engine) next() (time akita.VTimeInSec, ok bool) {
	if queue := e.first(); queue.Len() > 0 {
		return queue.Peek().Time(), true
	}
	return 0, false
}

// runUntil handles the events before time. Those of that very instant stay,
// since an Akita connection ticks only once in an instant and would miss a
// message sent after it.
func (e *engine) runUntil(time akita.VTimeInSec) {
	for next, ok := e.next(); ok && next < time; next, ok = e.next() {
		event := e.first().Pop()
		e.now = next
		_ = event.Handler().Handle(event) // Akita's own engines ignore it too.
	}
	e.now = time
}
