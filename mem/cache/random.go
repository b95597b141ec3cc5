package cache

import (
	"math/bits"
	"math/rand/v2"
)

// random evicts any line. Its seed is fixed, so that runs repeat.
type random struct{ source rand.PCG }

func newRandom(_, _ int) Policy { return &random{*rand.NewPCG(1, 1)} }

func (*random) Insert(_, _ int, _ bool) {}
func (*random) Touch(_, _ int)          {}

func (p *random) Victim(_ int, candidates uint64) int {
	for range p.source.Uint64() % uint64(bits.OnesCount64(candidates)) {
		candidates &= candidates - 1
	}
	return bits.TrailingZeros64(candidates)
}
