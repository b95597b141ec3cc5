package hip

import (
	"cmp"
	"math/bits"

	"github.com/lockstep/lockstep/gpu/runtime"
)

// A direction is a hipMemcpyKind. As in HIP, the pointers decide, and a wrong
// direction does no harm.
type direction uint32

const (
	hostToHost direction = iota
	hostToDevice
	deviceToHost
	deviceToDevice
	anyDirection
	// withoutUnits is deviceToDevice by a copy engine.
	withoutUnits direction = 1024
)

type (
	region = runtime.Region
	extent = runtime.Extent
)

// A call either waits for its work or does not.
const waiting, async = true, false

func (t *thread) copy(dst, src region, e extent, d direction, h handle, wait bool) error {
	if d > anyDirection && d != withoutUnits {
		return errDirection
	}
	return t.onStream(h, func(s *runtime.Stream) error {
		return t.Copy(runtime.Transfer{Dst: dst, Src: src, Extent: e, NeedsDevice: d != hostToHost && d != anyDirection}, s, wait)
	})
}

func (t *thread) memcpy(dst, src addr, size uint64, d direction) error {
	return t.memcpyWithStream(dst, src, size, d, defaultStream)
}

func (t *thread) memcpyWithStream(dst, src addr, size uint64, d direction, h handle) error {
	return t.copy(region{Addr: dst}, region{Addr: src}, runtime.Bytes(size), d, h, waiting)
}

func (t *thread) memcpyAsync(dst, src addr, size uint64, d direction, h handle) error {
	return t.copy(region{Addr: dst}, region{Addr: src}, runtime.Bytes(size), d, h, async)
}

// memcpyDirected serves the calls that have their direction in their name.
func (t *thread) memcpyDirected(dst, src addr, size uint64) error {
	return t.memcpy(dst, src, size, deviceToDevice)
}

func (t *thread) memcpyDirectedAsync(dst, src addr, size uint64, h handle) error {
	return t.memcpyAsync(dst, src, size, deviceToDevice, h)
}

func (t *thread) copyPeer(dst addr, to int32, src addr, from int32, size uint64, h handle, wait bool) error {
	if err := cmp.Or(t.CheckDevice(int(to)), t.CheckDevice(int(from))); err != nil {
		return err
	}
	return t.copy(region{Addr: dst}, region{Addr: src}, runtime.Bytes(size), deviceToDevice, h, wait)
}

func (t *thread) memcpyPeer(dst addr, to int32, src addr, from int32, size uint64) error {
	return t.copyPeer(dst, to, src, from, size, defaultStream, waiting)
}

func (t *thread) memcpyPeerAsync(dst addr, to int32, src addr, from int32, size uint64, h handle) error {
	return t.copyPeer(dst, to, src, from, size, h, async)
}

func (t *thread) copy2D(dst, src region, width, height uint64, d direction, h handle, wait bool) error {
	if width > min(dst.Pitch, src.Pitch) {
		return runtime.ErrPitch
	}
	return t.copy(dst, src, extent{Width: width, Height: height, Depth: 1}, d, h, wait)
}

func (t *thread) memcpy2D(dst addr, dstPitch uint64, src addr, srcPitch, width, height uint64, d direction) error {
	return t.copy2D(region{Addr: dst, Pitch: dstPitch}, region{Addr: src, Pitch: srcPitch}, width, height, d, defaultStream, waiting)
}

func (t *thread) memcpy2DAsync(dst addr, dstPitch uint64, src addr, srcPitch, width, height uint64, d direction, h handle) error {
	return t.copy2D(region{Addr: dst, Pitch: dstPitch}, region{Addr: src, Pitch: srcPitch}, width, height, d, h, async)
}

// copy3DParameters is hipMemcpy3DParms.
type copy3DParameters struct {
	src, dst  end3D
	extent    extent
	direction direction
}

type end3D struct {
	array   addr
	x, y, z uint64
	pitchedPointer
}

func (e end3D) region() region {
	return region{Addr: e.addr + addr((e.z*e.height+e.y)*e.pitch+e.x), Pitch: e.pitch, Rows: e.height}
}

var errArray = unsupported("copying an array")

func (t *thread) copy3D(parameters in[copy3DParameters], h handle, wait bool) error {
	p, err := parameters.get(t)
	switch {
	case err != nil:
		return err
	case p.src.array != 0 || p.dst.array != 0:
		return errArray
	case p.src.addr == 0 || p.dst.addr == 0:
		return errValue
	}
	return t.copy(p.dst.region(), p.src.region(), p.extent, p.direction, h, wait)
}

func (t *thread) memcpy3D(p in[copy3DParameters]) error { return t.copy3D(p, defaultStream, waiting) }

func (t *thread) memcpy3DAsync(p in[copy3DParameters], h handle) error { return t.copy3D(p, h, async) }

// copy2DParameters is hip_Memcpy2D.
type copy2DParameters struct {
	src, dst      end2D
	width, height uint64
}

type end2D struct {
	x, y                uint64
	memoryType          int32
	host, device, array addr
	pitch               uint64
}

func (e end2D) region(old bool) region {
	start := e.device
	if e.memoryType+bit(old) == hostMemory {
		start = e.host
	}
	if start != 0 {
		start += addr(e.y*e.pitch + e.x)
	}
	return region{Addr: start, Pitch: e.pitch}
}

func (t *thread) copyParam2D(parameters in[copy2DParameters], h handle, wait bool) error {
	p, err := parameters.get(t)
	switch {
	case err != nil:
		return err
	case p.src.array != 0 || p.dst.array != 0:
		return errArray
	}
	return t.copy(p.dst.region(t.old), p.src.region(t.old), extent{Width: p.width, Height: p.height, Depth: 1}, anyDirection, h, wait)
}

func (t *thread) memcpyParam2D(p in[copy2DParameters]) error {
	return t.copyParam2D(p, defaultStream, waiting)
}

func (t *thread) memcpyParam2DAsync(p in[copy2DParameters], h handle) error {
	return t.copyParam2D(p, h, async)
}

// copySymbol copies between other and part of a variable. The direction must
// not say that the variable is on the host.
func (t *thread) copySymbol(symbol, other addr, size, offset uint64, d, natural direction, h handle, wait bool) error {
	at, most, err := t.Variable(symbol)
	switch {
	case err != nil:
		return err
	case offset > most || size > most-offset:
		return errValue
	case d < deviceToDevice && d != natural:
		return errDirection
	}
	dst, src := region{Addr: at + addr(offset)}, region{Addr: other}
	if natural == deviceToHost {
		dst, src = src, dst
	}
	return t.copy(dst, src, runtime.Bytes(size), d, h, wait)
}

func (t *thread) toSymbol(symbol, src addr, size, offset uint64, d direction) error {
	return t.copySymbol(symbol, src, size, offset, d, hostToDevice, defaultStream, waiting)
}

func (t *thread) toSymbolAsync(symbol, src addr, size, offset uint64, d direction, h handle) error {
	return t.copySymbol(symbol, src, size, offset, d, hostToDevice, h, async)
}

func (t *thread) fromSymbol(dst, symbol addr, size, offset uint64, d direction) error {
	return t.copySymbol(symbol, dst, size, offset, d, deviceToHost, defaultStream, waiting)
}

func (t *thread) fromSymbolAsync(dst, symbol addr, size, offset uint64, d direction, h handle) error {
	return t.copySymbol(symbol, dst, size, offset, d, deviceToHost, h, async)
}

func (t *thread) fill(dst region, e extent, pattern []byte, h handle, wait bool) error {
	return t.onStream(h, func(s *runtime.Stream) error { return t.Fill(dst, e, pattern, s, wait) })
}

// An element is what a fill repeats. Those that take an int use its low byte.
type element interface{ uint8 | uint16 | uint32 }

func fillElements[T element](t *thread, dst addr, v T, count uint64, h handle, wait bool) error {
	pattern := bytesOf(&v)
	over, size := bits.Mul64(count, uint64(len(pattern)))
	if over != 0 {
		return errValue
	}
	return t.fill(region{Addr: dst}, runtime.Bytes(size), pattern, h, wait)
}

func memset[T element](t *thread, dst addr, v T, count uint64) error {
	return fillElements(t, dst, v, count, defaultStream, waiting)
}

func memsetAsync[T element](t *thread, dst addr, v T, count uint64, h handle) error {
	return fillElements(t, dst, v, count, h, async)
}

func (t *thread) memset2D(dst addr, pitch uint64, v uint8, width, height uint64) error {
	return t.memset3D(pitchedPointer{addr: dst, pitch: pitch}, v, extent{Width: width, Height: height, Depth: 1})
}

func (t *thread) memset2DAsync(dst addr, pitch uint64, v uint8, width, height uint64, h handle) error {
	return t.memset3DAsync(pitchedPointer{addr: dst, pitch: pitch}, v, extent{Width: width, Height: height, Depth: 1}, h)
}

func (t *thread) memset3D(dst pitchedPointer, v uint8, e extent) error {
	return t.fill(end3D{pitchedPointer: dst}.region(), e, []byte{v}, defaultStream, waiting)
}

func (t *thread) memset3DAsync(dst pitchedPointer, v uint8, e extent, h handle) error {
	return t.fill(end3D{pitchedPointer: dst}.region(), e, []byte{v}, h, async)
}
