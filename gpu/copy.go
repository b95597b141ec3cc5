package gpu

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/sim"
)

// CopyKind says which engine a copy occupies, and so how long it takes.
type CopyKind uint8

// The kinds of copy.
const (
	HostToDevice CopyKind = iota
	DeviceToHost
	DeviceToDevice
	// Fill only writes device memory.
	Fill
	// Instant takes no time and no engine; it only keeps its place in the stream.
	Instant
)

// copyEngines has the cycle in which each engine comes free: one each way to the
// host, and one within the GPU.
type copyEngines [DeviceToDevice + 1]Cycles

type pendingCopy struct {
	stream *Stream
	kind   CopyKind
	bytes  uint64
	move   func() error
	end    Cycles
}

// Copy queues a copy of some bytes. It takes the time that the config's copy
// section gives, and move, which does the copying, is called when that is up.
// An error from move is returned by the sync that called it.
func (s *Stream) Copy(kind CopyKind, bytes uint64, move func() error) {
	s.push(operation{copy: &pendingCopy{stream: s, kind: kind, bytes: bytes, move: move}})
}

func (d *Device) startCopy(c *pendingCopy, at Cycles) {
	c.stream.busy, c.end = true, at
	if d.timed != nil {
		c.end = d.engines.book(&d.config, c, at)
	}
	// Of those that end together, the first to start goes first.
	i, _ := slices.BinarySearchFunc(d.copies, c.end+1, func(c *pendingCopy, end Cycles) int { return cmp.Compare(c.end, end) })
	d.copies = slices.Insert(d.copies, i, c)
}

// book returns when a copy that is ready in a cycle ends.
func (e *copyEngines) book(config *configs.Config, c *pendingCopy, at Cycles) Cycles {
	if c.kind >= Instant {
		return at
	}
	engine := &e[min(c.kind, DeviceToDevice)]
	*engine = max(at, *engine) + c.duration(config)
	return *engine
}

func (c *pendingCopy) duration(config *configs.Config) Cycles {
	latency, rate, bytes := config.Copy.DeviceLatency, config.Copy.DeviceRate, float64(c.bytes)
	switch c.kind {
	case HostToDevice, DeviceToHost:
		latency, rate = config.Copy.HostLatency, config.Copy.HostRate
	case DeviceToDevice:
		bytes *= 2
	}
	return sim.Round(latency.Cycles(config.Clock) + bytes/rate.BytesPerCycle(config.Clock))
}

// finishCopy ends the copy that ends first.
func (d *Device) finishCopy() error {
	c := d.copies[0]
	d.copies = slices.Delete(d.copies, 0, 1)
	c.stream.pop(c.end)
	return c.move()
}
