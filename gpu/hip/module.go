package hip

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/gpu/runtime"
)

// fatBinary is what a program's constructor registers for each source file.
type fatBinary struct {
	magic, _ uint32
	bundle   addr
}

// registered ends the run if a registration failed, since it returns no error.
func (t *thread) registered(v value, err error) value {
	if err != nil {
		t.Fail(fmt.Errorf("cannot register the program's GPU code: %w", err))
	}
	return v
}

func (t *thread) registerFatBinary(wrapper in[fatBinary]) value {
	const magic = 0x48495046
	w, err := wrapper.get(t)
	if err != nil || w.magic != magic {
		return t.registered(0, errors.New("it is not in the form that clang gives it"))
	}
	m, err := t.RegisterModule(func(host runtime.Host) ([]byte, error) { return readImage(host, w.bundle) })
	return t.registered(value(m), err)
}

// unregisterFatBinary is called at exit, while the program can still run callbacks
// and print for its kernels.
func (t *thread) unregisterFatBinary(m handle) value {
	_ = t.UnloadModule(m) // it returns nothing
	return 0
}

func (t *thread) registerFunction(m handle, stub addr, _, name cString) value {
	text, err := name.get(t)
	return t.registered(0, cmp.Or(err, t.RegisterKernel(m, stub, text)))
}

func (t *thread) registerVariable(m handle, twin addr, _, name cString) value {
	text, err := name.get(t)
	return t.registered(0, cmp.Or(err, t.RegisterVariable(m, twin, text)))
}

func (t *thread) registerManaged(m handle, pointer out[addr], initial addr, name cString, size uint64) value {
	text, err := name.get(t)
	return t.registered(0, cmp.Or(err, pointer.make(t, func() (addr, error) { return t.RegisterManaged(m, initial, text, size) })))
}

// registerImage lets a program that only declares a texture or a surface start.
// Every call that would use one is refused.
func (t *thread) registerImage() value { return 0 }

func (t *thread) symbolAddress(to out[addr], symbol addr) error {
	at, _, err := t.Variable(symbol)
	return to.set(t, at, err)
}

func (t *thread) symbolSize(to out[uint64], symbol addr) error {
	_, size, err := t.Variable(symbol)
	return to.set(t, size, err)
}

func (t *thread) loadModule(to out[handle], path cString) error {
	return to.make(t, func() (handle, error) {
		name, err := path.get(t)
		if err != nil {
			return 0, err
		}
		d, _ := t.Properties(t.Current)
		data, err := gpu.ReadBinary(t.channel.Resolve(name), d.Target)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return 0, errFileNotFound
		} else if err != nil {
			return 0, &runtime.Refusal{Reason: errImage, Cause: err}
		}
		return t.LoadModule(data)
	})
}

// loadModuleData also serves hipModuleLoadDataEx, whose options HIP ignores.
func (t *thread) loadModuleData(to out[handle], start addr) error {
	if start == 0 {
		return errValue
	}
	return to.make(t, func() (handle, error) {
		data, err := readImage(t.Host, start)
		if err != nil {
			return 0, &runtime.Refusal{Reason: errImage, Cause: err}
		}
		return t.LoadModule(data)
	})
}

func (t *thread) unloadModule(m handle) error { return t.UnloadModule(m) }

func (t *thread) moduleFunction(to out[handle], m handle, name cString) error {
	text, err := name.get(t)
	if err != nil {
		return err
	}
	return to.make(t, func() (handle, error) { return t.ModuleKernel(m, text) })
}

func (t *thread) moduleGlobal(to out[addr], size out[uint64], m handle, name cString) error {
	text, err := name.get(t)
	if err != nil {
		return err
	}
	at, bytes, err := t.ModuleVariable(m, text)
	if err == nil {
		to.offer(t, at)
		size.offer(t, bytes)
	}
	return err
}

func (t *thread) functionBySymbol(to out[handle], s stub) error {
	return to.make(t, func() (handle, error) { return t.Kernel(addr(s)) })
}

// A kernel is named by its stub, or by a handle from the module API.
type kernel interface {
	find(t *thread) (*runtime.Function, error)
}

type (
	stub     addr
	function handle
)

func (f function) find(t *thread) (*runtime.Function, error) { return t.Function(handle(f)) }

func (s stub) find(t *thread) (*runtime.Function, error) {
	h, err := t.Kernel(addr(s))
	if err != nil {
		return nil, err
	}
	return t.Function(h)
}

func kernelName[K kernel](t *thread, k K) value {
	f, err := k.find(t)
	if err != nil {
		return 0
	}
	return t.text(f.Symbol)
}

// functionAttributes is hipFuncAttributes.
type functionAttributes struct {
	binaryVersion, _                                          int32
	_, localSizeBytes                                         uint64
	maxDynamicSharedSizeBytes, maxThreadsPerBlock, numRegs, _ int32
	ptxVersion                                                int32
	sharedSizeBytes                                           uint64
}

func (t *thread) attributesOf(k kernel) (functionAttributes, error) {
	f, err := k.find(t)
	if err != nil {
		return functionAttributes{}, err
	}
	p, err := t.properties(int32(t.Current))
	return functionAttributes{
		binaryVersion: p.major*10 + p.minor, ptxVersion: p.major*10 + p.minor,
		localSizeBytes: uint64(f.PrivateBytes), sharedSizeBytes: uint64(f.SharedBytes), numRegs: int32(f.Registers),
		maxDynamicSharedSizeBytes: int32(p.sharedMemPerBlock) - int32(f.SharedBytes), maxThreadsPerBlock: int32(f.MaxBlock),
	}, err
}

func (t *thread) getFunctionAttributes(to out[functionAttributes], s stub) error {
	a, err := t.attributesOf(s)
	return to.set(t, a, err)
}

func (t *thread) getFunctionAttribute(to out[int32], attribute uint32, f function) error {
	a, err := t.attributesOf(f)
	// The index is a hipFunction_attribute.
	values := []int32{
		a.maxThreadsPerBlock, int32(a.sharedSizeBytes), 0, int32(a.localSizeBytes), a.numRegs,
		a.ptxVersion, a.binaryVersion, 0, a.maxDynamicSharedSizeBytes, 0,
	}
	if int(attribute) >= len(values) {
		return errValue
	}
	return to.set(t, values[attribute], err)
}

// setFunctionAttribute only checks, since a kernel may always use all the shared memory.
func (t *thread) setFunctionAttribute(s stub, attribute uint32, v int32) error {
	const maxDynamicShared, carveout = 8, 9
	a, err := t.attributesOf(s)
	return cmp.Or(err, require(attribute == maxDynamicShared && 0 <= v && v <= a.maxDynamicSharedSizeBytes || attribute == carveout && -1 <= v && v <= 100))
}

func (t *thread) setFunctionCacheConfig(s stub, config uint32) error {
	_, err := s.find(t)
	return cmp.Or(err, t.setCacheConfig(config))
}

func (t *thread) setFunctionSharedConfig(s stub, config uint32) error {
	_, err := s.find(t)
	return cmp.Or(err, t.setSharedConfig(config))
}

// residentBlocks and bestBlock also serve the calls that add flags, which
// concern only NVIDIA's caches.
func residentBlocks[K kernel](t *thread, to out[int32], k K, block int32, shared uint64) error {
	f, err := k.find(t)
	if err != nil {
		return err
	}
	return to.set(t, int32(f.Resident(int(block), shared)), require(block > 0))
}

func bestBlock[K kernel](t *thread, gridTo, blockTo out[int32], k K, shared uint64, limit int32) error {
	f, err := k.find(t)
	if err != nil {
		return err
	}
	grid, block := t.BestBlock(f, shared, int(limit))
	return cmp.Or(gridTo.set(t, int32(grid)), blockTo.set(t, int32(block)))
}
