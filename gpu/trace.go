package gpu

import "github.com/lockstep/lockstep/configs"

// Trace asks for a record of every cycle of one compute unit, or on NVIDIA one
// SM. It never changes a result.
type Trace struct {
	// Launches chooses among the timed launches. If it is nil, the first of each
	// kernel is traced, for the first [DefaultTracedKernels] kernels.
	Launches *Selection
	// Unit counts from 0 over the units that a launch can use, die by die.
	Unit int
	// From and To bound the window, in cycles from the start of each launch. A To
	// of zero is the launch's end.
	From, To Cycles
	// Limit closes a launch's window once it has so many instructions; those that
	// are already waiting are still recorded. Zero means [DefaultTraceLimit].
	Limit int
	// Keep puts the record in [Result].Pipelines, up to [MaxKeptSteps] in all.
	Keep bool
	// Sink, if set, is given the record while the launches run.
	Sink TraceSink
}

// The bounds of a [Trace].
const (
	DefaultTracedKernels = 8
	DefaultTraceLimit    = 4000
	MaxKeptSteps         = 100_000
)

// TraceSink takes a record as it is made, on the goroutine that uses the Device.
type TraceSink interface {
	// Begin is called as the device is built.
	Begin(config *configs.Config)
	// Step delivers an instruction. Steps come in the order in which they began,
	// also when launches overlap. By then p has the step's wave and instruction.
	Step(p *Pipeline, s Step)
	// End follows a launch's last step. Only now are its waves' ends known.
	End(p *Pipeline)
}

// Pipeline is what one compute unit did for one launch. Its times are cycles from
// the start of the launch.
type Pipeline struct {
	// Launch counts from 1, and Name is its kernel's.
	Launch int    `json:"launch"`
	Name   string `json:"name"`
	Unit   int    `json:"unit"`
	// Start is when the launch began, in cycles from the start of the run.
	Start Cycles `json:"start"`
	// From and To bound the window. Steps that overlap it are recorded whole.
	From Cycles `json:"from"`
	To   Cycles `json:"to"`
	// Truncated is set if a limit closed the window early.
	Truncated bool `json:"truncated"`

	// Code and Waves have those that the steps refer to.
	Code  []TracedInstruction `json:"code"`
	Waves []TracedWave        `json:"waves"`
	// Steps is in the order in which they began. It is empty unless kept.
	Steps []Step `json:"steps"`
}

// TracedInstruction is a static instruction.
type TracedInstruction struct {
	// Offset is as in [Instruction].
	Offset uint64 `json:"offset"`
	Text   string `json:"text"`
	// Unit is what executes it, by the names of the "issued" counters.
	Unit string `json:"unit"`
}

// TracedWave is a wave, or on NVIDIA a warp.
type TracedWave struct {
	// Index numbers it within workgroup Group.
	Group [3]uint32 `json:"group"`
	Index int       `json:"index"`
	// SIMD is the SIMD or sub-core that it ran on. No two waves have the same
	// Slot of a compute unit at once, so that can be a row of a chart.
	SIMD int `json:"simd"`
	Slot int `json:"slot"`
	// Placed and Ended bound its life, which may reach beyond the window.
	Placed Cycles `json:"placed"`
	Ended  Cycles `json:"ended"`
}

// Step is one execution of an instruction by a wave.
type Step struct {
	// Wave indexes Pipeline.Waves, and Inst Pipeline.Code.
	Wave  int `json:"wave"`
	Inst  int `json:"inst"`
	Lanes int `json:"lanes"`
	// Issue is the cycle in which it issued, or -1 if the run stopped first.
	Issue Cycles `json:"issue"`
	// Done is when a memory instruction completed, and otherwise zero.
	Done Cycles `json:"done,omitzero"`
	// Spans divides the time for which it was the wave's current instruction by
	// stall reason: its waits, its issue and, for a barrier or a sleep, the wait
	// after. A wave's spans follow each other without a gap, but the second of a
	// pair that Kepler issues together has none for its issue.
	Spans []Span `json:"spans"`
}

// Span is the cycles from From up to To, spent for one of the reasons in
// [LaunchResult].Stalls.
type Span struct {
	Reason string `json:"reason"`
	From   Cycles `json:"from"`
	To     Cycles `json:"to"`
}

// Begin returns the step's first cycle.
func (s *Step) Begin() Cycles {
	if len(s.Spans) == 0 || s.Issue >= 0 && s.Issue < s.Spans[0].From {
		return s.Issue
	}
	return s.Spans[0].From
}

// End returns the cycle after its last span. A memory instruction is Done later.
func (s *Step) End() Cycles {
	if len(s.Spans) == 0 {
		return s.Issue + 1
	}
	return s.Spans[len(s.Spans)-1].To
}
