package gpu

import (
	"errors"
	"io"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/amd"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/isa/amd/hostcall"
	"github.com/lockstep/lockstep/mem/space"
)

type amdVendor struct {
	config *configs.Config
	memory *space.Space
	host   *hostcall.Host
}

func newAMD(config *configs.Config, memory *space.Space, stdout, stderr io.Writer) *amdVendor {
	// The timed runner and the functional one may each fill the GPU with waves.
	waves := 2 * config.Compute.Dies * config.Compute.Units * config.CU.SIMDs * config.CU.Waves
	return &amdVendor{config, memory, hostcall.New(memory, waves, stdout, stderr)}
}

func (v *amdVendor) flush() { v.host.PrintLogs() }

// setHeapSize has nothing to do, since AMD's heap grows on demand.
func (v *amdVendor) setHeapSize(uint64) error { return nil }

func (v *amdVendor) open(binary []byte) ([]object, error) {
	parsed, err := openAMD(binary, v.config.Target)
	objects := make([]object, len(parsed))
	for i := range parsed {
		objects[i] = &amdObject{vendor: v, parsed: parsed[i]}
	}
	return objects, err
}

func openAMD(binary []byte, target string) ([]*codeobject.Object, error) {
	if isNVIDIA(binary) {
		return nil, wrongVendor(binary, configs.NVIDIA, target)
	}
	objects, err := codeobject.Load(binary, target)
	if _, wrong := errors.AsType[*codeobject.TargetError](err); wrong {
		return nil, wrongTarget(binary, err)
	}
	return objects, err
}

type amdObject struct {
	vendor *amdVendor
	parsed *codeobject.Object
	*amd.Module
}

func (o *amdObject) kernelSymbols() []string {
	return namesOf(o.parsed.Kernels, func(k *codeobject.Kernel) string { return k.Name })
}

func (o *amdObject) globalSymbols() []string {
	return namesOf(o.parsed.Globals, func(g codeobject.Symbol) string { return g.Name })
}

func (o *amdObject) place() (_ placed, err error) {
	if o.Module, err = amd.Load(o.vendor.memory, o.parsed); err != nil {
		return nil, err
	}
	o.SetHost(o.vendor.host)
	return o, nil
}

func (o *amdObject) kernel(i int) code {
	k := o.parsed.Kernels[i]
	return code{
		symbol: k.Name, params: amdParameters(k), attributes: o.attributes(k), argumentBytes: int(k.KernargSize),
		source: func(l launch, inst uint32) (s Source) {
			s.File, s.Line = o.parsed.Line(l.Offset(inst))
			return s
		},
		newLaunch: func(d dispatch) (launch, error) {
			if d.carveout != (isa.Carveout{}) || d.stack != 0 {
				return nil, errors.New("a carve-out or a stack size can be chosen only on NVIDIA GPUs")
			}
			return o.NewLaunch(k, amd.Dispatch{Grid: d.grid, Block: d.block, DynamicShared: d.shared, Cooperative: d.cooperative, Args: d.args})
		},
	}
}

func (o *amdObject) attributes(k *codeobject.Kernel) Attributes {
	d := k.Descriptor
	a := Attributes{
		Described: k.HasMetadata, MaxBlock: amd.MaxBlock,
		Registers: d.VGPRs, PrivateBytes: int(d.PrivateSegmentSize), SharedBytes: int(d.GroupSegmentSize),
	}
	a.MaxDynamicShared = max(min(int(o.vendor.config.Shared.Size), amd.MaxShared)-a.SharedBytes, 0)
	if a.Described {
		a.Registers = int(k.VGPRCount)
	}
	if most := int(k.MaxWorkgroupSize); most != 0 {
		a.MaxBlock = min(a.MaxBlock, most)
	}
	return a
}

// amdParameters lists a kernel's explicit arguments.
func amdParameters(k *codeobject.Kernel) (params []parameter) {
	for _, arg := range k.Args {
		if !arg.Hidden() {
			params = append(params, parameter{
				offset: int(arg.Offset), size: int(arg.Size), kind: parameterKind(arg.Kind), name: arg.Name, typeName: arg.TypeName,
			})
		}
	}
	return withTypes(params, k.Name)
}
