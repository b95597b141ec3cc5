package hip

import (
	"cmp"

	"github.com/lockstep/lockstep/gpu/runtime"
)

// Flags of allocations. All host memory is portable, mapped and coherent.
const (
	hostCoherent, hostNonCoherent = 0x4000_0000, 0x8000_0000
	hostFlags                     = 0xe000_0007
	registerFlags                 = 0xf
	attachGlobal, attachHost      = 1, 2
	attachSingle                  = 4
	lastDeviceFlag                = 4
	// cpuDevice stands for the host in advice about managed memory.
	cpuDevice = -1
)

// pitchedPointer is hipPitchedPtr.
type pitchedPointer struct {
	addr                 addr
	pitch, width, height uint64
}

func (t *thread) alloc(to out[addr], kind runtime.Kind, size uint64, flags uint32, valid bool) error {
	if !valid {
		return errValue
	}
	return to.make(t, func() (addr, error) { return t.Alloc(kind, size, flags) })
}

func (t *thread) malloc(to out[addr], size uint64) error { return t.mallocWithFlags(to, size, 0) }

func (t *thread) mallocWithFlags(to out[addr], size uint64, flags uint32) error {
	return t.alloc(to, runtime.Device, size, flags, flags <= lastDeviceFlag)
}

func (t *thread) mallocHost(to out[addr], size uint64) error { return t.hostMalloc(to, size, 0) }

func (t *thread) hostMalloc(to out[addr], size uint64, flags uint32) error {
	const both = hostCoherent | hostNonCoherent
	return t.alloc(to, runtime.Pinned, size, flags, flags&^hostFlags == 0 && flags&both != both)
}

func (t *thread) mallocManaged(to out[addr], size uint64, flags uint32) error {
	return t.alloc(to, runtime.Managed, size, flags, size > 0 && (flags == attachGlobal || flags == attachHost))
}

func (t *thread) mallocAsync(to out[addr], size uint64, h handle) error {
	return t.onStream(h, func(s *runtime.Stream) error {
		defer t.Visit(s.Device)()
		return t.malloc(to, size)
	})
}

func (t *thread) mallocPitch(to out[addr], pitch out[uint64], width, height uint64) error {
	if pitch == 0 {
		return errValue
	}
	return to.make(t, func() (addr, error) {
		at, rowBytes, err := t.AllocPitched(runtime.Extent{Width: width, Height: height, Depth: 1})
		return at, pitch.set(t, rowBytes, err)
	})
}

func (t *thread) allocPitch(to out[addr], pitch out[uint64], width, height uint64, element uint32) error {
	if width == 0 || height == 0 || element != 4 && element != 8 && element != 16 {
		return errValue
	}
	return t.mallocPitch(to, pitch, width, height)
}

func (t *thread) malloc3D(to out[pitchedPointer], e runtime.Extent) error {
	return to.make(t, func() (pitchedPointer, error) {
		at, pitch, err := t.AllocPitched(e)
		return pitchedPointer{at, pitch, e.Width, e.Height}, err
	})
}

// free takes every kind of allocation, as HIP's does.
func (t *thread) free(at addr) error { return t.Free(at) }

func (t *thread) hostFree(at addr) error {
	if t.Find(at).Kind == runtime.Device {
		return errValue
	}
	return t.Free(at)
}

func (t *thread) freeAsync(at addr, h handle) error {
	return t.onStream(h, func(s *runtime.Stream) error { return t.FreeAfter(at, s) })
}

func (t *thread) hostRegister(at addr, size uint64, flags uint32) error {
	if flags&^registerFlags != 0 {
		return errValue
	}
	return t.Register(at, size, flags)
}

func (t *thread) hostUnregister(at addr) error {
	if at == 0 {
		return errValue
	}
	return t.Unregister(at)
}

// known returns the allocation that holds an address.
func (t *thread) known(at addr) (runtime.Allocation, error) {
	a := t.Find(at)
	return a, require(a.Kind != runtime.Pageable)
}

func (t *thread) devicePointer(to out[addr], at addr, flags uint32) error {
	if _, err := t.known(at); err != nil || flags != 0 {
		return errValue
	}
	return to.make(t, func() (addr, error) { return t.DeviceAddr(at) })
}

func (t *thread) hostFlags(to out[uint32], at addr) error {
	a, err := t.known(at)
	return to.set(t, a.Flags, err, require(a.Kind != runtime.Device))
}

func (t *thread) memoryInfo(free, total out[uint64]) error {
	d, err := t.Properties(t.Current)
	free.offer(t, t.FreeBytes())
	total.offer(t, d.MemoryBytes)
	return err
}

func (t *thread) allocationSize(at addr, to out[uint64]) error {
	a, err := t.known(at)
	return to.set(t, a.Size, err)
}

func (t *thread) addressRange(start out[addr], size out[uint64], at addr) error {
	a, err := t.known(at)
	if err != nil {
		return runtime.ErrNotFound
	}
	start.offer(t, a.Addr)
	size.offer(t, a.Size)
	return nil
}

// pointerAttributes is hipPointerAttribute_t.
type pointerAttributes struct {
	memoryType, device         int32
	devicePointer, hostPointer addr
	isManaged                  int32
	allocationFlags            uint32
}

// The values of hipMemoryType in HIP 6. The first two were one less in HIP 5,
// which had no others for these.
const (
	hostMemory = 1 + iota
	deviceMemory
	managedMemory
)

func (t *thread) pointer(at addr) (p pointerAttributes, err error) {
	a := t.Find(at)
	p = pointerAttributes{hostMemory, int32(a.Device), at, at, bit(a.Kind == runtime.Managed), a.Flags}
	switch {
	case a.Kind == runtime.Pageable:
		const noDevice = -2
		return pointerAttributes{device: noDevice}, require(!t.old && at != 0)
	case a.Kind == runtime.Device:
		p.memoryType, p.hostPointer = deviceMemory, 0
	case a.Kind == runtime.Managed && !t.old:
		p.memoryType = managedMemory
	}
	p.memoryType -= bit(t.old)
	p.devicePointer, err = t.DeviceAddr(at)
	return p, err
}

func (t *thread) getPointerAttributes(to out[pointerAttributes], at addr) error {
	p, err := t.pointer(at)
	return to.set(t, p, err)
}

func (t *thread) getPointerAttribute(to addr, attribute uint32, at addr) error {
	a, err := t.known(at)
	p, pointerErr := t.pointer(at)
	// The keys are hipPointer_attribute.
	words := map[uint32]int32{2: p.memoryType, 8: p.isManaged, 9: p.device, 13: 1}
	addresses := map[uint32]addr{3: p.devicePointer, 4: p.hostPointer, 11: a.Addr, 12: addr(a.Size)}
	if v, ok := words[attribute]; ok {
		return out[int32](to).set(t, v, err, pointerErr)
	} else if v, ok := addresses[attribute]; ok {
		return out[addr](to).set(t, v, err, pointerErr)
	}
	return unsupported("this attribute")
}

// hint checks advice about managed memory. That never moves, so it needs none.
func (t *thread) hint(at addr, size uint64, device int32) error {
	a, err := t.known(at)
	if err = cmp.Or(err, require(size > 0 && a.Holds(at, size))); err != nil || device == cpuDevice {
		return err
	}
	return t.CheckDevice(int(device))
}

func (t *thread) prefetch(at addr, size uint64, device int32, h handle) error {
	return t.onStream(h, func(*runtime.Stream) error { return t.hint(at, size, device) })
}

func (t *thread) advise(at addr, size uint64, advice uint32, device int32) error {
	// The advice for which a device is given, and the rest.
	switch advice {
	case 3, 5, 6:
		return t.hint(at, size, device)
	case 1, 2, 4, 100, 101:
		return t.hint(at, size, cpuDevice)
	}
	return errValue
}

func (t *thread) attach(h handle, at addr, size uint64, flags uint32) error {
	return cmp.Or(require(flags == attachGlobal || flags == attachHost || flags == attachSingle), t.prefetch(at, max(size, 1), cpuDevice, h))
}
