package amd

import (
	"hash/maphash"

	"github.com/lockstep/lockstep/isa/lanes"
	"github.com/lockstep/lockstep/isa/lanes/move"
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
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, [...]uint64{uint64(w.pc), uint64(w.Mode), uint64(lanes.Flag(w.SCC && decisive.has(sccBit))), w.clockReads})
	scalars := w.S
	for i := range scalars {
		if !decisive.has(i) {
			scalars[i] = 0
		}
	}
	_, _ = h.Write(scalarBytes(scalars[:])) // a hash takes any bytes
	for i := range w.V {
		if decisive.has(firstVectorBit + i) {
			_, _ = h.Write(move.Bytes(w.V[i : i+1]))
		}
	}
	_, _ = h.Write(move.Bytes(w.scratch))
	return h.Sum64()
}
