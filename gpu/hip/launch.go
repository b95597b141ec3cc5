package hip

import (
	"cmp"

	"github.com/lockstep/lockstep/gpu/runtime"
)

type dim = runtime.Dim

// A request is a launch, however it was asked for.
type request struct {
	runtime.Launch
	stream handle
	// pointers is an array with the address of each argument. If it is null, packed
	// has them as the kernel reads them.
	pointers addr
	packed   []byte
	// start and stop, if set, are recorded around the kernel.
	start, stop handle
}

func (t *thread) launch(k kernel, r request) error {
	return t.onStream(r.stream, func(s *runtime.Stream) error {
		defer t.Visit(s.Device)()
		f, err := k.find(t)
		if err != nil {
			return err
		}
		args, err := t.arguments(f, r)
		if err == nil && r.start != 0 {
			err = t.Record(r.start, s)
		}
		if err == nil {
			err = t.Launch(f, r.Launch, args, s)
		}
		if err == nil && r.stop != 0 {
			err = t.Record(r.stop, s)
		}
		return err
	})
}

func (t *thread) arguments(f *runtime.Function, r request) ([][]byte, error) {
	if r.pointers == 0 {
		return f.Unpack(r.packed)
	} else if !f.Described {
		return nil, unsupported("passing separate arguments to a kernel that has no metadata")
	}
	args, err := f.Arguments()
	t.channel.Gather(r.pointers, args)
	return args, cmp.Or(err, t.channel.Err())
}

func (t *thread) launchKernel(s stub, grid, block dim, args addr, shared uint64, h handle) error {
	return t.launchBetween(s, grid, block, args, shared, h, 0, 0)
}

// launchBetween ignores the flag that lets a kernel overtake: in order is one such order.
func (t *thread) launchBetween(s stub, grid, block dim, args addr, shared uint64, h, start, stop handle) error {
	return t.launch(s, request{Launch: runtime.Launch{Grid: grid, Block: block, Shared: shared}, stream: h, pointers: args, start: start, stop: stop})
}

func (t *thread) launchCooperative(s stub, grid, block dim, args addr, shared uint32, h handle) error {
	return t.launch(s, request{Launch: runtime.Launch{Grid: grid, Block: block, Shared: uint64(shared), Cooperative: true}, stream: h, pointers: args})
}

// launchExtra takes a launch's packed arguments from a list of keys and values.
func (t *thread) launchExtra(f function, r request, extra in[[5]uint64]) error {
	const bufferKey, sizeKey, endKey = 1, 2, 3
	if extra != 0 {
		list, _ := extra.get(t)
		if r.pointers != 0 || list[0] != bufferKey || list[1] == 0 || list[2] != sizeKey || list[4] != endKey {
			return errValue
		}
		size, err := in[uint64](list[3]).get(t)
		if err != nil || size > runtime.MaxArgumentBytes {
			return errValue
		}
		r.packed = make([]byte, size)
		t.channel.Read(addr(list[1]), r.packed)
	}
	return t.launch(f, r)
}

func (t *thread) launchFunction(f function, gx, gy, gz, bx, by, bz, shared uint32, h handle, args addr, extra in[[5]uint64]) error {
	l := runtime.Launch{Grid: dim{X: gx, Y: gy, Z: gz}, Block: dim{X: bx, Y: by, Z: bz}, Shared: uint64(shared)}
	return t.launchExtra(f, request{Launch: l, stream: h, pointers: args}, extra)
}

func (t *thread) launchFunctionCooperative(f function, gx, gy, gz, bx, by, bz, shared uint32, h handle, args addr) error {
	l := runtime.Launch{Grid: dim{X: gx, Y: gy, Z: gz}, Block: dim{X: bx, Y: by, Z: bz}, Shared: uint64(shared), Cooperative: true}
	return t.launch(f, request{Launch: l, stream: h, pointers: args})
}

// launchThreads is given its grid in threads.
func (t *thread) launchThreads(f function, x, y, z, bx, by, bz uint32, shared uint64, h handle, args addr, extra in[[5]uint64], start, stop handle) error {
	bx, by, bz = min(bx, x), min(by, y), min(bz, z)
	switch {
	case bx == 0 || by == 0 || bz == 0:
		return errConfiguration
	case x%bx != 0 || y%by != 0 || z%bz != 0:
		return unsupported("a grid that ends in part of a block")
	}
	l := runtime.Launch{Grid: dim{X: x / bx, Y: y / by, Z: z / bz}, Block: dim{X: bx, Y: by, Z: bz}, Shared: shared}
	return t.launchExtra(f, request{Launch: l, stream: h, pointers: args, start: start, stop: stop}, extra)
}

// maxPending bounds the launches that are configured in each other's arguments.
const maxPending = 64

// configureCall begins a launch in the older way, which sets up each argument in turn.
func (t *thread) configureCall(grid, block dim, shared uint64, h handle) error {
	if len(t.pending) == maxPending {
		return errConfiguration
	}
	t.pending = append(t.pending, request{Launch: runtime.Launch{Grid: grid, Block: block, Shared: shared}, stream: h})
	return nil
}

func (t *thread) setupArgument(at addr, size, offset uint64) error {
	switch {
	case len(t.pending) == 0:
		return errMissingConfiguration
	case at == 0 || size > runtime.MaxArgumentBytes || offset > runtime.MaxArgumentBytes:
		return errValue
	}
	r := &t.pending[len(t.pending)-1]
	r.packed = append(r.packed, make([]byte, max(0, int(offset+size)-len(r.packed)))...)
	t.channel.Read(at, r.packed[offset:offset+size])
	return nil
}

func (t *thread) launchConfigured(s stub) error {
	if len(t.pending) == 0 {
		return errMissingConfiguration
	}
	r := t.pending[len(t.pending)-1]
	t.pending = t.pending[:len(t.pending)-1]
	return t.launch(s, r)
}
