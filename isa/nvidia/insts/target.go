package insts

import "slices"

// Target is a GPU instruction set.
type Target uint8

// The targets.
const (
	// SM35 is Kepler: K20.
	SM35 Target = iota
	// SM80 is Ampere: A100.
	SM80
	// SM90 is Hopper: H100.
	SM90
	numTargets
)

var targetNames = [numTargets]string{SM35: "sm_35", SM80: "sm_80", SM90: "sm_90"}

// Targets lists the targets, oldest first.
func Targets() []Target { return []Target{SM35, SM80, SM90} }

// TargetNamed returns the target with a name such as "sm_80".
func TargetNamed(name string) (Target, bool) {
	if name == "sm_90a" { // The same encodings, with more of them in use.
		return SM90, true
	}
	i := slices.Index(targetNames[:], name)
	return Target(max(i, 0)), i >= 0
}

// String returns the target's name in nvcc.
func (t Target) String() string {
	if t >= numTargets {
		return "an unknown target"
	}
	return targetNames[t]
}

// Size returns the length in bytes of each of the target's instructions.
func (t Target) Size() int {
	if t == SM35 {
		return keplerSize
	}
	return Size
}

// Schedules reports whether a function's code has a scheduling word at an
// offset, and no instruction. Execution passes over it.
func (t Target) Schedules(code []byte, offset int) bool {
	return t == SM35 && offset%GroupSize == 0 && scheduleAt(code, offset) != 0
}
