// Package nvidia runs kernels for Ampere and Hopper.
package nvidia

import (
	"errors"
	"io"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/nvidia/cubin"
	"github.com/lockstep/lockstep/isa/nvidia/insts"
	"github.com/lockstep/lockstep/mem/space"
)

// Limits of the instruction set.
const (
	// MaxBlock is the most threads in a block.
	MaxBlock = 1024
	// MaxStack is the most local memory of a thread, in bytes.
	MaxStack = 512 << 10
	// DefaultStack is a thread's stack unless the program sets cudaLimitStackSize.
	DefaultStack = 1 << 10
	// DefaultHeap is the memory behind malloc unless it sets cudaLimitMallocHeapSize.
	DefaultHeap = 8 << 20
)

var errNotYet = errors.New("NVIDIA kernels cannot run yet")

// Host serves printf, assert and malloc for all kernels of one device.
type Host struct{}

// NewHost returns the host of a device. It takes no memory until a kernel needs it.
func NewHost(memory *space.Space, stdout, stderr io.Writer) *Host { return &Host{} }

// SetHeapSize sets the bytes that malloc can hand out. It fails once a kernel that allocates has been launched.
func (h *Host) SetHeapSize(bytes uint64) error { return nil }

// Module is a cubin in device memory.
type Module struct{}

// TargetOf returns the instruction set of a cubin.
func TargetOf(object *cubin.Object) (insts.Target, error) { return 0, errNotYet }

// Load places a cubin in memory and relocates it.
func Load(memory *space.Space, object *cubin.Object) (*Module, error) { return nil, errNotYet }

// Global returns the address and size of a __device__ or __constant__ variable, by its mangled name.
func (m *Module) Global(name string) (addr space.Addr, size uint64, err error) { return 0, 0, errNotYet }

// SetHost has the module's later launches served by host.
func (m *Module) SetHost(host *Host) {}

// Unload frees the module's memory.
func (m *Module) Unload() error { return nil }

// StaticShared returns the bytes of a kernel's __shared__ variables, without the system's KiB.
func StaticShared(object *cubin.Object, kernel *cubin.Function) uint64 { return 0 }

// Dispatch is the geometry and the arguments of one launch.
type Dispatch struct {
	// Grid counts blocks, and Block the threads of each.
	Grid, Block isa.Dim
	// DynamicShared follows the kernel's static shared memory, in bytes.
	DynamicShared uint32
	// Args holds the parameters, each at its cubin.Param.Offset.
	Args []byte
	// Cooperative gives the kernel what it needs to synchronise its grid.
	Cooperative bool
	// StackBytes is each thread's stack, or zero for DefaultStack. A kernel that is known to need more gets more.
	StackBytes uint32
	Carveout   isa.Carveout
}

// Launch is a kernel bound to a grid and arguments. It implements [isa.Launch], [isa.Scheduled] and [isa.Server].
type Launch struct {
	isa.Launch
	isa.Scheduled
	isa.Server
}

// NewLaunch prepares one of the module's kernels to run.
func (m *Module) NewLaunch(kernel *cubin.Function, d Dispatch) (*Launch, error) { return nil, errNotYet }

// Release frees what the launch holds.
func (l *Launch) Release() error { return nil }

// Offset returns an instruction's address within its function, as disassembly shows it.
func (l *Launch) Offset(inst uint32) uint64 { return 0 }
