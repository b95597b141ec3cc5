package conformance

import (
	"fmt"
	"slices"
	"strings"
)

// block returns a few statements, one level further in.
func (g *generator) block(s scope) (text string) {
	s.nesting--
	s.depth = 2
	for range 1 + g.random.IntN(3) {
		text += g.statement(s)
	}
	return text
}

func (g *generator) statement(s scope) string {
	kinds := slices.Repeat([]func(scope) string{g.assignment}, 8)
	if s.nesting > 0 {
		kinds = append(kinds, g.branch, g.branch, g.loop, g.multiway)
	}
	if s.inLoop && !s.converged {
		kinds = append(kinds, g.jump, g.jump)
	}
	if s.inKernel {
		kinds = append(kinds, g.store, g.pointerAccess, g.ownAtomic, g.globalAtomic, g.call)
	}
	if s.converged {
		kinds = append(kinds, g.uniformAssignment, g.uniformAssignment, g.exchange, g.crossLane, g.crossLane, g.sharedAtomic)
	}
	if g.JumpTables && s.nesting > 0 {
		kinds = append(kinds, g.jumpTable)
	}
	if g.Teams {
		kinds = append(kinds, g.teamStatements(s)...)
	}
	return pick(g.random, kinds)(s)
}

// target picks a variable to assign.
func (g *generator) target(s scope, uniform bool) variable {
	v := pick(g.random, slices.DeleteFunc(slices.Clone(s.variables), func(v variable) bool { return v.uniform != uniform }))
	if !slices.Contains(*s.assigned, v) {
		*s.assigned = append(*s.assigned, v)
	}
	return v
}

func (g *generator) assignment(s scope) string {
	v := g.target(s, s.uniform)
	return g.expand(v.name+" = $x;\n", s, v.typ)
}

func (g *generator) uniformAssignment(s scope) string {
	s.uniform = true
	return g.assignment(s)
}

// keep returns a statement that puts the bits of a value of any type in a
// variable.
func (g *generator) keep(s scope, value string) string {
	v := g.target(s, false)
	return fmt.Sprintf("%s = recast<%s>(%s);\n", v.name, v.typ, value)
}

// steer decides whether a branch diverges. It returns the scope of the deciding
// expression, and that of the statements within.
func (g *generator) steer(s scope) (test, body scope) {
	test, body = s, s
	test.depth, test.uniform = 2, g.oneIn(3)
	// A loop that holds a barrier cannot be left by some threads only.
	body.inLoop = s.inLoop && !s.converged
	body.converged, body.team = s.converged && test.uniform, ""
	return test, body
}

func (g *generator) branch(s scope) string {
	test, body := g.steer(s)
	return "if (" + g.condition(test) + g.expand(pick(g.random, []string{") {\n$s}\n", ") {\n$s} else {\n$s}\n"}), body, u32)
}

func (g *generator) loop(s scope) string {
	test, body := g.steer(s)
	i := variable{name: g.newName("i"), typ: u32, uniform: body.converged}
	body.inLoop, body.counters = true, append(slices.Clone(s.counters), i)
	head := fmt.Sprintf("for (u32 %s = 0, n = %s %% 6; %[1]s < n; %[1]s++)", i.name, g.expression(test, u32))
	return head + " {\n" + g.block(body) + "}\n"
}

func (g *generator) jump(s scope) string {
	return g.expand(pick(g.random, []string{"if ($c) break;\n", "if ($c) continue;\n"}), s.shallow(), u32)
}

// multiway has one way into each arm. Where an arm has two, as with a gap in the
// labels or a fall-through, LLVM 22's structurizecfg pass can lose the arm's
// assignment to a vector: its output is wrong even when it is run on the host.
func (g *generator) multiway(s scope) string {
	test, body := g.steer(s)
	body.nesting = 0
	text := g.expand("switch ($n % 4) {\n", test, u32)
	for _, label := range []string{"case 0", "case 1", "case 2", "default"} {
		text += label + ": {\n" + g.statement(body) + "} break;\n"
	}
	return text + "}\n"
}

// jumpTable is a switch with enough arms to become an indirect branch. Some
// labels are missing, and some arms fall through.
func (g *generator) jumpTable(s scope) string {
	test, body := g.steer(s)
	body.depth = 1
	text := g.expand("switch ($n % 12) {\n", test, u32)
	for label := range 11 {
		if !g.oneIn(8) {
			text += fmt.Sprintf("case %d: %s%s", label, g.assignment(body), pick(g.random, []string{"break;\n", "break;\n", ""}))
		}
	}
	return text + "}\n"
}

func (g *generator) store(s scope) string {
	a := pick(g.random, s.arrays)
	return g.reference(s, a) + g.expand(" = $x;\n", s, a.typ)
}

// pointer returns the address of one of the thread's own integers. It is in one
// of the given arrays, and only at run time is it known which.
func (g *generator) pointer(s scope, arrays []variable) string {
	text := "&" + g.reference(s, arrays[0])
	if len(arrays) > 1 {
		text = fmt.Sprintf("%s ? %s : %s", g.condition(s.shallow()), text, g.pointer(s, arrays[1:]))
	}
	return text
}

func (g *generator) pointerAccess(s scope) string {
	function := pick(g.random, []string{"replace", "replace_in_call", "replace_volatile"})
	return g.keep(s, function+"("+g.pointer(s, s.arrays[:3])+g.expand(", $x)", s, s.arrays[0].typ))
}

var commutativeAtomics = []string{"add", "sub", "min", "max", "and", "or", "xor"}

// ownAtomic has no other thread to race with, so it can check the old value.
func (g *generator) ownAtomic(s scope) string {
	arrays := pick(g.random, [][]variable{s.arrays[1:2], s.arrays[2:3], s.arrays[1:3]})
	operation := pick(g.random, append([]string{"exchange", "replace_if_odd"}, commutativeAtomics...))
	return g.keep(s, "atomic_"+operation+"("+g.pointer(s, arrays)+g.expand(", $x)", s, arrays[0].typ))
}

// contendedAtomic returns an atomic update of one of the eight 64-bit cells
// at "cells" whose outcome does not depend on the order of threads.
func (g *generator) contendedAtomic(s scope) string {
	s.depth = 2
	address := pick(g.random, []string{"($T *)&cells[$n % 8]", "($T *)&cells[$u % 8]"})
	if g.oneIn(4) {
		t := pick(g.random, floats[1:])
		return g.expand("atomic_"+pick(g.random, []string{"add", "add", "min", "max"})+"("+address+", $T(1 + $n % 64));\n", s, t)
	}
	t := pick(g.random, slices.Concat(integers, integers[4:], integers[4:]))
	return g.expand("atomic_"+pick(g.random, commutativeAtomics)+"("+address+", $x);\n", s, t)
}

func (g *generator) globalAtomic(s scope) string {
	update := g.contendedAtomic(s)
	return "{\nu64 *cells = " + g.newRow(update) + ";\n" + update + "}\n"
}

func (g *generator) sharedAtomic(s scope) string {
	update := g.contendedAtomic(s)
	return "{\nSHARED u64 cells[8];\nif (thread < 8) cells[thread] = BLANK;\nbarrier();\n" +
		"if (" + g.condition(s) + ") " + update + "barrier();\n" + g.keep(s, "cells[thread % 8]") + "barrier();\n}\n"
}

// exchange passes values between the threads of a group, through shared memory.
func (g *generator) exchange(s scope) string {
	v := g.target(s, false)
	read := pick(g.random, []string{"box[$n % GROUP_SIZE]", "least(box[thread], box[thread + 1])", "most(box[thread], box[thread + GROUP_SIZE])"})
	return g.expand("{\nSHARED $T box[2 * GROUP_SIZE];\nbox[thread] = $x;\nbox[thread + GROUP_SIZE] = $l;\nbarrier();\n"+
		v.name+" = "+read+";\nbarrier();\n}\n", s, v.typ)
}

var crossLaneOperations = []string{
	"shuffle($n, $n % WAVE_SIZE)", "shuffle($n, (thread ^ $k) % WAVE_SIZE)", "read_lane($n, $u % WAVE_SIZE)",
	"ballot($c)", "ballot_among($c, $c)", "first_among($c, $n)", "rank($c)",
	"MOVE($n, $n)", "MOVE(0, $n) + $l", "most(MOVE(0, $n), $l)", "from_bits<f32>(MOVE(0, $n)) * $f",
}

func (g *generator) crossLane(s scope) string {
	s.depth = 2
	template := strings.ReplaceAll(pick(g.random, crossLaneOperations), "MOVE", g.LaneMove(g.random))
	return g.keep(s, g.expand(template, s, u32))
}

func (g *generator) call(s scope) string {
	s.depth = 2
	if g.callee == nil {
		return g.assignment(s)
	}
	function := pick(g.random, []string{"_f0", "_f1", "_table[$n % 2]", "_table[$u % 2]", ""})
	if function == "" {
		return g.keep(s, g.expand("recurse($n % 4, $n)", s, u32))
	}
	return g.keep(s, fmt.Sprintf("%s%s(in, group, id, %s, %s)",
		g.Name, g.expand(function, s, u32), g.expression(s, g.callee[1]), g.expression(s, g.callee[2])))
}
