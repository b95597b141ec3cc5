package cubin

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

// SM is a compute capability, as ten times the major version plus the minor.
type SM uint32

// String returns the name that nvcc's -arch takes.
func (sm SM) String() string { return fmt.Sprintf("sm_%d", uint32(sm)) }

func (sm SM) major() SM { return sm / 10 }

// Target is what code was compiled for.
type Target struct {
	SM SM
	// Specific code, such as sm_90a, may use features that later GPUs lack.
	Specific bool
	// PTX is text that must be assembled before it runs.
	PTX bool
}

// String returns the target as nvcc names it: "sm_80", "sm_90a" or "compute_80".
func (t Target) String() string {
	prefix, suffix := "sm", ""
	if t.PTX {
		prefix = "compute"
	}
	if t.Specific {
		suffix = "a"
	}
	return fmt.Sprintf("%s_%d%s", prefix, uint32(t.SM), suffix)
}

// RunsOn reports whether a GPU takes this target's code. Machine code lasts for
// one major version, and PTX for all later ones.
func (t Target) RunsOn(gpu SM) bool {
	if t.Specific {
		return t.SM == gpu
	}
	return t.SM <= gpu && (t.PTX || t.SM.major() == gpu.major())
}

// compareFit orders targets that run on one GPU, the best last.
func compareFit(a, b Target) int {
	rank := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(b.PTX)-rank(a.PTX), cmp.Compare(a.SM, b.SM), rank(a.Specific)-rank(b.Specific))
}

// targetOf reads the ELF header's flags, whose layout changed with ABI version 8.
func targetOf(f *binfile.ELF) Target {
	if f.ABIVersion < 8 {
		return Target{SM: SM(uint8(f.Flags)), Specific: f.Flags&0x800 != 0}
	}
	return Target{SM: SM(uint8(f.Flags >> 8)), Specific: f.Flags&0x8 != 0}
}

// virtualOf finds the virtual architecture, which ABI version 8 moved from the flags to a note.
func virtualOf(f *binfile.ELF) SM {
	if f.ABIVersion < 8 {
		return SM(uint8(f.Flags >> 16))
	}
	// It follows the note's header, its name "NVIDIA Corp" and a version.
	const offset = 12 + 12 + 2
	if note := f.Section(".note.nv.cuinfo"); note != nil {
		contents, _ := f.Contents(note)
		if field, ok := binfile.Slice(contents, offset, 2); ok {
			return SM(le.Uint16(field))
		}
	}
	return targetOf(f).SM
}

// TargetError says that a file has NVIDIA code, but none that a GPU takes.
type TargetError struct {
	Want SM
	// Have names the file's targets.
	Have []string
}

func (e *TargetError) Error() string {
	return fmt.Sprintf("the binary has code for %s, but not for %v; %s", strings.Join(e.Have, ", "), e.Want, recompile(e.Want))
}

func recompile(gpu SM) string {
	return fmt.Sprintf("add -gencode arch=compute_%d,code=%v to nvcc's flags", uint32(gpu), gpu)
}
