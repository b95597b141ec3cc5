package gpu

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/timing"
)

type (
	// Fault is a kernel's own error: a bad address, a trap, or an instruction that
	// Lockstep does not support.
	Fault = isa.Fault
	// Hang reports that no wave can ever finish, and who waits for what.
	Hang = timing.Hang
)

// ErrCycleLimit reports that [Options].MaxCycles was reached.
var ErrCycleLimit = timing.ErrCycleLimit

// KernelError reports a launch that was cut short. The device's [Result] has
// its figures so far, and the device can launch no more.
type KernelError struct {
	// Launch counts from 1. It is 0, and Kernel empty, if only a copy was under way.
	Kernel string
	Launch int
	// Err is a [*Fault], a [*Hang], [ErrCycleLimit], or the context's error.
	Err error
	// Source is where a fault's instruction came from, if the binary says.
	Source Source
}

func (e *KernelError) Error() string {
	reason := e.Err.Error()
	if errors.Is(e.Err, context.Canceled) {
		reason = "interrupted"
	}
	if e.Launch == 0 {
		return reason
	}
	if e.Source.Line > 0 {
		reason += fmt.Sprintf("\n  from %s:%d", e.Source.File, e.Source.Line)
	}
	return fmt.Sprintf("kernel %s (launch %d): %s", e.Kernel, e.Launch, reason)
}

func (e *KernelError) Unwrap() error { return e.Err }

// Kernel is a function that can be launched on a device.
type Kernel struct {
	device *Device
	code
	name string
	// profile is nil until the first launch.
	profile *profile
	// spelt is nil until spellings is called.
	spelt []string
}

// Name returns the kernel's plain name.
func (k *Kernel) Name() string { return k.name }

// Launch runs the kernel to its end, and all else that is queued. The arguments are the kernel's own; the
// hidden ones are supplied.
//
//   - A pointer takes a [Buffer], an [Addr] or nil.
//   - An int, a uint or a float64, as untyped constants are, is converted to the
//     parameter's type and must be in its range. Where the binary gives only a
//     size, as for extern "C", an integer stays an integer and a float a float.
//     There a cubin cannot tell a pointer from 8 other bytes, and takes either.
//   - Any other number, a struct, an array or a []byte is passed as it is, and
//     must have the parameter's size.
//   - An OpenCL __local pointer takes its size in bytes.
func (k *Kernel) Launch(ctx context.Context, geometry Geometry, args ...any) error {
	if err := k.device.stream.Launch(k, geometry, args...); err != nil {
		return err
	}
	return k.device.Sync(ctx)
}

// Occupancy returns how many blocks, with so much dynamic shared memory, a
// compute unit holds at once.
func (k *Kernel) Occupancy(block Dim, shared int) (Occupancy, error) {
	return k.OccupancyOf(Geometry{Block: block, Shared: shared})
}

// OccupancyOf is [Kernel.Occupancy] with a geometry's carve-out too. Its grid is ignored.
func (k *Kernel) OccupancyOf(g Geometry) (Occupancy, error) {
	launch, _, err := k.prepare(Geometry{Grid: Dim{1}, Block: g.Block, Shared: g.Shared, Carveout: g.Carveout}, make([]byte, k.argumentBytes))
	if err != nil {
		return Occupancy{}, err
	}
	most, err := timing.OccupancyOf(&k.device.config, launch.Resources(), math.MaxUint64)
	return k.device.occupancyOf(most, launch.Resources()), errors.Join(err, launch.Release())
}

// Check reports why Launch would refuse this geometry or these arguments, and
// runs nothing.
func (k *Kernel) Check(geometry Geometry, args ...any) error {
	launch, _, err := k.bind(geometry, args)
	if err != nil {
		return err
	}
	return launch.Release()
}

func (k *Kernel) refuse(err error) error { return fmt.Errorf("kernel %s: %w", k.name, err) }

func (k *Kernel) bind(geometry Geometry, args []any) (launch, isa.Dim, error) {
	packed, err := k.pack(args)
	if err != nil {
		return nil, isa.Dim{}, k.refuse(err)
	}
	return k.prepare(geometry, packed)
}

func (k *Kernel) prepare(geometry Geometry, packed []byte) (launch, isa.Dim, error) {
	d, err := geometry.dispatch(&k.device.config)
	if err != nil {
		return nil, d.block, k.refuse(err)
	}
	d.args = packed
	launch, err := k.newLaunch(d)
	if err != nil {
		return nil, d.block, k.refuse(err)
	}
	if _, err := timing.OccupancyOf(&k.device.config, launch.Resources(), 1); err != nil {
		return nil, d.block, errors.Join(k.refuse(err), launch.Release())
	}
	return launch, d.block, nil
}
