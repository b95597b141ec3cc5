package gpu

import (
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
	"github.com/lockstep/lockstep/timing/grid"
)

// Debugger follows a device one instruction and one cycle at a time. The device
// stands still during each call, and its state may be read. Package study/debug
// has the debugger of the command.
type Debugger interface {
	// Launched is called before any wave of a launch is placed, and returns what
	// is told of its instructions.
	Launched(l *DebuggedLaunch) grid.Debugger
	// Cycle is called before each timed cycle in which anything happens.
	Cycle(now Cycles)
	// Ended is called when a launch has ended or, with the cause, is cut short.
	Ended(l *DebuggedLaunch, err error)
}

// DebuggedLaunch is a launch, as a [Debugger] sees it.
type DebuggedLaunch struct {
	isa.Launch
	// Number counts from 1.
	Number       int
	Name, Symbol string
	Block        isa.Dim
	Timed        bool
	Config       *configs.Config
	// Memory lacks the stores of the last few cycles; see [grid.Group.Memory].
	Memory *space.Space

	pending *pendingLaunch
}

// debug shows a launch that has just started to the debugger.
func (d *Device) debug(p *pendingLaunch) {
	p.debugged = &DebuggedLaunch{
		Launch: p.launch, Number: p.number, Name: p.kernel.name, Symbol: p.kernel.symbol, Block: p.block,
		Timed: p.runner == d.timed, Config: &d.config, Memory: d.memory, pending: p,
	}
	p.job.Debug(d.options.Debugger.Launched(p.debugged))
}

// endDebug tells the debugger, if there is one, that a launch is over.
func (d *Device) endDebug(p *pendingLaunch, err error) {
	if p.debugged != nil {
		d.options.Debugger.Ended(p.debugged, err)
	}
}

// Cycles returns when the launch began and, once it has, when it ended.
func (l *DebuggedLaunch) Cycles() (start, end Cycles) { return l.pending.job.Start, l.pending.job.End }

// Groups returns the resident workgroups.
func (l *DebuggedLaunch) Groups() []*grid.Group { return l.pending.job.Groups() }

// Entry returns the instruction at which every wave begins.
func (l *DebuggedLaunch) Entry() uint32 { return l.pending.launch.Entry() }

// Offset returns an instruction's address, as disassembly shows it.
func (l *DebuggedLaunch) Offset(inst uint32) uint64 { return l.pending.launch.Offset(inst) }

// Source returns where an instruction came from, if the binary says.
func (l *DebuggedLaunch) Source(inst uint32) Source {
	return l.pending.kernel.source(l.pending.launch, inst)
}

// IsNamed reports whether name is a way to spell the kernel's, as for [Module.Kernel].
func (l *DebuggedLaunch) IsNamed(name string) bool {
	return slices.Contains(l.pending.kernel.spellings(), squeeze(name))
}
