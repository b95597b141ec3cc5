package amd

import (
	"hash/maphash"

	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/lanes"
)

// seed differs between runs. Fingerprints are only compared for equality, so
// no result does.
var seed = maphash.MakeSeed()

// Fingerprint hashes the state that decides what the wave does next. It leaves
// out registers that cannot steer the loop that the wave is in, so a spin that
// counts its turns still recurs. A loop that reads a clock never does.
func (w *wave) Fingerprint() uint64 {
	decisive := &everything
	if sets := w.launch.decisive(); sets != nil {
		decisive = &sets[w.pc]
	}
	scalars := w.S
	for i := range scalars {
		if !decisive.has(i) {
			scalars[i] = 0
		}
	}
	scalars[insts.Null] = lanes.Flag(w.SCC && decisive.has(sccBit))
	h := chain(maphash.Comparable(seed, [...]uint64{uint64(w.pc), uint64(w.Mode), w.clockReads}), &scalars)
	for i := range w.V {
		if decisive.has(firstVectorBit+i) || decisive.has(firstInactiveBit+i) {
			h = chain(h, &w.V[i])
		}
	}
	return h ^ maphash.Bytes(seed, w.scratch.Bytes())
}

// chain extends a hash with a value, so that their order matters.
func chain[T comparable](h uint64, value *T) uint64 {
	return maphash.Comparable(seed, [2]uint64{h, maphash.Comparable(seed, *value)})
}
