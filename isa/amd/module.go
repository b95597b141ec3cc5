// Package amd runs gfx942 kernels: it places a code object in device memory,
// binds a kernel to a grid and arguments, sets up waves, and executes their
// control and memory instructions. Packages salu, valu and matrix supply the
// arithmetic.
//
// An instruction completes as it executes, so a missing s_waitcnt or s_nop goes
// unnoticed. There is no trap handler, no GDS and no message to the host.
package amd

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/isa/amd/insts"
	"github.com/lockstep/lockstep/mem/space"
)

const target = insts.GFX942

// Module is a code object in device memory.
type Module struct {
	memory *space.Space
	object *codeobject.Object
	base   space.Addr
	// programs holds the kernels that have been launched.
	programs map[*codeobject.Kernel]*program
	launches uint64
}

// Load places a code object in memory and relocates it.
func Load(memory *space.Space, object *codeobject.Object) (*Module, error) {
	if !object.Target.RunsOn(target.String()) {
		return nil, &codeobject.TargetError{Want: target.String(), Have: []string{object.Target.String()}}
	}
	base, err := memory.AllocSystem(object.Size, "the binary's code and globals")
	if err != nil {
		return nil, err
	}
	image, err := object.Image(uint64(base))
	if err == nil {
		err = memory.Write(base, image)
	}
	if err != nil {
		return nil, errors.Join(err, memory.Free(base))
	}
	return &Module{memory: memory, object: object, base: base, programs: map[*codeobject.Kernel]*program{}}, nil
}

// Global returns the address and size of a device variable, by its mangled name.
func (m *Module) Global(name string) (addr space.Addr, size uint64, err error) {
	for _, g := range m.object.Globals {
		if g.Name == name {
			return m.base + space.Addr(g.Addr), g.Size, nil
		}
	}
	return 0, 0, fmt.Errorf("the binary has no device variable %q", name)
}

// Unload frees the module's memory. Its launches must not run afterwards.
func (m *Module) Unload() error { return m.memory.Free(m.base) }
