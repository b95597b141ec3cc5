package amd

import (
	"hash/maphash"

	"github.com/lockstep/lockstep/isa/lanes/move"
)

// seed differs between runs. Fingerprints are only compared for equality, so
// no result does.
var seed = maphash.MakeSeed()

// Fingerprint hashes the state that decides what the wave does next.
func (w *wave) Fingerprint() uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, [...]uint32{w.pc, uint32(w.Mode), bit(w.SCC)})
	h.Write(scalarBytes(w.S[:]))
	h.Write(move.Bytes(w.V))
	h.Write(move.Bytes(w.scratch))
	return h.Sum64()
}
