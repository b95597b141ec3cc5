package cubin

import (
	"debug/elf"
	"fmt"
)

// Relocation is a place in a section that holds an address, known only after loading.
type Relocation struct {
	Offset uint64
	Kind   RelocationKind
	Symbol Symbol
	// InPlace says that the addend is what the place holds, and Addend is zero.
	Addend  uint64
	InPlace bool
}

// RelocationKind says which bits of a place take which of an address. One that
// is not listed here is kept as its number, for a loader to refuse.
type RelocationKind uint32

// The kinds that are left in linked code for sm_80 and sm_90.
const (
	// Address64 and Generic64 are pointers in data, the second to generic memory.
	Address64 RelocationKind = 2
	Generic64 RelocationKind = 4
	// AddressLow and AddressHigh are an instruction's 32-bit immediate.
	AddressLow  RelocationKind = 56
	AddressHigh RelocationKind = 57
	// Call47 and Call55 are the target of a CALL.ABS, on sm_80 and on sm_90.
	Call47 RelocationKind = 58
	Call55 RelocationKind = 75
)

// The kinds that are left in code for sm_35, where the address of code has 32 bits.
const (
	// Address32 is a pointer to a function, in data.
	Address32 RelocationKind = 1
	// These are an instruction's 32-bit immediate. KeplerAddress is the target of a JCAL.
	KeplerAddress     RelocationKind = 12
	KeplerAddressLow  RelocationKind = 13
	KeplerAddressHigh RelocationKind = 14
)

// describe returns a kind's name in NVIDIA's tools, and the bytes that its place spans.
func (k RelocationKind) describe() (name string, size uint64) {
	switch k {
	case Address64:
		return "R_CUDA_64", 8
	case Generic64:
		return "R_CUDA_G64", 8
	case AddressLow:
		return "R_CUDA_ABS32_LO_32", 16
	case AddressHigh:
		return "R_CUDA_ABS32_HI_32", 16
	case Address32:
		return "R_CUDA_32", 4
	case KeplerAddress:
		return "R_CUDA_ABS32_23", 8
	case KeplerAddressLow:
		return "R_CUDA_ABS32_LO_23", 8
	case KeplerAddressHigh:
		return "R_CUDA_ABS32_HI_23", 8
	case Call47:
		return "R_CUDA_ABS47_34", 16
	case Call55:
		return "R_CUDA_ABS55_16_34", 16
	}
	return fmt.Sprintf("relocation type %d", uint32(k)), 1
}

// String returns a name such as "R_CUDA_64".
func (k RelocationKind) String() string {
	name, _ := k.describe()
	return name
}

func (r *reader) readRelocations() error {
	for _, table := range r.file.Sections {
		section := r.section(table.Info)
		if table.Type != elf.SHT_REL && table.Type != elf.SHT_RELA || section == nil {
			continue
		}
		if _, err := r.contents(table); err != nil {
			return err
		}
		entries, err := r.file.Relocations(table)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			kind, length := RelocationKind(entry.Kind), uint64(len(section.Data))
			_, size := kind.describe()
			if uint64(entry.Symbol) >= uint64(len(r.symbols)) || entry.Offset > length || size > length-entry.Offset {
				return fmt.Errorf("the relocation at %#x in %q names a place or a symbol outside the file", entry.Offset, section.Name)
			}
			section.Relocations = append(section.Relocations, Relocation{
				Offset: entry.Offset, Kind: kind, Symbol: r.symbol(r.symbols[entry.Symbol]),
				Addend: entry.Addend, InPlace: table.Type == elf.SHT_REL,
			})
		}
	}
	return nil
}
