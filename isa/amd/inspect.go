package amd

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/isa/lanes"
)

// Values implements [isa.Inspector].
func (w *wave) Values() []isa.Value {
	values := []isa.Value{
		{Name: "exec", Bits: w.Exec(), Mask: true}, {Name: "vcc", Bits: w.VCC(), Mask: true},
		{Name: "scc", Bits: uint64(lanes.Flag(w.SCC))}, {Name: "m0", Bits: uint64(w.S[insts.M0])}, {Name: "mode", Bits: uint64(w.Mode)},
	}
	for i, word := range w.S[:min(w.launch.kernel.Descriptor.SGPRs, insts.FlatScratch)] {
		values = append(values, isa.Value{Name: fmt.Sprint("s", i), Bits: uint64(word)})
	}
	vectors := func(letter string, rows []lanes.Vec) {
		for i := range rows {
			values = append(values, isa.Value{Name: fmt.Sprint(letter, i), Lanes: slices.Clone(rows[i][:])})
		}
	}
	layout := w.launch.layout
	if vectors("v", w.V[:layout.VGPRs]); layout.AGPRs > 0 {
		vectors("a", w.V[layout.AccumOffset:][:layout.AGPRs])
	}
	return values
}

// Paths implements [isa.Inspector]. Only the compiler knows where idle lanes go on.
func (w *wave) Paths() []isa.Path { return []isa.Path{{Lanes: w.Exec(), Inst: w.pc}} }

// PrivateMemory implements [isa.Inspector].
func (w *wave) PrivateMemory(lane int) (first uint32, data []byte) {
	return 0, w.scratch.Lane(lane, 0, w.launch.scratchLimit())
}

// Entry returns the instruction at which every wave begins.
func (l *Launch) Entry() uint32 { return l.entry }
