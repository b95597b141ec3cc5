package codeobject

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

// Target is what a code object was compiled for.
type Target struct {
	// Processor is LLVM's name, such as "gfx942".
	Processor string
	// SRAMECC is error correction in registers and caches; XNACK is the replay
	// of accesses after a page fault.
	SRAMECC, XNACK Feature
}

// Feature is the setting that code requires of an optional hardware feature.
type Feature uint8

// The settings, numbered as in the ELF header.
const (
	FeatureAbsent Feature = iota
	FeatureAny
	FeatureOff
	FeatureOn
)

// String returns the target as --offload-arch takes it.
func (t Target) String() string {
	return t.Processor + t.SRAMECC.suffix("sramecc") + t.XNACK.suffix("xnack")
}

func (f Feature) suffix(name string) string {
	switch f {
	case FeatureOff:
		return ":" + name + "-"
	case FeatureOn:
		return ":" + name + "+"
	default:
		return ""
	}
}

// processors is indexed by the low byte of the ELF header's flags.
var processors = [256]string{
	0x20: "gfx600", 0x21: "gfx601", 0x3a: "gfx602",
	0x22: "gfx700", 0x23: "gfx701", 0x24: "gfx702", 0x25: "gfx703", 0x26: "gfx704", 0x3b: "gfx705",
	0x28: "gfx801", 0x29: "gfx802", 0x2a: "gfx803", 0x3c: "gfx805", 0x2b: "gfx810",
	0x2c: "gfx900", 0x2d: "gfx902", 0x2e: "gfx904", 0x2f: "gfx906", 0x30: "gfx908", 0x31: "gfx909",
	0x3f: "gfx90a", 0x32: "gfx90c", 0x40: "gfx940", 0x4b: "gfx941", 0x4c: "gfx942", 0x4f: "gfx950",
	0x33: "gfx1010", 0x34: "gfx1011", 0x35: "gfx1012", 0x42: "gfx1013",
	0x36: "gfx1030", 0x37: "gfx1031", 0x38: "gfx1032", 0x39: "gfx1033", 0x3e: "gfx1034", 0x3d: "gfx1035", 0x45: "gfx1036",
	0x41: "gfx1100", 0x46: "gfx1101", 0x47: "gfx1102", 0x44: "gfx1103",
	0x43: "gfx1150", 0x4a: "gfx1151", 0x55: "gfx1152", 0x58: "gfx1153",
	0x48: "gfx1200", 0x4e: "gfx1201", 0x49: "gfx1250", 0x5a: "gfx1251",
	0x51: "gfx9-generic", 0x5f: "gfx9-4-generic", 0x52: "gfx10-1-generic", 0x53: "gfx10-3-generic",
	0x54: "gfx11-generic", 0x59: "gfx12-generic",
}

func targetOf(f *binfile.ELF) Target {
	flags := f.Flags
	t := Target{Processor: processors[uint8(flags)]}
	if t.Processor == "" {
		t.Processor = fmt.Sprintf("an unknown processor (%#x)", uint8(flags))
	}
	t.XNACK, t.SRAMECC = Feature(flags>>8&3), Feature(flags>>10&3)
	return t
}

// RunsOn reports whether a processor, such as "gfx942", executes this target's code.
func (t Target) RunsOn(processor string) bool {
	switch t.Processor {
	case "gfx9-generic":
		return slices.Contains([]string{"gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"}, processor)
	case "gfx9-4-generic":
		return processor == "gfx942" || processor == "gfx950"
	default:
		return t.Processor == processor
	}
}

// misfit ranks targets that run on one processor, the best lowest. A GPU
// starts with XNACK off and SRAMECC on, and prefers its own code to generic code.
func (t Target) misfit() int {
	rank := 0
	for _, worse := range []bool{t.XNACK == FeatureOn, t.SRAMECC == FeatureOff, strings.HasSuffix(t.Processor, "-generic")} {
		rank *= 2
		if worse {
			rank++
		}
	}
	return rank
}

// hasAccVGPRs reports whether one register file holds both VGPRs and AccVGPRs.
func (t Target) hasAccVGPRs() bool {
	return slices.Contains([]string{"gfx90a", "gfx940", "gfx941", "gfx942", "gfx950", "gfx9-4-generic"}, t.Processor)
}

// TargetError says that a file has GPU code, but none for the processor wanted.
type TargetError struct {
	Want string
	// Have names the file's targets.
	Have []string
}

func (e *TargetError) Error() string {
	return fmt.Sprintf("the binary has code for %s, but this GPU runs %s; compile it with --offload-arch=%[2]s (-mcpu=%[2]s for OpenCL or assembly)",
		strings.Join(e.Have, ", "), e.Want)
}
