package samples

// noise is an endless, fixed sequence of random numbers that can be read at
// any index. A check can so recompute a large input instead of keeping it.
type noise uint64

// The sequences that samples draw on; they are independent.
const (
	noiseA noise = (iota + 1) << 40
	noiseB
	noiseC
	noiseD
	noiseE
)

// bits returns the i-th number, by the mixing function of SplitMix64.
func (n noise) bits(i int) uint32 {
	x := (uint64(n) + uint64(i)) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return uint32(x >> 32)
}

// below is uniform from 0 to limit-1.
func (n noise) below(i, limit int) int { return int(uint64(n.bits(i)) * uint64(limit) >> 32) }

// unit is uniform in [0, 1).
func (n noise) unit(i int) float32 { return float32(n.bits(i)>>8) * 0x1p-24 }

// units fills dst with unit(first) and those after it.
func (n noise) units(dst []float64, first int) {
	for i := range dst {
		dst[i] = float64(n.bits(first+i)>>8) * 0x1p-24
	}
}

// signed is uniform in [-1, 1).
func (n noise) signed(i int) float32 { return 2*n.unit(i) - 1 }

// small is -2, -1, 1 or 2. Sums of products of these are exact in float32, in
// any order, for as long as they stay below 2^24.
func (n noise) small(i int) float32 { return smallValues[n.bits(i)>>30] }

var smallValues = [4]float32{-2, -1, 1, 2}

// tabulate returns value(0) to value(n-1).
func tabulate[T any](n int, value func(i int) T) []T {
	table := make([]T, n)
	for i := range table {
		table[i] = value(i)
	}
	return table
}
