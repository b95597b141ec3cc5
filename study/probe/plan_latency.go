package probe

import (
	"cmp"
	"errors"
	"fmt"
)

// chase plans the dependent loads of one thread along a chain.
type chase struct {
	// words is how many words of each node successive laps go through. With none,
	// the links are indices, which take the scalar or constant path.
	words int
	// inOrder goes through the nodes by address, rather than at random.
	inOrder bool
}

const (
	// constantBytes is the size of NVIDIA's constant memory.
	constantBytes = 64 * kiB
	// maxIndexed is the most that the links of the scalar path span.
	maxIndexed = 16 * giB
)

// plan follows a short chain whole. Of a longer one it follows a few thousand
// nodes, evenly spread, while a whole block reads the others between laps.
func (c chase) plan(m *machine, p Point) (*plan, error) {
	kernel, constant := "chase", c.words == 0 && m.nvidia()
	if c.words == 0 {
		kernel = "chase_scalar"
	}
	switch {
	case p.Stride < 8 || !isPowerOfTwo(p.Stride):
		return nil, errors.New("the stride must be a power of two, and at least 8 B")
	case p.Footprint < p.Stride || p.Footprint/min(p.Stride, 32) > maxIndex:
		return nil, fmt.Errorf("the footprint must be at least the stride, and below %v", min(p.Stride, 32)*(maxIndex+1))
	case c.words == 0 && p.Footprint > m.scalarSpan():
		return nil, fmt.Errorf("this path spans at most %v", m.scalarSpan())
	}
	nodes, words := int(p.Footprint/p.Stride), min(c.words, int(p.Stride/8))
	most := 4096 * m.longer()
	if c.inOrder || constant {
		most *= 2
	}

	// A whole chain is timed over all its words, after as many laps untimed.
	links, groupBits, rounds, others := nodes, 0, 2, 0
	loads := roundUp(max(nodes*max(words, 1), 1024*m.longer()), 32)
	otherStride := p.Stride
	if nodes > most {
		if links = most / 2; c.inOrder {
			otherStride = max(p.Stride, 32)
		} else {
			groupBits = ceilLog2(ceilDiv(nodes, most))
			links = nodes >> groupBits &^ 31
		}
		words, loads, others = min(words, 1), links, int(p.Footprint/otherStride)
	}
	var held Bytes
	for _, cache := range m.outerCaches() {
		held = max(held, reach(cache.Cache, cache.Size))
		if !evictsOldest(cache.Cache) && p.Footprint > cache.Size/2 && p.Footprint <= reach(cache.Cache, cache.Size) {
			rounds = 5
		}
	}
	// Large strides leave most lines untouched.
	touched := Bytes(nodes) * min(p.Stride, max(m.L2.Line, m.MALL.Line))
	if touched > held && nodes > most && !m.full {
		rounds = 1 // every load misses, as on a first lap
	}

	orderBits := max(ceilLog2(links), 1)
	if c.inOrder {
		orderBits = 0
	}
	strideBits := ceilLog2(p.Stride)
	made := oneBlock(kernel, maxThreads, loads, max(p.Threads, 1), rounds, loads, links, strideBits, groupBits, others, ceilLog2(otherStride))
	if others == 0 {
		made.launches[0].threads = roundUp(max(p.Threads, 1), m.wave())
	}
	if rounds == 1 {
		made.launches = append([]launch{m.touchPages(p.Footprint)}, made.launches...)
	}
	made.arrays[0], made.constant = p.Footprint, constant
	made.setup = launch{kernel: "link_chain", blocks: ceilDiv(links, 256), threads: 256, args: []int{links, strideBits, groupBits, orderBits, words}}
	return made, nil
}

// scalarSpan returns the largest footprint of the scalar or constant path.
func (m *machine) scalarSpan() Bytes {
	if m.nvidia() {
		return constantBytes
	}
	return maxIndexed
}

// planTimedLoads times loads one at a time: the first nodes in order after a lap,
// or random ones of a footprint that no cache holds.
func planTimedLoads(m *machine, p Point) (*plan, error) {
	const loads = 256
	most, constant := 2*giB, p.Test == "timed_load_scalar" && m.nvidia()
	if constant {
		most = constantBytes
	}
	if p.Stride == 0 || p.Stride%4 != 0 || p.Footprint < max(p.Stride, 8) || p.Footprint > most {
		return nil, fmt.Errorf("the stride must be a multiple of 4 B, and the footprint from that to %v", most)
	}
	nodes := int(p.Footprint / p.Stride)
	warmed, timed := nodes, loads
	if p.Footprint > 2*max(m.L2.Size, m.MALL.Size) {
		warmed, timed = 0, 8*loads
	}
	made := oneBlock(p.Test, maxThreads, timed, timed, nodes, int(p.Stride), warmed)
	made.arrays[0], made.constant = roundUp(p.Footprint, 8), constant
	return made, nil
}

// wanderLine is the spacing of the wander kernel's addresses.
const wanderLine Bytes = 128

// planContention has each thread of each block load from anywhere in the footprint.
func planContention(m *machine, p Point) (*plan, error) {
	return m.planWander(p, int(p.Footprint/wanderLine))
}

// planTLB spreads few enough lines over the footprint that the L2 holds them all,
// and too many for the L1. Only their translation changes with the footprint.
func planTLB(m *machine, p Point) (*plan, error) { return m.planWander(p, m.tlbLines()) }

func (m *machine) tlbLines() int { return int(max(min(16*m.L1.Size, m.L2.Size/4)/wanderLine, 1)) }

func (m *machine) planWander(p Point, lines int) (*plan, error) {
	threads := cmp.Or(p.Threads, 1)
	if lines == 0 || p.Footprint < Bytes(lines)*wanderLine || p.Blocks == 0 || p.Blocks > m.residentBlocks(threads, 0) {
		return nil, fmt.Errorf("the footprint must be at least %v, and there must be from 1 to %d blocks",
			Bytes(max(lines, 1))*wanderLine, m.residentBlocks(threads, 0))
	}
	stretch, touched := int(p.Footprint/wanderLine)/lines, Bytes(lines)*wanderLine
	made := &plan{arrays: [4]Bytes{p.Footprint}, clocked: true, launches: []launch{m.touchPages(p.Footprint)}}

	// Random picks cover all but 0.3% of the lines in six times their number. Where
	// an L2 holds a good share of them, each die's blocks make that many first.
	untimed, inDie := 4, threads*ceilDiv(p.Blocks, m.dies())
	if touched <= m.L2.Size {
		untimed += 6 * lines / inDie
	} else if last := m.outerCaches()[len(m.outerCaches())-1]; touched <= 2*last.Size {
		made.launches = append(made.launches, launch{kernel: "touch", blocks: m.units(), threads: 256, args: []int{4 * lines, int(wanderLine / 4), 1}})
	}
	timed := max(12, 4096/(threads*p.Blocks)) * m.longer()
	made.launches = append(made.launches, launch{kernel: "wander", blocks: p.Blocks, threads: threads, args: []int{lines, stretch, untimed, timed}})
	made.work = float64(timed * p.Blocks)
	return made, nil
}
