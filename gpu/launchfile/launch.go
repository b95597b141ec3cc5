package launchfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/gpu"
)

// maxRepeat bounds the launches of one section; each adds to the results.
const maxRepeat = 100_000

// launchSpec is a [[launch]] section as it is written.
type launchSpec struct {
	Kernel    string `toml:"kernel"`
	Grid      any    `toml:"grid"`
	Block     any    `toml:"block"`
	Shared    any    `toml:"shared"`
	Carveout  any    `toml:"carveout"`
	Stack     any    `toml:"stack"`
	WideBanks bool   `toml:"wide_banks"`
	Args      []any  `toml:"args"`
	Repeat    any    `toml:"repeat"`
}

// A launch is a section whose numbers have been read.
type launch struct {
	name     string
	geometry gpu.Geometry
	args     []any
	repeat   int
}

// A call is a launch that its kernel has accepted.
type call struct {
	*launch
	kernel *gpu.Kernel
	values []any
}

func newLaunch(spec launchSpec) (*launch, error) {
	if spec.Kernel == "" || spec.Grid == nil || spec.Block == nil {
		return nil, errors.New("give it a kernel, a grid and a block")
	}
	l := &launch{name: spec.Kernel, args: spec.Args, repeat: 1}
	l.geometry.WideBanks = spec.WideBanks
	var gridErr, blockErr, sharedErr, carveoutErr, stackErr, repeatErr error
	l.geometry.Grid, gridErr = dim("grid", spec.Grid)
	l.geometry.Block, blockErr = dim("block", spec.Block)
	if spec.Shared != nil {
		l.geometry.Shared, sharedErr = whole("shared", spec.Shared, 0, math.MaxInt32)
	}
	if spec.Carveout != nil {
		var percent int
		percent, carveoutErr = whole("carveout, a percentage,", spec.Carveout, 0, 100)
		l.geometry.Carveout = gpu.Carveout{Percent: uint8(percent), Chosen: true}
	}
	if spec.Stack != nil {
		l.geometry.Stack, stackErr = whole("stack", spec.Stack, 0, math.MaxInt32)
	}
	if spec.Repeat != nil {
		l.repeat, repeatErr = whole("repeat", spec.Repeat, 1, maxRepeat)
	}
	return l, cmp.Or(gridErr, blockErr, sharedErr, carveoutErr, stackErr, repeatErr)
}

// dim reads a list of sizes, or one size alone.
func dim(key string, value any) (sizes gpu.Dim, err error) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	sizes = make(gpu.Dim, len(list))
	for i := 0; i < len(list) && err == nil; i++ {
		sizes[i], err = whole("a size of the "+key, list[i], 1, math.MaxUint32)
	}
	return sizes, err
}

func (l *launch) bind(module *gpu.Module, memory placement) (call, error) {
	kernel, err := module.Kernel(l.name)
	if err != nil {
		return call{}, err
	}
	values := make([]any, len(l.args))
	for i, arg := range l.args {
		if values[i], err = memory.argument(arg); err != nil {
			return call{}, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return call{l, kernel, values}, kernel.Check(l.geometry, values...)
}
