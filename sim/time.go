// Package sim is the simulation kernel: time, components, the ports that join
// them, and an engine that runs them on Akita.
//
// A model is cut into partitions at its slow links. One Akita event advances
// every partition by a window no longer than the shortest such link, so nothing
// sent in a window can arrive in it, and partitions may run in any order or on
// separate threads with the result of a cycle-by-cycle run. Within a partition,
// a timing wheel wakes only the components that have work.
package sim

import "math"

// Cycle is a time or a duration in core clock cycles.
type Cycle int64

// Never is later than any cycle that a simulation reaches.
const Never Cycle = math.MaxInt64 >> (fractionBits + 1)

// Round returns the whole number of cycles nearest to cycles.
func Round(cycles float64) Cycle { return Cycle(math.Round(cycles)) }

// Fine is a time or a duration in fractions of a cycle. Hardware on another
// clock, such as a DRAM bus, keeps its exact rate by counting in these.
type Fine int64

const fractionBits = 16

// OneCycle is a cycle as a Fine duration.
const OneCycle Fine = 1 << fractionBits

// FineOf converts a number of cycles.
func FineOf(cycles float64) Fine { return Fine(math.Round(cycles * float64(OneCycle))) }

// Fine converts c exactly.
func (c Cycle) Fine() Fine { return Fine(c) << fractionBits }

// Floor returns the cycle in which f falls.
func (f Fine) Floor() Cycle { return Cycle(f >> fractionBits) }

// Ceil returns the first whole cycle at or after f.
func (f Fine) Ceil() Cycle { return (f + OneCycle - 1).Floor() }

// Pipe is a resource that serves one user at a time, in order of booking.
type Pipe struct{ free Fine }

// Book occupies the pipe for busy, from cycle at or as soon after as it is
// free, and returns the cycle in which that use begins.
func (p *Pipe) Book(at Cycle, busy Fine) Cycle {
	start := max(p.free, at.Fine())
	p.free = start + busy
	return start.Floor()
}

// Free returns the first cycle in which another use can begin.
func (p *Pipe) Free() Cycle { return p.free.Floor() }
