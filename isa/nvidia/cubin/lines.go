package cubin

import (
	"debug/elf"
	"slices"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

// A lineTable has the source lines of all functions. Since a cubin has no
// addresses, each function is given a base for the purpose.
type lineTable struct {
	binfile.Lines
	bases map[string]uint64
}

// Line returns the source of the instruction at an offset in the named function.
// The line is 0 unless the cubin was compiled with -lineinfo or -G.
func (o *Object) Line(function string, offset uint64) (file string, line int) {
	table := o.lines()
	return table.At(table.bases[function] + offset)
}

// readLines leaves out what is damaged, since a kernel runs without its lines.
func (r *reader) readLines() lineTable {
	base := func(section uint32) uint64 { return uint64(section) << 32 }
	tables := slices.Clone(r.file.DebugSection(binfile.LineSection))
	index := slices.Index(r.file.Sections, r.file.Section(binfile.LineSection))
	for _, s := range r.file.Sections {
		if s.Type != elf.SHT_REL && s.Type != elf.SHT_RELA || int(s.Info) != index {
			continue
		}
		if _, err := r.contents(s); err != nil {
			break
		}
		entries, _ := r.file.Relocations(s)
		for _, entry := range entries {
			place, ok := binfile.Slice(tables, entry.Offset, 8)
			if ok && RelocationKind(entry.Kind) == Address64 && uint64(entry.Symbol) < uint64(len(r.symbols)) {
				if s.Type == elf.SHT_REL {
					entry.Addend = le.Uint64(place)
				}
				symbol := r.symbols[entry.Symbol]
				le.PutUint64(place, base(uint32(symbol.Section))+symbol.Value+entry.Addend)
			}
		}
	}
	table := lineTable{binfile.ReadLines(tables, nil), map[string]uint64{}}
	for section, function := range r.functions {
		table.bases[function.Name] = base(section)
	}
	return table
}
