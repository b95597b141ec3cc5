package hip

import "github.com/lockstep/lockstep/gpu/runtime"

// The streams that need no creating.
const (
	defaultStream handle = iota
	legacyStream
	perThreadStream
)

// Flags of streams and events.
const (
	streamNonBlocking  = 1
	eventDisableTiming = 2
	eventInterprocess  = 4
	// eventFlags also has those for blocking, and for the scope of a release.
	eventFlags = 0xe000_0007
)

// The range of priorities.
const leastPriority, greatestPriority = 1, -1

// onStream calls f with the stream that h means.
func (t *thread) onStream(h handle, f func(*runtime.Stream) error) (err error) {
	var s *runtime.Stream
	switch {
	case h == perThreadStream || h == defaultStream && t.perThread:
		s, err = t.OwnStream()
	case h <= legacyStream:
		s = t.NullStream()
	default:
		s, err = t.Stream(h)
	}
	if err != nil {
		return err
	}
	return f(s)
}

func (t *thread) createStream(to out[handle]) error { return t.createStreamWithFlags(to, 0) }

func (t *thread) createStreamWithFlags(to out[handle], flags uint32) error {
	return t.createStreamWithPriority(to, flags, 0)
}

func (t *thread) createStreamWithPriority(to out[handle], flags uint32, priority int32) error {
	if flags > streamNonBlocking {
		return errValue
	}
	return to.make(t, func() (handle, error) {
		return t.NewStream(flags == streamNonBlocking, min(max(int(priority), greatestPriority), leastPriority))
	})
}

func (t *thread) priorityRange(least, greatest out[int32]) error {
	least.offer(t, leastPriority)
	greatest.offer(t, greatestPriority)
	return nil
}

func (t *thread) destroyStream(h handle) error     { return t.DestroyStream(h) }
func (t *thread) synchronizeStream(h handle) error { return t.onStream(h, t.Wait) }
func (t *thread) queryStream(h handle) error       { return t.onStream(h, t.Query) }

func (t *thread) streamFlags(h handle, to out[int32]) error {
	return t.onStream(h, func(s *runtime.Stream) error { return to.set(t, bit(s.NonBlocking)) })
}

func (t *thread) streamPriority(h handle, to out[int32]) error {
	return t.onStream(h, func(s *runtime.Stream) error { return to.set(t, int32(s.Priority)) })
}

func (t *thread) streamDevice(h handle, to out[int32]) error {
	return t.onStream(h, func(s *runtime.Stream) error { return to.set(t, int32(s.Device)) })
}

func (t *thread) streamDeviceID(h handle) value {
	device := -1
	_ = t.onStream(h, func(s *runtime.Stream) error {
		device = s.Device
		return nil
	})
	return value(device)
}

// isCapturing can only say no, since capture is not implemented.
func (t *thread) isCapturing(h handle, status out[int32]) error {
	return t.onStream(h, func(*runtime.Stream) error { return status.set(t, 0) })
}

func (t *thread) streamWaitEvent(h, event handle, flags uint32) error {
	if flags != 0 {
		return errValue
	}
	return t.onStream(h, func(s *runtime.Stream) error { return t.Follow(s, event) })
}

func (t *thread) addCallback(h handle, function addr, data uint64, flags uint32) error {
	if flags != 0 {
		return errValue
	}
	return t.onStream(h, func(s *runtime.Stream) error {
		return t.Callback(s, function, [3]uint64{uint64(h), uint64(success), data})
	})
}

func (t *thread) launchHostFunction(h handle, function addr, data uint64) error {
	return t.onStream(h, func(s *runtime.Stream) error { return t.Callback(s, function, [3]uint64{data}) })
}

func (t *thread) createEvent(to out[handle]) error { return t.createEventWithFlags(to, 0) }

func (t *thread) createEventWithFlags(to out[handle], flags uint32) error {
	timed := flags&eventDisableTiming == 0
	if flags&^eventFlags != 0 || timed && flags&eventInterprocess != 0 {
		return errValue
	}
	return to.make(t, func() (handle, error) { return t.NewEvent(timed) })
}

func (t *thread) destroyEvent(event handle) error     { return t.DestroyEvent(event) }
func (t *thread) synchronizeEvent(event handle) error { return t.WaitEvent(event) }
func (t *thread) queryEvent(event handle) error       { return t.QueryEvent(event) }

func (t *thread) recordEvent(event, h handle) error {
	return t.onStream(h, func(s *runtime.Stream) error { return t.Record(event, s) })
}

func (t *thread) elapsedTime(to out[float32], start, stop handle) error {
	milliseconds, err := t.Elapsed(start, stop)
	return to.set(t, float32(milliseconds), err)
}
