package debug

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/gpu"
)

// goal is where the GPU is to stop next, if no breakpoint comes first.
type goal struct {
	kind goalKind
	// count is how many more instructions or lines the wave must reach.
	count int
	line  gpu.Source
	insts []uint32
	cycle gpu.Cycles
}

type goalKind uint8

const (
	stopped goalKind = iota
	atBreakpoint
	atAnyWave
	atCycle
	atEnd
	// These follow the chosen wave.
	afterInstructions
	afterLines
	atPlace
)

func (g *goal) followsWave() bool { return g.kind >= afterInstructions }

// reached is told of each instruction that the followed wave comes to.
func (g *goal) reached(l *launch, inst uint32) bool {
	switch g.kind {
	case atPlace:
		return slices.Contains(g.insts, inst)
	case afterLines:
		source := l.Source(inst)
		if source.Line == 0 || source == g.line {
			return false
		}
		g.line = source
	}
	g.count--
	return g.count == 0
}

// maxCount bounds the numbers that commands take.
const maxCount = 1 << 40

// parseNumber reads a whole number that is no less than least.
func parseNumber(text string, least int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least || int64(n) > maxCount {
		return 0, fmt.Errorf("%q is not a whole number from %d up", text, least)
	}
	return n, nil
}

// parseCount reads how often to do something, which is once unless said.
func parseCount(text string) (int, error) {
	if text == "" {
		return 1, nil
	}
	return parseNumber(text, 1)
}

// resume lets the GPU go on. After a failure that only ends the workload.
func (s *Session) resume(g goal) error {
	s.goal, s.begun = g, true
	return nil
}

func (s *Session) run(string) error {
	if s.begun {
		return errors.New("the workload is already running; `continue` goes on, and a new session starts it afresh")
	}
	return s.resume(goal{kind: atBreakpoint})
}

func (s *Session) proceed(string) error { return s.resume(goal{kind: atBreakpoint}) }

func (s *Session) start(string) error {
	if s.begun {
		return s.run("")
	}
	return s.resume(goal{kind: atAnyWave})
}

func (s *Session) stepInstruction(args string) error {
	count, err := parseCount(args)
	switch w := s.view().wave; {
	case err != nil:
		return err
	case w == nil:
		return s.resume(goal{kind: atAnyWave})
	case !w.Announced():
		count++ // It has yet to reach the instruction that it is shown at.
	}
	return s.resume(goal{kind: afterInstructions, count: count})
}

func (s *Session) stepLine(args string) error {
	v := s.view()
	count, err := parseCount(args)
	if err != nil || v.wave == nil || !v.hasLines() {
		return s.stepInstruction(args)
	}
	return s.resume(goal{kind: afterLines, count: count, line: v.Source(v.wave.Next())})
}

func (s *Session) stepCycle(args string) error {
	count, err := parseCount(args)
	if err != nil {
		return err
	}
	if !s.launch.Timed {
		return errors.New("this launch runs functionally, so it has no cycles; use `stepi`")
	}
	start, _ := s.launch.Cycles()
	return s.resume(goal{kind: atCycle, cycle: start + s.view().cycle() + gpu.Cycles(count)})
}

func (s *Session) until(args string) error {
	v := s.view()
	if err := v.needWave(); err != nil {
		return err
	}
	where, err := v.parsePlace(args)
	if err != nil {
		return err
	}
	insts := where.in(v.launch)
	if len(insts) == 0 {
		return fmt.Errorf("%s is not a place in %s; give an address or a line", args, v.Name)
	}
	return s.resume(goal{kind: atPlace, insts: insts})
}

func (s *Session) finish(string) error {
	if s.launch.ended {
		return errors.New("the launch has ended; `stepi` runs to the next")
	}
	return s.resume(goal{kind: atEnd})
}

func (s *Session) quit(string) error {
	s.leave()
	return nil
}

func (s *Session) chooseWave(args string) error {
	if args != "" {
		number, err := parseNumber(args, 0)
		if err != nil {
			return err
		}
		if wave := s.launch.words.Wave; s.launch.find(number) == nil {
			return fmt.Errorf("%s %d is not running; `info %[1]ss all` lists those that are, and `break PLACE %[1]s %[2]d` waits for it", wave, number)
		}
		s.focus(s.launch, number)
	}
	s.showPlace()
	return nil
}

func (s *Session) chooseLane(args string) error {
	v := s.view()
	if err := v.needWave(); err != nil {
		return err
	}
	if args != "" {
		lane, err := parseNumber(args, 0)
		if lanes := v.Config.Lanes(); err != nil || lane >= lanes {
			return fmt.Errorf("%q is not a lane; they are 0 to %d", args, lanes-1)
		}
		s.lane, v.lane = lane, lane
	}
	s.printf("lane %d\n", v.chosenLane())
	return nil
}

func (s *Session) chooseLaunch(args string) error {
	if args != "" {
		i := slices.IndexFunc(s.launches, func(l *launch) bool { return strconv.Itoa(l.Number) == args })
		if i < 0 {
			return fmt.Errorf("launch %s is not running; `info launches` lists those that are", args)
		}
		s.focus(s.launches[i], none)
	}
	s.shown = nil
	s.showPlace()
	return nil
}
