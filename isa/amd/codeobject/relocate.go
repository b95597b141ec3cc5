package codeobject

import (
	"debug/elf"
	"fmt"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

// The R_AMDGPU relocations that a linker leaves to the loader.
const (
	relocNone       = 0
	relocAbs32Lo    = 1
	relocAbs32Hi    = 2
	relocAbs64      = 3
	relocAbs32      = 6
	relocRelative64 = 13
)

// relocation is a place that holds an address, known only after loading.
type relocation struct {
	addr, addend uint64
	kind         uint32
	symbol       *binfile.Symbol
}

func (r relocation) width() int {
	if r.kind == relocAbs64 || r.kind == relocRelative64 {
		return 8
	}
	return 4
}

func (o *Object) readRelocations(f *binfile.ELF) error {
	seen := false
	for _, s := range f.Sections {
		if s.Type != elf.SHT_RELA || s.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		if seen {
			return fmt.Errorf("section %q is a second table of dynamic relocations", s.Name)
		}
		seen = true
		table, err := f.Linked(s)
		if err != nil {
			return err
		}
		symbols, err := f.Symbols(table)
		if err != nil {
			return err
		}
		entries, err := f.Relocations(s)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			r := relocation{addr: entry.Offset, addend: entry.Addend, kind: entry.Kind}
			if r.kind == relocNone {
				continue
			}
			index := uint64(entry.Symbol)
			if index >= uint64(len(symbols)) || len(o.Bytes(r.addr)) < r.width() {
				return fmt.Errorf("the relocation at %#x names a place or a symbol outside the file", r.addr)
			}
			r.symbol = &symbols[index]
			o.relocations = append(o.relocations, r)
		}
	}
	return nil
}

// Image returns the object's memory as it is when loaded at base, with every
// relocation applied. It ends with the last byte that the file supplies; from
// there up to Size, memory is zero.
func (o *Object) Image(base uint64) ([]byte, error) {
	var image []byte
	for _, s := range o.Segments {
		if len(s.Data) > 0 {
			image = append(image, make([]byte, s.Addr-uint64(len(image)))...)
			image = append(image, s.Data...)
		}
	}
	for _, r := range o.relocations {
		if err := r.apply(image[r.addr:], base); err != nil {
			return nil, err
		}
	}
	return image, nil
}

func (r relocation) apply(place []byte, base uint64) error {
	value := r.addend
	switch s := r.symbol; {
	case r.kind == relocRelative64:
		value += base
	case s.Section == elf.SHN_ABS:
		value += s.Value
	case s.Section != elf.SHN_UNDEF:
		value += base + s.Value
	case !s.Weak && s.Name != "":
		return fmt.Errorf("the code object uses %q but does not define it; link in the file that does", s.Name)
	}
	switch r.kind {
	case relocAbs64, relocRelative64:
		le.PutUint64(place, value)
	case relocAbs32, relocAbs32Lo:
		le.PutUint32(place, uint32(value))
	case relocAbs32Hi:
		le.PutUint32(place, uint32(value>>32))
	default:
		return fmt.Errorf("the code object has a dynamic relocation of type %d at %#x, which is not supported", r.kind, r.addr)
	}
	return nil
}
