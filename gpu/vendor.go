package gpu

import (
	"io"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
)

// A vendor is all that differs between running AMD's code and NVIDIA's.
type vendor interface {
	// open parses the code that a binary has for the device.
	open(binary []byte) ([]object, error)
	// flush prints what the kernels of a device that has stopped still hold.
	flush()
	setHeapSize(bytes uint64) error
}

func newVendor(config *configs.Config, memory *space.Space, stdout, stderr io.Writer) vendor {
	if config.Vendor() == configs.NVIDIA {
		return newNVIDIA(config, memory, stdout, stderr)
	}
	return newAMD(config, memory, stdout, stderr)
}

// An object is the code of one source file: a code object or a cubin.
type object interface {
	kernelSymbols() []string
	globalSymbols() []string
	// place puts it in device memory, where the methods below need it.
	place() (placed, error)
}

// placed is an object in device memory.
type placed interface {
	// kernel takes an index in kernelSymbols.
	kernel(i int) code
	Global(symbol string) (addr space.Addr, size uint64, err error)
	Unload() error
}

// code is a kernel as its binary has it.
type code struct {
	symbol string
	params []parameter
	// attributes lacks Parameters.
	attributes Attributes
	// argumentBytes is the size of the packed arguments.
	argumentBytes int
	newLaunch     func(dispatch) (launch, error)
	// source tells where an instruction of one of its launches came from.
	source func(l launch, inst uint32) Source
}

// A dispatch is a [Geometry] that has been checked, with packed arguments.
type dispatch struct {
	grid, block            isa.Dim
	shared, stack          uint32
	carveout               isa.Carveout
	wideBanks, cooperative bool
	args                   []byte
}

// A launch is a kernel bound to a dispatch.
type launch interface {
	isa.Launch
	// Offset returns an instruction's address, as disassembly shows it.
	Offset(inst uint32) uint64
	// Entry returns the instruction at which every wave begins.
	Entry() uint32
	Release() error
}
