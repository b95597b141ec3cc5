package codeobject

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// abiHSA is ELFOSABI_AMDGPU_HSA.
const abiHSA elf.OSABI = 64

var le = binary.LittleEndian

// elfFile is an ELF file whose contents are read in place. The readers in
// debug/elf would copy them, and would expand a compressed one without limit.
type elfFile struct {
	*elf.File
	data []byte
}

func isELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

func openELF(data []byte) (f *elfFile, err error) {
	// debug/elf says that malformed input may make it panic.
	defer func() {
		if p := recover(); p != nil {
			f, err = nil, fmt.Errorf("damaged ELF file: %v", p)
		}
	}()
	var h elf.Header64
	_, short := binary.Decode(data, le, &h)
	switch {
	case !isELF(data):
		return nil, errors.New("not a code object: it does not start as an ELF file does")
	case short != nil:
		return nil, errors.New("damaged ELF file: it is cut short")
	case elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(h.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB:
		return nil, errors.New("not a 64-bit little-endian ELF file")
	case hasCompressedNames(data, &h):
		return nil, errors.New("damaged ELF file: its section names are marked as compressed")
	}
	file, err := elf.NewFile(bytes.NewReader(data))
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("damaged ELF file: it is cut short")
	} else if err != nil {
		return nil, fmt.Errorf("damaged ELF file: %w", err)
	}
	return &elfFile{file, data}, nil
}

// hasCompressedNames looks at the one section that elf.NewFile itself reads.
func hasCompressedNames(data []byte, h *elf.Header64) bool {
	section := func(index uint32) (s elf.Section64) {
		raw, _ := slice(data, h.Shoff+uint64(index)*uint64(h.Shentsize), uint64(h.Shentsize))
		_, _ = binary.Decode(raw, le, &s) // elf.NewFile reports a missing header
		return s
	}
	index := uint32(h.Shstrndx)
	if elf.SectionIndex(index) == elf.SHN_XINDEX {
		index = section(0).Link
	}
	return elf.SectionFlag(section(index).Flags)&elf.SHF_COMPRESSED != 0
}

// slice returns size bytes of data from offset, if it has them.
func slice(data []byte, offset, size uint64) ([]byte, bool) {
	if n := uint64(len(data)); offset > n || size > n-offset {
		return nil, false
	}
	return data[offset : offset+size : offset+size], true
}

func (f *elfFile) contents(s *elf.Section) ([]byte, error) {
	data, ok := slice(f.data, s.Offset, s.FileSize)
	if !ok {
		return nil, fmt.Errorf("section %q runs past the end of the file", s.Name)
	}
	return data, nil
}

// linked returns the section that s depends on: its strings or its symbols.
func (f *elfFile) linked(s *elf.Section) (*elf.Section, error) {
	if s.Link == 0 || uint64(s.Link) >= uint64(len(f.Sections)) {
		return nil, fmt.Errorf("section %q refers to a missing section", s.Name)
	}
	return f.Sections[s.Link], nil
}

type elfSymbol struct {
	Symbol
	kind    elf.SymType
	weak    bool
	section elf.SectionIndex
}

func (f *elfFile) symbols(table *elf.Section) ([]elfSymbol, error) {
	stringTable, err := f.linked(table)
	if err != nil {
		return nil, err
	}
	raw, err1 := f.contents(table)
	text, err2 := f.contents(stringTable)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	names := string(text)
	symbols := make([]elfSymbol, len(raw)/elf.Sym64Size)
	for i := range symbols {
		entry := raw[i*elf.Sym64Size:]
		at := uint64(le.Uint32(entry))
		if at >= uint64(len(names)) {
			return nil, fmt.Errorf("symbol %d of %q has no name", i, table.Name)
		}
		name, _, _ := strings.Cut(names[at:], "\x00")
		symbols[i] = elfSymbol{
			Symbol:  Symbol{Name: name, Addr: le.Uint64(entry[8:]), Size: le.Uint64(entry[16:])},
			kind:    elf.ST_TYPE(entry[4]),
			weak:    elf.ST_BIND(entry[4]) == elf.STB_WEAK,
			section: elf.SectionIndex(le.Uint16(entry[6:])),
		}
	}
	return symbols, nil
}

// notes returns the contents of the notes that have an owner and a type.
func (f *elfFile) notes(owner string, kind uint32) ([][]byte, error) {
	const header = 12
	pad := func(n uint64) uint64 { return (n + 3) &^ 3 }
	var found [][]byte
	for _, s := range f.Sections {
		if s.Type != elf.SHT_NOTE {
			continue
		}
		data, err := f.contents(s)
		if err != nil {
			return nil, err
		}
		for len(data) >= header {
			nameSize, size := uint64(le.Uint32(data)), uint64(le.Uint32(data[4:]))
			start := header + pad(nameSize)
			body, ok := slice(data, start, size)
			if !ok {
				return nil, fmt.Errorf("a note runs past the end of section %q", s.Name)
			}
			if le.Uint32(data[8:]) == kind && string(data[header:header+nameSize]) == owner+"\x00" {
				found = append(found, body)
			}
			data = data[min(start+pad(size), uint64(len(data))):]
		}
	}
	return found, nil
}
