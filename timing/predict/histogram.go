package predict

import (
	"math"
	"math/bits"
	"slices"
)

// bin is a range of reuse distances, 32 to an octave. A later bin is lost by
// more caches.
type bin uint16

const (
	// carriedBin is added to a distance that reaches back to an earlier launch.
	carriedBin bin = 1 << 11
	// coldBin is for a line that has never been touched.
	coldBin = 2 * carriedBin
)

func binOf(distance uint64) bin {
	shift := max(bits.Len64(distance)-6, 0)
	return bin(uint64(shift)*32 + distance>>shift)
}

// least returns the shortest distance in a bin.
func (b bin) least() float64 {
	shift := max(b/32, 1) - 1
	return float64(uint64(b-shift*32) << shift)
}

// amount indexes what a histogram counts.
type amount uint8

const (
	// requests counts them by the distance that decides whether they hit.
	requests amount = iota
	// fetched and dirtied count sectors, by the distance that decides whether they
	// are read from the next level, and whether they will be written to it.
	fetched
	dirtied
	// waits counts requests by the distance that decides their latency, which for
	// data that is still on its way is another request's. stalls counts whole
	// instructions by their worst.
	waits
	stalls
	numAmounts
)

type amounts [numAmounts]float64

type bar struct {
	bin     bin
	amounts [numAmounts]float32
}

// histogram has its bars in order.
type histogram struct {
	bars []bar
	// worst is the longest wait so far of the instruction that is being counted.
	worst bin
}

func (h *histogram) add(b bin, what amount, count float32) {
	low, high := 0, len(h.bars)
	for low < high {
		if middle := (low + high) / 2; h.bars[middle].bin < b {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(h.bars) || h.bars[low].bin != b {
		h.bars = slices.Insert(h.bars, low, bar{bin: b})
	}
	h.bars[low].amounts[what] += count
}

// capacity is what of a cache decides its hits.
type capacity struct {
	lines float64
	// ways is zero if it has one set. Lines spread evenly over the sets, unless hashed is set.
	ways               float64
	hashed, persistent bool
	// perfect is set if it never misses.
	perfect bool
}

// missRatio returns the share of a bin that misses.
func (c *capacity) missRatio(b bin) float64 {
	if c.lines == 0 || b == coldBin || b >= carriedBin && !c.persistent {
		return 1
	}
	low, high := (b % carriedBin).least(), (b%carriedBin + 1).least()
	if c.hashed {
		// Those of the lines in between that fall in the same set are binomial.
		mean := (low + high - 1) / 2 / c.lines * c.ways
		return math.Erfc((c.ways-0.5-mean)/math.Sqrt(2*mean)) / 2
	}
	// The sets overflow one by one.
	sets := ratio(c.lines, c.ways, 1)
	return min(max((high-c.lines)/(high-low+sets-1), 0), 1)
}

// split returns all that a histogram counts, and the part that a cache misses.
func (h *histogram) split(c *capacity) (all, missed amounts) {
	for i := range h.bars {
		ratio := c.missRatio(h.bars[i].bin)
		for what, count := range &h.bars[i].amounts {
			all[what] += float64(count)
			missed[what] += float64(count) * ratio
		}
	}
	if c.perfect {
		missed = amounts{}
	}
	return all, missed
}

// ratio returns part over whole, or otherwise if there is no whole.
func ratio(part, whole, otherwise float64) float64 {
	if whole <= 0 {
		return otherwise
	}
	return part / whole
}
