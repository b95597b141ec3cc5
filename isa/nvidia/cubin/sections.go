package cubin

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

// The bits of a symbol's st_other.
const (
	symbolManaged = 0x04
	symbolKernel  = 0x10
)

func (r *reader) readSections() (err error) {
	for i, s := range r.file.Sections {
		if s.Flags&elf.SHF_ALLOC == 0 || strings.HasPrefix(s.Name, ".nv.merc.") {
			continue
		}
		if s.FileSize > MaxSize {
			return fmt.Errorf("section %q is larger than the limit of %d GiB", s.Name, MaxSize>>30)
		}
		section := &Section{Name: s.Name, Size: s.FileSize, Align: s.Addralign}
		if s.Type != elf.SHT_NOBITS {
			if section.Data, err = r.contents(s); err != nil {
				return err
			}
		}
		r.sections[i] = section
		if name, ok := strings.CutPrefix(s.Name, ".text."); ok {
			// Later compilers leave these counts zero, and state them in attributes.
			function := &Function{Name: name, Code: section, Registers: s.Info >> 24, Barriers: uint32(s.Flags >> 20 & 0x1f)}
			r.functions[uint32(i)] = function
			r.object.Functions = append(r.object.Functions, function)
		}
	}
	return nil
}

func (r *reader) symbol(s binfile.Symbol) Symbol {
	return Symbol{Name: s.Name, Section: r.section(uint32(s.Section)), Offset: s.Value, Size: s.Size, Managed: s.Other&symbolManaged != 0}
}

func (r *reader) readSymbols() (err error) {
	table := r.file.SectionByType(elf.SHT_SYMTAB)
	if table == nil {
		return errors.New("it has no symbol table")
	}
	if r.symbols, err = r.file.Symbols(table); err != nil {
		return err
	}
	for _, entry := range r.symbols {
		s, function := r.symbol(entry), r.functions[uint32(entry.Section)]
		isCode := entry.Kind == elf.STT_FUNC && function != nil
		switch {
		case !isCode && (entry.Kind != elf.STT_OBJECT || s.Section == nil || !holdsGlobals(s.Section.Name)):
		case s.Offset > s.Section.Size || s.Size > s.Section.Size-s.Offset || isCode && len(s.Section.Data) == 0:
			return fmt.Errorf("symbol %q is outside its section", s.Name)
		case !isCode:
			r.object.Globals = append(r.object.Globals, s)
		case entry.Other&symbolKernel != 0:
			function.Kernel = &Kernel{}
		case s.Offset > 0:
			function.Subroutines = append(function.Subroutines, s)
		}
	}
	for _, function := range r.object.Functions {
		slices.SortStableFunc(function.Subroutines, func(a, b Symbol) int { return cmp.Compare(a.Offset, b.Offset) })
	}
	return nil
}

func holdsGlobals(section string) bool {
	return strings.HasPrefix(section, ".nv.global") || section == ".nv.constant3"
}

// assignSections gives each section of data to the function that its header
// names, or else to the object.
func (r *reader) assignSections() error {
	for i, section := range r.sections {
		if section == nil {
			continue
		}
		owner := r.functions[r.file.Sections[i].Info]
		inKernel := owner != nil && owner.Kernel != nil
		switch is := func(prefix string) bool { return strings.HasPrefix(section.Name, prefix) }; {
		case is(".nv.global"):
			r.object.Memory = append(r.object.Memory, section)
		case is(".nv.shared.") && inKernel:
			owner.Kernel.SharedSize = section.Size
		case is(".nv.local.") && inKernel:
			owner.Kernel.LocalSize = section.Size
		case is(bankPrefix):
			bank, err := bankOf(section)
			if err != nil {
				return err
			}
			if owner != nil {
				owner.Banks = append(owner.Banks, bank)
			} else {
				r.object.Banks = append(r.object.Banks, bank)
			}
		}
	}
	return nil
}

const bankPrefix = ".nv.constant"

// bankOf reads a name such as ".nv.constant0.saxpy".
func bankOf(section *Section) (Bank, error) {
	// An instruction has five bits for a bank's number, and sixteen for an offset.
	const numberBits, largest = 5, 64 << 10
	digits, _, _ := strings.Cut(strings.TrimPrefix(section.Name, bankPrefix), ".")
	number, err := strconv.ParseUint(digits, 10, numberBits)
	if err != nil || section.Size > largest {
		return Bank{}, fmt.Errorf("section %q is no constant bank from 0 to 31 of at most 64 KiB", section.Name)
	}
	return Bank{int(number), section}, nil
}
