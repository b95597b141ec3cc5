// Package debug steps kernels by instruction or by cycle, with gdb's words.
// docs/debugger.md is its manual.
//
// The simulator calls a [Session] before every instruction and cycle. To stop
// is to read commands within that call, so the whole GPU stands still. A session
// only looks: it changes neither registers nor memory.
package debug

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/printable"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/timing/grid"
)

// Session is a [gpu.Debugger] that a user commands.
type Session struct {
	input Input
	out   io.Writer
	// cancel ends the workload.
	cancel func()

	// launches has those that are running.
	launches []*launch
	// The focus is a launch, and a wave and a lane of that, or none.
	launch     *launch
	wave, lane int
	// shown is the launch that was last named.
	shown *launch
	now   gpu.Cycles
	// issuing is the wave that the GPU stopped in the act of issuing, or nil.
	issuing *grid.Wave

	goal        goal
	breakpoints []*breakpoint
	numbered    int
	displays    []string
	interrupted atomic.Bool

	// begun is set once the GPU has been let run, failed once a kernel cannot go
	// on, over once the workload has ended, and left once the user has.
	begun, failed, over, left bool
	// err is why a script was given up.
	err error
}

// none stands for no wave, or no lane.
const none = -1

// New returns a session, which calls cancel if the user leaves before the workload ends.
func New(input Input, out io.Writer, cancel func()) *Session {
	return &Session{input: input, out: out, cancel: cancel, wave: none, lane: none}
}

// Interrupt stops the GPU as soon as it runs. Any goroutine may call it.
func (s *Session) Interrupt() { s.interrupted.Store(true) }

// Close is called when the workload has ended. It runs what is left of a script,
// and returns the error that ended one.
func (s *Session) Close() error {
	if s.over, s.goal = true, (goal{}); !s.left && !s.failed && s.input.Line() > 0 && s.launch != nil {
		s.prompt()
	}
	return s.err
}

func (s *Session) printf(format string, args ...any) {
	_, _ = io.WriteString(s.out, printable.Lines(fmt.Sprintf(format, args...)))
}

// launch is a running launch. It implements [grid.Debugger].
type launch struct {
	*gpu.DebuggedLaunch
	session *Session
	words   isa.Words
	// stops has the breakpoints at each instruction, and entries those at the kernel.
	stops          map[uint32][]*breakpoint
	entries        []*breakpoint
	entered, ended bool
}

// Launched implements [gpu.Debugger]. The session stops at the first launch.
func (s *Session) Launched(debugged *gpu.DebuggedLaunch) grid.Debugger {
	if s.left {
		return nil
	}
	l := &launch{DebuggedLaunch: debugged, session: s, words: isa.WordsFor(debugged.Launch)}
	s.launches = append(s.launches, l)
	l.bind(s.breakpoints)
	if s.launch == nil {
		s.focus(l, none)
		s.stop("")
	}
	return l
}

// Cycle implements [gpu.Debugger]. Cycles in which nothing happens are not
// announced, so it may stop several times on the way to now.
func (s *Session) Cycle(now gpu.Cycles) {
	for s.goal.kind == atCycle && s.goal.cycle <= now && !s.failed {
		s.now = s.goal.cycle
		s.stopAnywhere("")
	}
	if s.now = now; s.interrupted.Load() {
		s.stopAnywhere("Interrupted.")
	}
}

// Ended implements [gpu.Debugger].
func (s *Session) Ended(debugged *gpu.DebuggedLaunch, err error) {
	i := slices.IndexFunc(s.launches, func(l *launch) bool { return l.DebuggedLaunch == debugged })
	if s.left || s.failed {
		return
	}
	l := s.launches[i]
	if err != nil {
		s.failed = true
		s.focus(l, none)
		s.stopAnywhere("Stopped: " + err.Error())
		return
	}
	l.ended, s.launches = true, slices.Delete(s.launches, i, i+1)
	if s.launch == l && s.goal.kind == atEnd {
		s.focus(l, none)
		s.stop("")
	}
}

// Before implements [grid.Debugger].
func (l *launch) Before(w *grid.Wave) {
	s := l.session
	if s.left || s.failed {
		return
	}
	entering := !l.entered
	l.entered = true
	focused := s.goal.followsWave() && s.launch == l && s.wave == l.number(w)
	why := ""
	// While one wave is followed, the thousands of others pass their breakpoints.
	if focused || !s.goal.followsWave() {
		why = s.hit(l, w, entering)
	}
	if why == "" && s.interrupted.Load() {
		why = "Interrupted."
	}
	if why != "" || s.goal.kind == atAnyWave || focused && s.goal.reached(l, w.Next()) {
		s.focus(l, l.number(w))
		s.issuing = w
		s.stop(why)
		s.issuing = nil
	}
}

// After implements [grid.Debugger].
func (l *launch) After(w *grid.Wave, fault *isa.Fault) {
	switch s := l.session; {
	case s.left || s.failed:
	case fault != nil:
		s.focus(l, l.number(w))
		s.failed, s.lane = true, fault.Lane
		s.stop("Fault: " + fault.Reason)
	case s.goal.followsWave() && s.launch == l && s.wave == l.number(w):
		s.stop("")
	}
}

func (s *Session) focus(l *launch, wave int) {
	if l != s.launch || wave != s.wave {
		s.launch, s.wave, s.lane = l, wave, none
	}
}

// stopAnywhere stops with some live wave in focus, if there is one.
func (s *Session) stopAnywhere(why string) {
	if s.left {
		return
	}
	if s.launch.ended && len(s.launches) > 0 {
		s.focus(s.launches[0], none)
	}
	if waves := s.launch.waves(); len(waves) > 0 && s.launch.find(s.wave) == nil {
		s.focus(s.launch, s.launch.number(waves[0]))
	}
	s.stop(why)
}

// stop says where the GPU is, and obeys the user until told to go on.
func (s *Session) stop(why string) {
	s.goal = goal{}
	s.interrupted.Store(false)
	if why != "" {
		s.printf("%s\n", why)
	}
	s.showPlace()
	s.showDisplays()
	s.prompt()
}

// prompt runs commands until one sets a goal, or the user leaves.
func (s *Session) prompt() {
	for s.goal.kind == stopped && !s.left {
		line, err := s.input.ReadLine()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				s.err = err
			}
			s.leave()
			return
		}
		if err := s.execute(line); err != nil && s.input.Line() == 0 {
			s.printf("%v\n", err)
		} else if err != nil {
			s.err = fmt.Errorf("line %d of the script: %w", s.input.Line(), err)
			s.leave()
		}
	}
}

func (s *Session) leave() {
	s.left, s.goal = true, goal{}
	s.cancel()
}

// number numbers a wave over the whole grid, x varying fastest.
func (l *launch) number(w *grid.Wave) int {
	g, size := w.Group(), l.Grid()
	return (int(g.ID[0])+int(size[0])*(int(g.ID[1])+int(size[1])*int(g.ID[2])))*len(g.Waves) + w.Index()
}

// waves returns those that are resident and have not ended, in order of number.
func (l *launch) waves() (waves []*grid.Wave) {
	for _, g := range l.Groups() {
		for i := range g.Waves {
			if g.Waves[i].Stop != isa.StopDone {
				waves = append(waves, &g.Waves[i])
			}
		}
	}
	slices.SortFunc(waves, func(a, b *grid.Wave) int { return l.number(a) - l.number(b) })
	return waves
}

// find returns the wave with a number, if it is resident and has not ended.
func (l *launch) find(number int) *grid.Wave {
	each := l.Resources().Waves
	for _, g := range l.Groups() {
		if index := number - l.number(&g.Waves[0]); index >= 0 && index < each && g.Waves[index].Stop != isa.StopDone {
			return &g.Waves[index]
		}
	}
	return nil
}

// view returns what commands see.
func (s *Session) view() view { return view{s.launch, s.launch.find(s.wave), s.lane, s.now} }

// view is a launch at some time, with a wave and a lane of that if any is chosen.
type view struct {
	*launch
	wave *grid.Wave
	lane int
	now  gpu.Cycles
}

// needWave reports if no wave is chosen.
func (v view) needWave() error {
	if v.wave != nil {
		return nil
	}
	return fmt.Errorf("no running %s is chosen; `stepi` runs to one, and `info %[1]ss` lists them", v.words.Wave)
}

// cycle returns the time since the launch began.
func (v view) cycle() gpu.Cycles {
	start, end := v.Cycles()
	if v.ended {
		return end - start
	}
	return max(v.now-start, 0)
}
