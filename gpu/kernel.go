package gpu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/amd"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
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
	Kernel string
	// Launch counts from 1.
	Launch int
	// Err is a [*Fault], a [*Hang], [ErrCycleLimit], or the context's error.
	Err error
}

func (e *KernelError) Error() string {
	reason := e.Err.Error()
	if errors.Is(e.Err, context.Canceled) {
		reason = "interrupted"
	}
	return fmt.Sprintf("kernel %s (launch %d): %s", e.Kernel, e.Launch, reason)
}

func (e *KernelError) Unwrap() error { return e.Err }

// Kernel is a function that can be launched on a device.
type Kernel struct {
	device *Device
	module *amd.Module
	code   *codeobject.Kernel
	name   string
	params []parameter
	// profile is nil until the first launch.
	profile *profile
}

// Name returns the kernel's plain name.
func (k *Kernel) Name() string { return k.name }

// Launch runs the kernel to its end. The arguments are the kernel's own; the
// hidden ones are supplied.
//
//   - A pointer takes a [Buffer], an [Addr] or nil.
//   - An int, a uint or a float64, as untyped constants are, is converted to the
//     parameter's type and must be in its range. Where the binary gives only a
//     size, as for extern "C", an integer stays an integer and a float a float.
//   - Any other number, a struct, an array or a []byte is passed as it is, and
//     must have the parameter's size.
//   - An OpenCL __local pointer takes its size in bytes.
func (k *Kernel) Launch(ctx context.Context, geometry Geometry, args ...any) error {
	d := k.device
	if d.failure != nil {
		return fmt.Errorf("the device stopped at an earlier launch: %w", d.failure)
	}
	launch, block, err := k.bind(geometry, args)
	if err != nil {
		return err
	}
	number := len(d.launches) + 1
	stats, err := k.run(ctx, launch)
	if stats == nil && ctx.Err() == nil {
		return errors.Join(k.refuse(err), launch.Release())
	}
	if stats != nil {
		k.record(launch, block, stats, err == nil)
	}
	if err != nil {
		d.failure = &KernelError{Kernel: k.name, Launch: number, Err: err}
		return d.failure
	}
	return launch.Release()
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

func (k *Kernel) bind(geometry Geometry, args []any) (*amd.Launch, isa.Dim, error) {
	grid, gridErr := geometry.Grid.expand("the grid")
	block, blockErr := geometry.Block.expand("the block")
	packed, argsErr := k.pack(args)
	if err := cmp.Or(gridErr, blockErr, argsErr); err != nil {
		return nil, block, k.refuse(err)
	}
	if geometry.Shared < 0 || geometry.Shared > math.MaxInt32 {
		return nil, block, k.refuse(fmt.Errorf("a block cannot have %d bytes of shared memory; a compute unit has %v", geometry.Shared, k.device.config.Shared.Size))
	}
	launch, err := k.module.NewLaunch(k.code, amd.Dispatch{Grid: grid, Block: block, DynamicShared: uint32(geometry.Shared), Args: packed})
	if err != nil {
		return nil, block, k.refuse(err)
	}
	if err := timing.Fits(&k.device.config, launch.Resources()); err != nil {
		return nil, block, errors.Join(k.refuse(err), launch.Release())
	}
	return launch, block, nil
}

func (k *Kernel) run(ctx context.Context, launch *amd.Launch) (*timing.Stats, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	d := k.device
	d.running = k
	if d.options.Progress != nil {
		d.report(timing.Progress{Groups: launch.Grid().Count()})
	}
	start := time.Now()
	stats, err := d.runner.Run(ctx, launch)
	d.meter.launching += time.Since(start)
	return stats, err
}

// record adds a launch to the device's results.
func (k *Kernel) record(launch *amd.Launch, block isa.Dim, stats *timing.Stats, complete bool) {
	d := k.device
	if k.profile == nil {
		k.profile = &profile{kernel: k, index: len(d.profiles)}
		d.profiles = append(d.profiles, k.profile)
	}
	k.profile.add(launch, stats.Code)

	var last LaunchResult
	if len(d.launches) > 0 {
		last = d.launches[len(d.launches)-1]
	}
	needs, most := launch.Resources(), stats.Occupancy
	result := LaunchResult{
		Name: k.name, Code: k.profile.index, Grid: launch.Grid(), Block: block, Complete: complete,
		Cycles: stats.Cycles, Instructions: stats.Instructions,
		Stalls: countsOf(stats.Stalls, last.Stalls), Counters: countsOf(stats.Counters, last.Counters),
		Occupancy: Occupancy{
			Groups: most.Groups, Waves: most.Waves, Slots: most.Slots, Limiter: most.Limiter,
			VectorRegisters: needs.VectorRegisters, ScalarRegisters: needs.ScalarRegisters, SharedBytes: needs.SharedBytes,
		},
	}
	if stats.Cycles > 0 {
		result.TimeNS = float64(stats.Cycles) * 1e9 / float64(d.config.Clock)
		result.Occupancy.AchievedWaves = float64(stats.WaveCycles) / float64(stats.Cycles) / computeUnits(&d.config)
	}
	d.launches = append(d.launches, result)
}

// A profile sums what each instruction of one kernel has done. Keeping this for
// each launch would make memory grow with launches times instructions.
type profile struct {
	kernel   *Kernel
	index    int // in Result.Code
	launches int
	// reached is keyed by index in the kernel's code.
	reached map[uint32]*instructionSum
}

type instructionSum struct {
	Instruction
	stalls map[string]uint64
}

func (p *profile) add(launch *amd.Launch, code []timing.InstStats) {
	p.launches++
	if p.reached == nil {
		p.reached = make(map[uint32]*instructionSum, len(code))
	}
	for _, stats := range code {
		sum := p.reached[stats.Inst]
		if sum == nil {
			sum = &instructionSum{Instruction{Offset: launch.Offset(stats.Inst), Text: launch.Text(stats.Inst)}, map[string]uint64{}}
			p.reached[stats.Inst] = sum
		}
		sum.Executions += stats.Executions
		sum.Lanes += stats.Lanes
		addCounts(sum.stalls, maps.All(stats.Stalls))
	}
}

// code returns a copy of the sums.
func (p *profile) code() KernelCode {
	code := KernelCode{Name: p.kernel.name, Symbol: p.kernel.code.Name, Launches: p.launches}
	for _, sum := range p.reached {
		instruction := sum.Instruction
		instruction.Stalls = countsOf(sum.stalls, Counts{})
		code.Instructions = append(code.Instructions, instruction)
	}
	slices.SortFunc(code.Instructions, func(a, b Instruction) int { return cmp.Compare(a.Offset, b.Offset) })
	return code
}
