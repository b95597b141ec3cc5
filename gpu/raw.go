package gpu

import (
	"github.com/lockstep/lockstep/isa/amd"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/mem/space"
)

// This file serves host runtimes, which have addresses and bytes where Go
// programs have types.

// TargetError says that a binary has GPU code, but none for this GPU.
type TargetError = codeobject.TargetError

// Memory returns the device's address space.
func (d *Device) Memory() *space.Space { return d.memory }

// Unload frees the module's code and variables. None of its kernels may be
// queued, or launched afterwards.
func (m *Module) Unload() error {
	for _, p := range m.parts {
		if p.loaded != nil {
			if err := p.loaded.Unload(); err != nil {
				return err
			}
		}
	}
	m.parts = nil
	return nil
}

// Parameter is the place of one of a kernel's own arguments.
type Parameter struct {
	Offset, Size int
	// Pointer says that it takes an [Addr]. Any other takes a []byte.
	Pointer bool
}

// Attributes is what a kernel's binary says about it.
type Attributes struct {
	// Parameters is nil, and Described false, for hand-written assembly that has
	// no metadata. Such a kernel takes all its arguments as one []byte.
	Parameters []Parameter
	Described  bool
	// MaxBlock is the most threads in a block.
	MaxBlock int
	// Registers and PrivateBytes are those of a thread, and SharedBytes the static
	// shared memory of a block.
	Registers, PrivateBytes, SharedBytes int
}

// Attributes describes the kernel.
func (k *Kernel) Attributes() Attributes {
	d := k.code.Descriptor
	a := Attributes{
		Described: k.code.HasMetadata, MaxBlock: amd.MaxBlock,
		Registers: d.VGPRs, PrivateBytes: int(d.PrivateSegmentSize), SharedBytes: int(d.GroupSegmentSize),
	}
	if a.Described {
		a.Registers = int(k.code.VGPRCount)
	}
	if most := int(k.code.MaxWorkgroupSize); most != 0 {
		a.MaxBlock = min(a.MaxBlock, most)
	}
	for _, p := range k.params {
		a.Parameters = append(a.Parameters, Parameter{int(p.Offset), int(p.Size), p.Kind == codeobject.GlobalBuffer})
	}
	return a
}
