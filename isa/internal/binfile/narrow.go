package binfile

import (
	"debug/elf"
	"encoding/binary"
	"slices"
)

// This file puts the structures of a 32-bit cubin in the form of a 64-bit one's.

func isNarrow(h *elf.Header64) bool {
	return elf.Class(h.Ident[elf.EI_CLASS]) == elf.ELFCLASS32 && elf.Machine(h.Machine) == elf.EM_CUDA
}

// narrowHeader needs data to be at least as long as a header.
func narrowHeader(data []byte) elf.Header64 {
	var h elf.Header32
	_, _ = binary.Decode(data, le, &h)
	return elf.Header64{
		Ident: h.Ident, Machine: h.Machine, Flags: h.Flags,
		Shoff: uint64(h.Shoff), Shentsize: h.Shentsize, Shnum: h.Shnum, Shstrndx: h.Shstrndx,
	}
}

func narrowSection(raw []byte) (elf.Section64, bool) {
	var s elf.Section32
	_, err := binary.Decode(raw, le, &s)
	return elf.Section64{Name: s.Name, Flags: uint64(s.Flags), Off: uint64(s.Off), Size: uint64(s.Size), Link: s.Link}, err == nil
}

func widenSymbols(raw []byte) (wide []byte) {
	for s := range slices.Chunk(raw[:len(raw)-len(raw)%elf.Sym32Size], elf.Sym32Size) {
		wide = append(append(wide, s[:4]...), s[12:]...)
		wide = le.AppendUint64(le.AppendUint64(wide, uint64(le.Uint32(s[4:]))), uint64(le.Uint32(s[8:])))
	}
	return wide
}

// widenRelocations reads entries of size bytes: an offset, a symbol and kind, and perhaps an addend.
func widenRelocations(raw []byte, size int) (wide []byte) {
	for r := range slices.Chunk(raw[:len(raw)-len(raw)%size], size) {
		info := le.Uint32(r[4:])
		wide = le.AppendUint64(le.AppendUint64(wide, uint64(le.Uint32(r))), elf.R_INFO(elf.R_SYM32(info), elf.R_TYPE32(info)))
		if addend := r[8:]; len(addend) > 0 {
			wide = le.AppendUint64(wide, uint64(int32(le.Uint32(addend))))
		}
	}
	return wide
}
