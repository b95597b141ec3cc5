// Package cubin reads NVIDIA binaries: cubins, the fat binaries that hold a cubin
// or PTX for each target, and the host programs that hold those. It only parses:
// it places nothing in memory, applies no relocation, and does not interpret PTX.
// Textures, surfaces, and debugging information other than lines, are left out.
//
// A cubin has no addresses. Each function, constant bank and run of variables is
// a section of its own, and a place is a section and an offset in it.
//
// NVIDIA does not publish the format. What is read here comes from LLVM,
// CuAssembler and compiled kernels.
package cubin

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

var le = binary.LittleEndian

// Object is one linked cubin. It refers to the bytes it was parsed from.
type Object struct {
	// Source is the PTX that Load had assembled, and otherwise the Target.
	Target, Source Target
	// Virtual is the compute_80, or the like, that it was compiled from.
	Virtual SM
	// Narrow marks code with 32-bit pointers, which old toolkits built for 32-bit hosts.
	Narrow bool
	// Functions, which include the kernels, are in file order.
	Functions []*Function
	// Banks are those that all functions share: 3 has the __constant__
	// variables, and 4 the addresses of globals and of functions like vprintf.
	Banks []Bank
	// Memory is the sections of global memory.
	Memory []*Section
	// Globals are the variables in Memory and in Banks.
	Globals []Symbol

	lines func() lineTable
}

// Section is a function's code, a constant bank, or a run of variables.
type Section struct {
	Name string
	// Data has Size bytes, or none if they are all zero.
	Data        []byte
	Size, Align uint64
	Relocations []Relocation
}

// Bank is a constant bank, which instructions address as c[Number][offset].
type Bank struct {
	Number int
	*Section
}

// Symbol is a function or a variable, under its mangled name.
type Symbol struct {
	Name string
	// Section is nil for what the driver supplies, such as vprintf.
	Section      *Section
	Offset, Size uint64
	// Managed marks a variable that the host addresses too.
	Managed bool
}

// Function is a kernel, or a device function that was compiled separately.
type Function struct {
	Name string
	Code *Section
	// Subroutines are the functions that the compiler copied to the end of
	// Code, in the order of their offsets.
	Subroutines []Symbol
	// Registers counts those of a thread, and Barriers those of a block.
	Registers, Barriers uint32
	// FrameSize is the function's own part of a thread's stack, in bytes.
	FrameSize uint32
	// Banks are the function's own: 0 has a launch's sizes and parameters, and
	// 2 the compiler's constants and jump tables.
	Banks []Bank
	// Kernel is nil for a device function.
	Kernel *Kernel
}

// Kernel is what a launch needs to know. Sizes are in bytes.
type Kernel struct {
	// SharedSize is a block's static shared memory. On sm_90 it includes the
	// first KiB, which is the system's.
	SharedSize uint64
	// StackSize is the local memory that a thread's frames need, and LocalSize
	// what it has beside them. The compiler counts no frame of a recursive
	// function, and the linker gives UnknownStack.
	StackSize uint32
	LocalSize uint64
	// Params are in source order. They lie within the ParamSize bytes that
	// start at ParamBase in bank 0.
	Params               []Param
	ParamBase, ParamSize uint32
	// MaxBlock, whose product is the limit, and RequiredBlock are zero unless
	// the source bounds or fixes the size of a block.
	MaxBlock, RequiredBlock [3]uint32
	// Cluster is the blocks of a cluster, or zero unless the source fixes that.
	Cluster [3]uint32
}

// UnknownStack is the StackSize of a kernel whose calls have no known depth.
const UnknownStack = 1<<32 - 1

// Param is a parameter's place, from Kernel.ParamBase.
type Param struct{ Offset, Size uint32 }

// Limits on a cubin.
const (
	// MaxSize bounds each section, zero-filled variables included.
	MaxSize = 64 << 30
	// MaxSections is as many as a symbol can name. A kernel takes three to six.
	MaxSections = int(elf.SHN_LORESERVE)
)

// Parse reads one bare cubin, for any target. Load takes every kind of file.
func Parse(data []byte) (*Object, error) {
	f, err := binfile.OpenELF(data)
	switch {
	case err != nil:
		return nil, err
	case f.Machine != elf.EM_CUDA:
		return nil, fmt.Errorf("not a cubin: it is an ELF file for %v", f.Machine)
	case f.ABIVersion != 7 && f.ABIVersion != 8:
		return nil, fmt.Errorf("the cubin has ABI version %d, and only 7 and 8 are supported; compile it with CUDA 11 or 12", f.ABIVersion)
	case f.Type == elf.ET_REL:
		return nil, errUnlinked
	case len(f.Sections) > MaxSections:
		return nil, fmt.Errorf("the cubin has %d sections, and the limit is %d; split its source file", len(f.Sections), MaxSections)
	}
	r := &reader{
		file: f, object: &Object{Target: targetOf(f), Source: targetOf(f), Virtual: virtualOf(f), Narrow: f.Class == elf.ELFCLASS32},
		sections: make([]*Section, len(f.Sections)), functions: map[uint32]*Function{},
	}
	for _, read := range []func() error{r.readSections, r.readSymbols, r.assignSections, r.readRelocations, r.readAttributes} {
		if err := read(); err != nil {
			return nil, fmt.Errorf("damaged cubin: %w", err)
		}
	}
	r.object.lines = func() lineTable { return lineTable{} }
	if f.DebugSection(binfile.LineSection) != nil {
		r.object.lines = sync.OnceValue(r.readLines)
	}
	return r.object, nil
}

// A reader holds what the parts of a file refer to by number.
type reader struct {
	file    *binfile.ELF
	object  *Object
	symbols []binfile.Symbol
	// Both go by a section's index. Only what a GPU loads is among the sections.
	sections  []*Section
	functions map[uint32]*Function
	// claimed counts the bytes of the sections read so far.
	claimed uint64
}

// contents returns a section's bytes. Refusing more than the file holds keeps
// the work in proportion to its size.
func (r *reader) contents(s *elf.Section) ([]byte, error) {
	data, err := r.file.Contents(s)
	if r.claimed += uint64(len(data)); r.claimed > uint64(len(r.file.Data)) {
		return nil, errors.New("its sections overlap")
	}
	return data, err
}

// section returns the loaded section with an index, or nil.
func (r *reader) section(index uint32) *Section {
	if uint64(index) >= uint64(len(r.sections)) {
		return nil
	}
	return r.sections[index]
}
