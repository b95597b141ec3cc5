package timing_test

import (
	"slices"

	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
)

// step is an instruction of a scripted kernel. A memory instruction's lanes
// access a dword each, stride bytes apart from addr.
type step struct {
	isa.Inst
	addr, stride space.Addr
	// jump puts a gap in the code before it, as if a branch led here.
	jump bool
	// only, if not zero, has a bit for each wave of a group that executes it.
	only uint64
	// schedule and meeting matter to an SM.
	schedule isa.Schedule
	meeting  isa.Meeting
}

func on(unit isa.Unit) step { return step{Inst: isa.Inst{Unit: unit, Passes: 1}} }

func control(action isa.Action, passes uint16) step {
	return step{Inst: isa.Inst{Action: action, Passes: passes}}
}

func access(unit isa.Unit, action isa.Action, addr, stride space.Addr) step {
	return step{Inst: isa.Inst{Unit: unit, Action: action, Passes: 1}, addr: addr, stride: stride}
}

func wait(vector, near uint8) step {
	return step{Inst: isa.Inst{Action: isa.Wait, Passes: 1, Wait: isa.Counts{Vector: vector, Near: near}}}
}

func times(n int, steps ...step) []step { return slices.Repeat(steps, n) }

// script is a launch whose waves run a list of steps, and then end.
type script struct {
	steps     []step
	code      []isa.Inst
	groups    uint32
	resources isa.Resources
	lanes     uint8
}

func newScript(groups uint32, waves int, steps ...step) *script {
	s := &script{steps: append(slices.Clone(steps), control(isa.End, 1)), groups: groups, resources: isa.Resources{Waves: waves}, lanes: 64}
	pc := space.Addr(1 << 33)
	for _, st := range s.steps {
		if st.jump {
			pc += 4
		}
		st.PC, st.Size = pc, 4
		s.code, pc = append(s.code, st.Inst), pc+4
	}
	return s
}

func (s *script) Grid() isa.Dim            { return isa.Dim{s.groups, 1, 1} }
func (s *script) Resources() isa.Resources { return s.resources }
func (s *script) Code() []isa.Inst         { return s.code }
func (s *script) Text(uint32) string       { return "step" }

func (s *script) NewExecutor(_ *space.View, observer isa.Observer) isa.Executor {
	return &scriptGroup{script: s, observer: observer}
}

type scriptGroup struct {
	script   *script
	observer isa.Observer
	waves    []isa.Wave
}

func (g *scriptGroup) NewGroup() isa.Group {
	return &scriptGroup{script: g.script, observer: g.observer}
}
func (g *scriptGroup) Waves() []isa.Wave { return g.waves }
func (g *scriptGroup) Shared() []byte    { return nil }

func (g *scriptGroup) Start(isa.Dim, isa.Placement) {
	g.waves = nil
	for i := range g.script.resources.Waves {
		g.waves = append(g.waves, &scriptWave{group: g, bit: 1 << i})
	}
}

type scriptWave struct {
	group *scriptGroup
	bit   uint64
	next  uint32
}

func (w *scriptWave) Next() uint32                       { return w.next }
func (w *scriptWave) Meeting() isa.Meeting               { return w.group.script.steps[w.next-1].meeting }
func (w *scriptWave) Fault() *isa.Fault                  { return nil }
func (w *scriptWave) Fingerprint() uint64                { return uint64(w.next) }
func (w *scriptWave) LastRead() (space.Addr, bool, bool) { return 0, false, false }

func (w *scriptWave) Run(_ isa.Clock, trace *isa.Trace, budget int) (executed int, stop isa.Stop) {
	for executed < budget {
		st := &w.group.script.steps[w.next]
		w.next++
		if st.only != 0 && st.only&w.bit == 0 {
			continue
		}
		executed++
		if trace != nil {
			trace.Ops = append(trace.Ops, isa.Op{Inst: w.next - 1, Lanes: w.group.script.lanes})
			w.observe(trace, st, &w.group.script.code[w.next-1])
		}
		switch st.Action {
		case isa.End:
			return executed, isa.StopDone
		case isa.Barrier:
			return executed, isa.StopBarrier
		}
	}
	return executed, isa.StopPaused
}

func (w *scriptWave) observe(trace *isa.Trace, st *step, in *isa.Inst) {
	var a space.Access
	var offsets [space.Lanes]uint32
	for lane := range offsets {
		a.Addr[lane] = st.addr + space.Addr(lane)*st.stride
		offsets[lane] = uint32(a.Addr[lane])
	}
	mask := uint64(1)<<w.group.script.lanes - 1
	switch st.Unit {
	case isa.UnitShared:
		w.group.observer.Shared(trace, in, &offsets, mask, 4)
	case isa.UnitVectorMemory, isa.UnitScalarMemory:
		a.Classify(mask, 4)
		w.group.observer.Global(trace, in, &a)
	}
}
