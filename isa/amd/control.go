package amd

import (
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/isa/amd/state"
	"github.com/lockstep/lockstep/mem/space"
)

// conditions holds the tests of the branches. No debugger is ever attached.
var conditions = map[string]func(*wave) bool{
	"s_cbranch_scc0":             func(w *wave) bool { return !w.SCC },
	"s_cbranch_scc1":             func(w *wave) bool { return w.SCC },
	"s_cbranch_vccz":             func(w *wave) bool { return w.VCC() == 0 },
	"s_cbranch_vccnz":            func(w *wave) bool { return w.VCC() != 0 },
	"s_cbranch_execz":            func(w *wave) bool { return w.Exec() == 0 },
	"s_cbranch_execnz":           func(w *wave) bool { return w.Exec() != 0 },
	"s_cbranch_cdbgsys":          never,
	"s_cbranch_cdbguser":         never,
	"s_cbranch_cdbgsys_or_user":  never,
	"s_cbranch_cdbgsys_and_user": never,
}

func never(*wave) bool { return false }

func nothing(*state.Registers) {}

// always returns an effect that only has an outcome.
func always(o outcome) effect { return func(*wave) outcome { return o } }

// sleepSlots is the issue slots, of four cycles, in one unit of s_sleep.
const sleepSlots = 16

// control compiles an instruction that steers the wave, and reports whether
// this was one.
func (c *compiler) control() bool {
	imm := c.in.Imm
	switch c.in.Name {
	case "s_nop":
		c.step, c.inst.Action, c.inst.Passes = nothing, isa.Idle, imm%16+1
	case "s_sleep":
		c.effect, c.timed = always(proceed), true
		c.inst.Action, c.inst.Passes = isa.Idle, max(imm%128*sleepSlots, 1)
	case "s_waitcnt":
		c.step, c.inst.Action = nothing, isa.Wait
		c.inst.Wait = isa.Counts{Vector: uint8(imm&15 | imm>>14<<4), Near: uint8(imm >> 8 & 15)}
	case "s_setprio":
		c.step, c.inst.Action, c.inst.Priority = nothing, isa.SetPriority, uint8(imm%4)
	case "s_wakeup", "s_icache_inv", "s_incperflevel", "s_decperflevel", "s_ttracedata":
		c.step = nothing
	case "s_barrier":
		c.effect, c.ordered, c.inst.Action = always(atBarrier), true, isa.Barrier
	case "s_endpgm":
		c.effect, c.continues, c.inst.Action = always(ended), false, isa.End
	case "s_trap":
		c.trap(imm % 256)
	case "s_getreg_b32":
		c.getRegister()
	case "s_setreg_b32", "s_setreg_imm32_b32":
		c.setRegister()
	case "s_getpc_b64":
		c.step, c.inst.Unit = c.link(), isa.UnitScalar
	case "s_setpc_b64":
		c.jumpThroughRegister(nothing)
		c.continues = false
	case "s_swappc_b64":
		c.jumpThroughRegister(c.link())
	case "s_branch":
		c.branch(func(*wave) bool { return true })
		c.continues = false
	case "s_call_b64":
		link := c.link()
		c.branch(func(w *wave) bool { link(&w.Registers); return true })
	default:
		taken := conditions[c.in.Name]
		if taken == nil {
			return false
		}
		c.branch(taken)
	}
	return true
}

// The trap numbers that compilers use.
const (
	trapAbort      = 2
	trapBreakpoint = 3
)

func (c *compiler) trap(id uint16) {
	if id == trapBreakpoint {
		c.step = nothing // with no debugger, the runtime's handler returns at once
		return
	}
	cause := ""
	if id == trapAbort {
		cause = ": it called abort or __builtin_trap, or failed an assert"
	}
	c.continues = false
	c.effect = func(w *wave) outcome { return w.fail(-1, "the kernel raised trap %d%s", id, cause) }
}

// following returns the device address after the instruction.
func (c *compiler) following() space.Addr { return c.inst.PC + space.Addr(c.inst.Size) }

// link returns a step that saves the address of the next instruction.
func (c *compiler) link() state.Step {
	dst, addr := uint16(c.scalars(c.in.Dst).first), uint64(c.following())
	return func(r *state.Registers) { r.SetPair(dst, addr) }
}

func (c *compiler) branch(taken func(*wave) bool) {
	c.inst.Unit, c.jumps = isa.UnitBranch, true
	c.destination = uint64(c.following()-c.program.base) + 4*uint64(int16(c.in.Imm))
	c.effect = func(w *wave) outcome {
		if taken(w) {
			w.pc = w.launch.ops[w.current].target
		}
		return proceed
	}
}

func (c *compiler) jumpThroughRegister(link state.Step) {
	c.inst.Unit, c.indirect = isa.UnitBranch, true
	source := c.scalar(c.in.Src[0])
	c.effect = func(w *wave) outcome {
		addr := space.Addr(source.Read64(&w.Registers))
		pc, ok := w.launch.indexOf(addr)
		if !ok {
			return w.fail(-1, "jump to %#x, which is not an instruction of this kernel or of a device function", addr)
		}
		link(&w.Registers)
		w.pc = pc
		return proceed
	}
}
