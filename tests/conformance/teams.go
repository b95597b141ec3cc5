package conformance

import (
	"cmp"
	"fmt"
)

// A team is the lanes of a wave that are sure to reach a statement. Where lanes
// may run apart, as on NVIDIA's GPUs, an operation across lanes is given the mask
// of its team and waits for them. The statements here split a team by a branch,
// a loop or a switch, and work out the mask on each side.

const wholeWave = "~0u"

var teamOperations = []string{
	"team_shuffle($m, $n, $n)", "team_shuffle($m, $n, $k)", "team_shuffle_in_call($m, $n, $n)",
	"team_shuffle_apart($m, $c, $n, $n, $n)", "team_exchange($m, $n, $n)", "team_ballot($m, $c)", "team_votes($m, $c)",
	"team_match($m, $n % 5)", "team_match($m, u64(bits($a) & 0x300000003))", "team_agrees($m, $u + $c)",
	"team_sum($m, $n)", "team_xor($m, $n)", "team_and($m, $n | $l)", "team_or($m, $n & $l)",
	"team_min($m, $n)", "team_min($m, i32($n))", "team_max($m, $n)", "team_max($m, i32($n))",
}

// teamStatements returns the kinds of statement that need a known team.
func (g *generator) teamStatements(s scope) (kinds []func(scope) string) {
	if s.team == "" && !s.converged {
		return nil
	}
	if s.nesting > 0 {
		kinds = append(kinds, g.teamBranch, g.teamBranch, g.teamLoop, g.teamSwitch)
	}
	if s.converged {
		kinds = append(kinds, g.groupVote)
	}
	return append(kinds, g.teamOperation, g.teamOperation)
}

func (s scope) mask() string { return cmp.Or(s.team, wholeWave) }

func (g *generator) teamOperation(s scope) string {
	s.depth = 2
	return g.keep(s, g.expand(pick(g.random, teamOperations), s, u32))
}

func (g *generator) groupVote(s scope) string {
	s.depth = 2
	return g.keep(s, g.expand(pick(g.random, []string{"group_count($c)", "group_any($c && $c)", "group_all($c || $c)"}), s, u32))
}

// teamBlock returns statements for part of a team, of which one surely involves them all.
func (g *generator) teamBlock(s scope, team string) string {
	// No lane may leave early, since the others would wait for it.
	s.team, s.converged, s.inLoop = team, false, false
	return g.block(s) + g.teamOperation(s)
}

func (g *generator) teamBranch(s scope) string {
	s.depth = 2
	team := g.newName("t")
	return fmt.Sprintf("if (u32 %s = team_ballot(%s, %s); %[1]s >> lane() & 1) {\n%[4]s} else {\n%[5]s}\n",
		team, s.mask(), g.condition(s), g.teamBlock(s, team), g.teamBlock(s, "("+s.mask()+" & ~"+team+")"))
}

func (g *generator) teamLoop(s scope) string {
	s.depth = 2
	team, turns := g.newName("t"), g.newName("n")
	return fmt.Sprintf("TEAM_LOOP for (u32 %s = %s, %s = %s %% 5; %[1]s = team_ballot(%[1]s, %[3]s > 0), %[3]s > 0; %[3]s--) {\n%[5]s}\n",
		team, s.mask(), turns, g.expression(s, u32), g.teamBlock(s, team))
}

func (g *generator) teamSwitch(s scope) string {
	s.depth, s.nesting = 2, 0
	team, key := g.newName("t"), g.newName("n")
	text := fmt.Sprintf("switch (u32 %s = %s %% 3, %s = team_match(%s, %[1]s); %[1]s) {\n", key, g.expression(s, u32), team, s.mask())
	for label := range 3 {
		text += fmt.Sprintf("case %d: {\n%s} break;\n", label, g.teamBlock(s, team))
	}
	return text + "}\n"
}
