package gpu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"

	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/isa/amd"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
)

// MaxBinaryBytes is the size of the largest binary file that is read.
const MaxBinaryBytes = 4 << 30

// Module is a binary on a device.
type Module struct {
	device *Device
	// parts has an entry for each source file that was linked into the binary.
	parts []*part
}

// A part is one code object. A library has hundreds, so each is placed in
// device memory only when it is first used.
type part struct {
	object  *codeobject.Object
	loaded  *amd.Module
	kernels map[*codeobject.Kernel]*Kernel
}

// Load loads the code that a binary has for this GPU. The binary is a code
// object, an offload bundle, or a HIP executable or library. It must not be
// changed afterwards.
func (d *Device) Load(binary []byte) (*Module, error) {
	objects, err := loadObjects(binary, d.config.Target)
	if err != nil {
		return nil, err
	}
	m := &Module{device: d}
	for _, object := range objects {
		m.parts = append(m.parts, &part{object: object, kernels: map[*codeobject.Kernel]*Kernel{}})
	}
	return m, nil
}

// loadObjects is [codeobject.Load]. If the binary is for another preset, its error says which.
func loadObjects(binary []byte, target string) ([]*codeobject.Object, error) {
	objects, err := codeobject.Load(binary, target)
	if _, wrong := errors.AsType[*codeobject.TargetError](err); wrong {
		if preset, ok := fittingPreset(binary); ok {
			err = fmt.Errorf("%w, or choose a GPU such as %s", err, preset)
		}
	}
	return objects, err
}

// LoadFile is Load for a file.
func (d *Device) LoadFile(path string) (*Module, error) {
	binary, err := ReadBinary(path, d.config.Target)
	if err != nil {
		return nil, err
	}
	m, err := d.Load(binary)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Compile returns the GPU code in a file. If that is HIP, OpenCL or assembly
// source, an installed compiler builds it for target; a binary is only read.
func Compile(ctx context.Context, path, target string) ([]byte, error) {
	if toolchain.IsSource(path) {
		return toolchain.Target(target).CompileKernels(ctx, path)
	}
	return ReadBinary(path, target)
}

// ReadBinary reads a file of compiled GPU code.
func ReadBinary(path, target string) ([]byte, error) {
	if toolchain.IsSource(path) {
		return nil, fmt.Errorf("%s is source code; compile it for %s first", path, target)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > MaxBinaryBytes:
		return nil, fmt.Errorf("%s is larger than %d GiB, the limit for a binary", path, MaxBinaryBytes>>30)
	}
	return os.ReadFile(path)
}

func (m *Module) place(p *part) (err error) {
	if p.loaded != nil {
		return nil
	}
	if p.loaded, err = amd.Load(m.device.memory, p.object); err == nil {
		p.loaded.SetHost(m.device.host)
	}
	return err
}

// find returns the part that has the symbol that name means, placed in memory,
// and the symbol's index in the list that symbols gives for it.
func (m *Module) find(what, name string, symbols func(*codeobject.Object) []string) (*part, int, error) {
	var all []string
	for _, p := range m.parts {
		all = append(all, symbols(p.object)...)
	}
	i, err := findSymbol(what, name, all)
	if err != nil {
		return nil, 0, err
	}
	parts := m.parts
	for ; i >= len(symbols(parts[0].object)); parts = parts[1:] {
		i -= len(symbols(parts[0].object))
	}
	return parts[0], i, m.place(parts[0])
}

func kernelSymbols(object *codeobject.Object) []string {
	symbols := make([]string, len(object.Kernels))
	for i, k := range object.Kernels {
		symbols[i] = k.Name
	}
	return symbols
}

func globalSymbols(object *codeobject.Object) []string {
	symbols := make([]string, len(object.Globals))
	for i, g := range object.Globals {
		symbols[i] = g.Name
	}
	return symbols
}

// Kernel finds a kernel by its plain name ("scale", "ns::scale<float>"), its
// demangled name ("scale(float*, int)") or its mangled name.
func (m *Module) Kernel(name string) (*Kernel, error) {
	p, i, err := m.find("kernel", name, kernelSymbols)
	if err != nil {
		return nil, err
	}
	code := p.object.Kernels[i]
	if p.kernels[code] == nil {
		p.kernels[code] = &Kernel{device: m.device, module: p.loaded, code: code, name: plainName(code.Name), params: parameters(code)}
	}
	return p.kernels[code], nil
}

// Global returns a __device__ or __constant__ variable as an array of T. It is
// named as a kernel is.
func Global[T any](m *Module, name string) (Buffer[T], error) {
	if err := checkElement(reflect.TypeFor[T]()); err != nil {
		return Buffer[T]{}, err
	}
	p, i, err := m.find("global variable", name, globalSymbols)
	if err != nil {
		return Buffer[T]{}, err
	}
	addr, size, err := p.loaded.Global(p.object.Globals[i].Name)
	if err != nil {
		return Buffer[T]{}, err
	}
	if int(size)%sizeOf[T]() != 0 {
		return Buffer[T]{}, fmt.Errorf("global variable %q has %d bytes, which is not a whole number of %v", name, size, reflect.TypeFor[T]())
	}
	return Buffer[T]{&allocation{device: m.device, name: name, addr: addr, global: true}, addr, int(size) / sizeOf[T]()}, nil
}
