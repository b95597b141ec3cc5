package gpu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/isa/nvidia"
	"github.com/lockstep/lockstep/isa/nvidia/cubin"
	"github.com/lockstep/lockstep/mem/space"
)

const (
	// registerGranule is the step in which a thread's registers are allocated.
	registerGranule = 8
	// systemShared is the shared memory that each block lends the system, from Ampere on.
	systemShared = 1 << 10
	// dynamicAlign is the alignment of dynamic shared memory, which follows the static.
	dynamicAlign = 16
	// variableBank is the constant bank of __constant__ variables.
	variableBank = 3
)

type nvidiaVendor struct {
	config *configs.Config
	memory *space.Space
	host   *nvidia.Host
}

func newNVIDIA(config *configs.Config, memory *space.Space, stdout, stderr io.Writer) *nvidiaVendor {
	return &nvidiaVendor{config, memory, nvidia.NewHost(memory, stdout, stderr)}
}

// flush has nothing to do, since the host prints after every commit.
func (v *nvidiaVendor) flush() {}

func (v *nvidiaVendor) setHeapSize(bytes uint64) error { return v.host.SetHeapSize(bytes) }

func (v *nvidiaVendor) open(binary []byte) ([]object, error) {
	parsed, err := openNVIDIA(context.Background(), binary, v.config.Target)
	objects := make([]object, len(parsed))
	for i, o := range parsed {
		kernels := slices.DeleteFunc(slices.Clone(o.Functions), func(f *cubin.Function) bool { return f.Kernel == nil })
		objects[i] = &nvidiaObject{vendor: v, parsed: o, kernels: kernels}
	}
	return objects, err
}

// capabilityOf returns the number in a target such as "sm_80".
func capabilityOf(target string) cubin.SM {
	number, _ := strconv.ParseUint(strings.TrimPrefix(target, "sm_"), 10, 32)
	return cubin.SM(number)
}

// ptxTarget returns what a module of PTX text was written for, if binary is one.
func ptxTarget(binary []byte) (target cubin.Target, isPTX bool) {
	const mostComments = 64 << 10
	head, _, _ := bytes.Cut(binary[:min(len(binary), mostComments)], []byte{0})
	if !bytes.Contains(head, []byte(".version")) {
		return target, false
	}
	found := regexp.MustCompile(`(?m)(?:^|\d)\s*\.target\s+(sm_\d+)(a?)`).FindSubmatch(head)
	if found == nil {
		return target, false
	}
	return cubin.Target{SM: capabilityOf(string(found[1])), Specific: len(found[2]) > 0, PTX: true}, true
}

func isNVIDIA(binary []byte) bool {
	_, isPTX := ptxTarget(binary)
	return isPTX || cubin.Is(binary)
}

func openNVIDIA(ctx context.Context, binary []byte, target string) ([]*cubin.Object, error) {
	if !isNVIDIA(binary) {
		if _, err := codeobject.Open(binary); err != nil {
			return nil, err
		}
		return nil, wrongVendor(binary, configs.AMD, target)
	}
	gpu := capabilityOf(target)
	assemble := func(ptx []byte, target string) ([]byte, error) { return toolchain.AssemblePTX(ctx, ptx, target) }
	if source, isPTX := ptxTarget(binary); isPTX {
		if !source.RunsOn(gpu) {
			return nil, wrongTarget(binary, fmt.Errorf("the PTX is for %v, which does not run on %v; compile it with -arch=%[2]v", source, gpu))
		}
		var err error
		if binary, err = assemble(bytes.TrimRight(binary, "\x00"), cubin.Target{SM: gpu, Specific: source.Specific}.String()); err != nil {
			return nil, fmt.Errorf("cannot assemble the PTX: %w", err)
		}
	}
	objects, err := cubin.Load(binary, gpu, assemble)
	if _, wrong := errors.AsType[*cubin.TargetError](err); wrong {
		return nil, wrongTarget(binary, err)
	}
	return objects, err
}

type nvidiaObject struct {
	vendor  *nvidiaVendor
	parsed  *cubin.Object
	kernels []*cubin.Function
	*nvidia.Module
}

func (o *nvidiaObject) kernelSymbols() []string {
	return namesOf(o.kernels, func(f *cubin.Function) string { return f.Name })
}

func (o *nvidiaObject) globalSymbols() []string {
	return namesOf(o.parsed.Globals, func(g cubin.Symbol) string { return g.Name })
}

func (o *nvidiaObject) place() (_ placed, err error) {
	if o.Module, err = nvidia.Load(o.vendor.memory, o.parsed); err != nil {
		return nil, err
	}
	o.SetHost(o.vendor.host)
	return o, nil
}

func (o *nvidiaObject) kernel(i int) code {
	f := o.kernels[i]
	attributes, compute := o.attributes(f), &o.vendor.config.Compute
	return code{
		symbol: f.Name, params: nvidiaParameters(f), attributes: attributes, argumentBytes: int(f.Kernel.ParamSize),
		source: func(l launch, inst uint32) (s Source) {
			s.File, s.Line = o.parsed.Line(l.(*nvidia.Launch).Function(inst), l.Offset(inst))
			return s
		},
		newLaunch: func(d dispatch) (launch, error) {
			if int(d.shared) > attributes.MaxDynamicShared {
				return nil, fmt.Errorf("a block cannot have %d bytes of dynamic shared memory; beside its %d static there is room for %d",
					d.shared, attributes.SharedBytes, attributes.MaxDynamicShared)
			}
			return o.NewLaunch(f, nvidia.Dispatch{
				Grid: d.grid, Block: d.block, DynamicShared: d.shared, Args: d.args,
				Cooperative: d.cooperative, StackBytes: d.stack, Carveout: d.carveout, WideBanks: d.wideBanks,
				SMs: compute.Dies * compute.Units, Dies: compute.Dies,
			})
		},
	}
}

func (o *nvidiaObject) attributes(f *cubin.Function) Attributes {
	config, k := o.vendor.config, f.Kernel
	a := Attributes{
		Described: true, Registers: int(f.Registers), PrivateBytes: int(k.LocalSize) + int(f.FrameSize),
		SharedBytes: int(nvidia.StaticShared(o.parsed, f)), SourceSM: int(o.parsed.Virtual), BinarySM: int(o.parsed.Target.SM),
	}
	if k.StackSize != cubin.UnknownStack {
		a.PrivateBytes = int(k.LocalSize) + int(k.StackSize)
	}
	room := (int(config.Shared.Size) - a.SharedBytes) &^ (dynamicAlign - 1)
	if config.Family() != configs.Kepler {
		room -= systemShared
	}
	a.MaxDynamicShared = max(room, 0)
	allocated := max(a.Registers+registerGranule-1, registerGranule) / registerGranule * registerGranule
	a.MaxBlock = min(nvidia.MaxBlock, config.CU.VectorRegisters/allocated*config.CU.SIMDs*config.Lanes())
	for _, bound := range [][3]uint32{k.MaxBlock, k.RequiredBlock} {
		if threads := float64(bound[0]) * float64(bound[1]) * float64(bound[2]); threads != 0 {
			a.MaxBlock = int(min(float64(a.MaxBlock), threads))
		}
	}
	for _, bank := range o.parsed.Banks {
		if bank.Number == variableBank {
			a.ConstantBytes = int(bank.Size)
		}
	}
	return a
}

// nvidiaParameters lists a kernel's arguments. A cubin gives only their sizes,
// so only a mangled name can tell a pointer from a value of 8 bytes.
func nvidiaParameters(f *cubin.Function) []parameter {
	params := make([]parameter, len(f.Kernel.Params))
	for i, p := range f.Kernel.Params {
		params[i] = parameter{offset: int(p.Offset), size: int(p.Size), kind: byValue}
	}
	for i, p := range withTypes(params, f.Name) {
		switch {
		case p.size != pointerSize || p.number.Size != 0:
		case strings.HasSuffix(p.typeName, "*") || strings.HasSuffix(p.typeName, "&"):
			params[i].kind = byPointer
		default:
			params[i].kind = byValueOrPointer
		}
	}
	return params
}
