package predict

import (
	"slices"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/isa"
	"github.com/lockstep/lockstep/mem/space"
)

// codeLine is a line of code or of constants that a launch reads. In a short
// launch, waiting for these is much of the time.
type codeLine struct {
	addr space.Addr
	// cores counts those that read it, and before those that have in earlier launches.
	cores, before float64
	// constant is set if it is a line of the constant cache, not the instruction cache.
	constant bool
	// opensPage is set for the first to be read of a page, and newPage if none had ever been.
	opensPage, newPage bool
}

// codeHistory has how many cores have read each line, and which pages have been.
type codeHistory struct {
	cores map[space.Addr]float64
	pages map[space.Addr]bool
}

// lineFinder lists the lines of one launch.
type lineFinder struct {
	*codeHistory
	shape   *Shape
	profile *Profile
	numbers map[codeLine]int32
	// latest is the number of the latest line of code.
	latest int32
}

func (h *codeHistory) begin(shape *Shape, p *Profile) *lineFinder {
	return &lineFinder{codeHistory: h, shape: shape, profile: p, numbers: map[codeLine]int32{}}
}

// needs returns the lines of an instruction, which may have loaded a constant.
func (f *lineFinder) needs(inst int, executions uint64, constant space.Addr) (needs [3]int32) {
	p := f.profile
	cores := float64(min(executions, p.grid.Count(), p.cores()))
	pc := p.kernel.code[inst].PC &^ space.Addr(f.shape.codeLine-1)
	if f.latest == 0 || p.lines[f.latest-1].addr != pc {
		f.latest = f.number(codeLine{addr: pc}, f.shape.codeLine, cores)
	}
	needs[0] = f.latest
	if schedules := p.kernel.schedules; schedules != nil {
		constant = max(constant, schedules[inst].Constant)
	}
	if constant != 0 {
		needs[1] = f.number(codeLine{addr: constant}, f.shape.codeLine, cores)
		needs[2] = f.number(codeLine{addr: constant, constant: true}, f.shape.constantLine, cores)
	}
	return needs
}

func (f *lineFinder) number(l codeLine, size configs.Bytes, cores float64) int32 {
	p := f.profile
	l.addr &^= space.Addr(size - 1)
	if f.numbers[l] == 0 {
		p.lines = append(p.lines, l)
		f.numbers[l] = int32(len(p.lines))
	}
	line := &p.lines[f.numbers[l]-1]
	line.cores = max(line.cores, cores)
	return f.numbers[l]
}

// end compares the lines with those of earlier launches.
func (f *lineFinder) end() {
	var opened []space.Addr
	for i := range f.profile.lines {
		l := &f.profile.lines[i]
		if l.constant {
			continue
		}
		l.before = f.cores[l.addr]
		f.cores[l.addr] = max(l.before, l.cores)
		if page := l.addr / space.Addr(f.shape.page); l.before < l.cores && !slices.Contains(opened, page) {
			l.opensPage, l.newPage, f.pages[page], opened = true, !f.pages[page], true, append(opened, page)
		}
	}
}

// isCode reports whether it is of instructions.
func (l *codeLine) isCode() bool { return l.addr < isa.ConstantAddr(0, 0) }
