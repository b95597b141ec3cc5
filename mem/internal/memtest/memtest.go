// Package memtest has the test doubles between which a memory component is tested.
package memtest

import (
	"github.com/lockstep/lockstep/mem"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/sim"
)

// Access returns a request for bytes at addr, which lie in one block.
func Access(kind mem.Kind, addr, bytes space.Addr) mem.Packet {
	p := mem.Packet{Kind: kind, Scope: mem.ScopeWave, Block: addr &^ (mem.BlockBytes - 1)}
	for at := addr; at < addr+bytes; at += mem.SectorBytes {
		p.Sectors |= mem.SectorOf(at)
	}
	if kind == mem.Write && bytes >= mem.SectorBytes {
		p.Whole = p.Sectors
	}
	return p
}

// Client sends requests in order, each as soon as its time has come and the
// target has room, and notes when each is answered.
type Client struct {
	// Target takes the requests, which are marked From.
	Target *mem.Port
	From   uint16
	// Replies takes the responses.
	Replies *mem.Port
	// Sent and Answered have the cycles of each request.
	Sent, Answered []sim.Cycle

	alarm  sim.Alarm
	script []mem.Packet
	times  []sim.Cycle
}

// NewClient adds a client to a partition.
func NewClient(p *sim.Partition) *Client {
	c := &Client{}
	c.alarm = p.Add(c)
	c.Replies = sim.NewPort[mem.Packet](c.alarm, mem.Reserved, 1)
	return c
}

// At adds requests to be sent no earlier than cycle at.
func (c *Client) At(at sim.Cycle, requests ...mem.Packet) {
	for _, p := range requests {
		p.Tag, p.From = uint32(len(c.script)), c.From
		c.script, c.times, c.Answered = append(c.script, p), append(c.times, at), append(c.Answered, -1)
	}
	c.alarm.At(at)
}

// Tick implements sim.Component.
func (c *Client) Tick(now sim.Cycle) {
	for p := c.Replies.Peek(now); p != nil; p = c.Replies.Peek(now) {
		if c.Answered[p.Tag] >= 0 {
			panic("memtest: a request was answered twice")
		}
		c.Answered[p.Tag] = now
		c.Replies.Pop(now)
	}
	for i := len(c.Sent); i < len(c.script) && c.times[i] <= now && c.Target.Ready(c.alarm); i++ {
		c.Target.Send(now, &c.script[i], 0)
		c.Sent = append(c.Sent, now)
	}
}

// Memory answers every request after a fixed time, and keeps a list of them.
type Memory struct {
	Requests, Reply *mem.Port
	Seen            []mem.Packet

	alarm sim.Alarm
}

// NewMemory adds a memory whose requests take latency to reach it.
func NewMemory(p *sim.Partition, capacity int, latency sim.Cycle, reply *mem.Port) *Memory {
	m := &Memory{Reply: reply}
	m.alarm = p.Add(m)
	m.Requests = sim.NewPort[mem.Packet](m.alarm, capacity, latency)
	return m
}

// Tick implements sim.Component.
func (m *Memory) Tick(now sim.Cycle) {
	for p := m.Requests.Peek(now); p != nil && m.Reply.Ready(m.alarm); p = m.Requests.Peek(now) {
		m.Seen = append(m.Seen, *p)
		m.Reply.Send(now, p, 0)
		m.Requests.Pop(now)
	}
}

// Run runs an engine until it is idle.
func Run(e *sim.Engine) {
	if err := e.Run(sim.Never, func(sim.Cycle) error { return nil }); err != nil {
		panic(err)
	}
}
