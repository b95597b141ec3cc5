package gpu

import (
	"fmt"
	"os"
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/internal/textfile"
	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/isa/nvidia/cubin"
)

// defaultNVIDIA is the preset for NVIDIA code that asks for no other.
const defaultNVIDIA = "a100"

// These have a preset for each target, the newest first.
var (
	amdPresets    = []string{configs.Default, "mi250x", "radeon7", "vega64"}
	nvidiaPresets = []string{"h100", defaultNVIDIA, "k20x"}
)

// TargetError says that a binary has GPU code, but none for this GPU.
type TargetError struct{ error }

// wrongTarget adds to a loader's error the preset that would do.
func wrongTarget(binary []byte, err error) error {
	if preset, fits := fittingPreset(binary); fits {
		err = fmt.Errorf("%w, or choose a GPU such as %s", err, preset)
	}
	return &TargetError{err}
}

func wrongVendor(binary []byte, has configs.Vendor, target string) error {
	return &TargetError{fmt.Errorf("the binary has %s code, but this GPU runs %s; choose a GPU such as %s", has, target, PresetFor(binary))}
}

// PresetFor returns the newest preset that a binary has machine code for. For
// PTX it is a100, unless that is too old. If none fits it returns the vendor's
// default, and loading the binary there says why.
func PresetFor(binary []byte) string {
	name, _ := fittingPreset(binary)
	return name
}

// PresetForFile is [PresetFor] for a file, which may also be source code.
func PresetForFile(path string) string {
	if !toolchain.IsNVIDIASource(path) {
		binary, _ := ReadBinary(path, "")
		return PresetFor(binary)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		if text, _ := textfile.Read(path); isNVIDIA(text) {
			return PresetFor(text)
		}
	}
	return defaultNVIDIA
}

// TargetFor returns the target of the preset that [PresetFor] gives.
func TargetFor(binary []byte) (string, error) {
	config, err := configs.Preset(PresetFor(binary))
	if err != nil {
		return "", err
	}
	return config.Target, nil
}

func fittingPreset(binary []byte) (name string, fits bool) {
	if !isNVIDIA(binary) {
		bundles, err := codeobject.Open(binary)
		if err != nil {
			return configs.Default, false
		}
		return firstPreset(amdPresets, configs.Default, func(target string) bool {
			return slices.ContainsFunc(bundles, func(b codeobject.Bundle) bool {
				_, ok := b.For(target)
				return ok
			})
		})
	}
	has := func(ptx bool) func(string) bool {
		targets := nvidiaTargets(binary)
		return func(target string) bool {
			return slices.ContainsFunc(targets, func(t cubin.Target) bool { return t.PTX == ptx && t.RunsOn(capabilityOf(target)) })
		}
	}
	if name, fits = firstPreset(nvidiaPresets, defaultNVIDIA, has(false)); fits {
		return name, true
	}
	return firstPreset(append([]string{defaultNVIDIA}, nvidiaPresets...), defaultNVIDIA, has(true))
}

// nvidiaTargets lists the targets of a binary's code, or none if it is damaged.
func nvidiaTargets(binary []byte) (targets []cubin.Target) {
	if target, isPTX := ptxTarget(binary); isPTX {
		return []cubin.Target{target}
	}
	file, _ := cubin.Open(binary)
	for _, entry := range slices.Concat(file...) {
		targets = append(targets, entry.Target)
	}
	return targets
}

// firstPreset returns the first of some presets whose target fits.
func firstPreset(names []string, fallback string, fits func(target string) bool) (string, bool) {
	for _, name := range names {
		if config, err := configs.Preset(name); err == nil && fits(config.Target) {
			return name, true
		}
	}
	return fallback, false
}
