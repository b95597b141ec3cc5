package gpu

import (
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/isa/nvidia/cubin"
)

// preferred has a preset for each target, the newest first.
var preferred = []string{configs.Default, "mi250x", "radeon7", "vega64"}

// PresetFor returns the newest preset that a binary has code for. If there is
// none it returns the default, and loading the binary there says why.
func PresetFor(binary []byte) string {
	name, _ := fittingPreset(binary)
	return name
}

// TargetFor returns the target of the preset that [PresetFor] gives. For NVIDIA
// code it is the newest that the binary has machine code for, and that
// [Disassemble] knows; failing that, the oldest that its PTX assembles for.
func TargetFor(binary []byte) (string, error) {
	if cubin.Is(binary) {
		return nvidiaTargetFor(binary)
	}
	config, err := configs.Preset(PresetFor(binary))
	if err != nil {
		return "", err
	}
	return config.Target, nil
}

func fittingPreset(binary []byte) (name string, fits bool) {
	bundles, _ := codeobject.Open(binary)
	if len(bundles) == 0 {
		return configs.Default, false
	}
	for _, name := range preferred {
		config, err := configs.Preset(name)
		if err == nil && slices.ContainsFunc(bundles, func(b codeobject.Bundle) bool {
			_, ok := b.For(config.Target)
			return ok
		}) {
			return name, true
		}
	}
	return configs.Default, false
}
