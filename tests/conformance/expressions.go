package conformance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The templates of expressions; see [generator.placeholder] for the $ names.
// Many spell out a pattern that compilers turn into one instruction.
var (
	anyOperators = []string{"$c ? $x : $x", "from_bits<$T>(bits($a))"}

	integerOperators = []string{
		"$W($x) + $W($x)", "$W($x) - $W($x)", "$W($x) * $W($x)", "-$W($x)", "~$x",
		"$W($x) * $W($x) + $W($x)", "$W($x) + $W($x) + $W($x)", "$W($x) + $c", "$W($x) - $c",
		"$x & $x", "$x | $x", "$x ^ $x", "($x & $x) | $x", "$x & ~$x", "~($x ^ $x)", "($x ^ $x) + $W($x)",
		"divide($x, $x)", "modulo($x, $x)", "divide($x, $K)", "modulo($x, $K)",
		"$W($x) << $n % $B", "$x >> $n % $B", "$W($x) << $k", "$x >> $k", "($W($x) << $k) + $W($x)", "($W($x) << $k) | $x",
		"least($x, $x)", "most($x, $x)", "least($x, least($x, $x))", "most($x, most($x, $x))", "median($x, $x, $x)",
		"least(most($x, $K), $K)", "distance($x, $x) + $W($x)", "distance($x, $T(0))",
		"add_saturated($x, $x)", "sub_saturated($x, $x)", "multiply_high($x, $x)", "overflows($x, $x)",
		"multiply24($n, $n) + $W($x)", "multiply24(i32($n), i32($n)) + $W($x)", "$W($T($i)) * $W($T($i)) + $W($x)",
		"ones($x)", "leading_zeros($x)", "trailing_zeros($x)", "reverse($x)", "swap_bytes($x)",
		"funnel($x, $x, $n)", "funnel($x, $x, $k)", "merge($x, $x, $x)", "merge($K, $x, $x)",
		"($x >> $k) & (($W(1) << $k) - 1)", "($x >> $n % $B) & (($W(1) << $n % $B) - 1)", "$T($W($x) << $k) >> $k",
		"$i", "$i", "to_integer<$T>($f)", "to_integer<$T>($f)", "exponent($f)", "dot($V, $r)", "$V[$n % 2]",
		"primes[$n % 16]",
	}
	floatOperators = []string{
		"$x + $x", "$r - $x", "$x * $x", "$x / $x", "$T(1) / $x", "-$x", "magnitude($x)", "-magnitude($x) * $x",
		"fused($x, $x, $x)", "fused($x, $K, $x)", "fused(-$x, $x, $K)", "fused($T($f), $T($f), $x)",
		"root(magnitude($x))", "root($x)", "least($x, $x)", "most($x, $x)", "least($x, least($x, $x))",
		"least(most($x, $T(0)), $T(1))", "with_sign($x, $x)", "scale($x, $n)", "fraction($x)",
		"round_down($x)", "round_up($x)", "round_inward($x)", "round_even($x)", "round_away($x)",
		"$i", "$i", "$f", "$f", "$F[$n % 2]",
	}
	vectorOperators = []string{
		"build<$T>($e, $e)", "with_element($x, $n, $e)", "with_element($x, $k, $e)", "reversed($x)", "interleave($x, $x)",
		"least($x, $x)", "most($x, $x)",
	}
	integerVectorOperators = []string{
		"$U($x) + $U($x)", "$U($x) - $U($x)", "$U($x) * $U($x)", "$U($x) * $U($x) + $U($x)", "$x & $x", "$x ^ ~$x",
		"$U($x) << ($U($x) & ($B - 1))", "$x >> ($x & ($B - 1))", "$x >> $k", "add_saturated($x, $x)", "sub_saturated($x, $x)",
	}
	floatVectorOperators = []string{
		"$x + $x", "$r - $x", "$x * $x", "$x / $x", "-$x * $x", "$x * $e", "magnitude($x)", "fused($x, $x, $x)",
		"fused(reversed($x), -$x, $x)",
	}

	comparisons     = []string{"$x < $x", "$x <= $x", "$x > $x", "$x >= $x", "$x == $x", "$x != $x", "!($x < $x)", "$x < $K"}
	floatConditions = []string{"is_nan($x)", "is_finite($x)", "is_normal($x)", "!($x >= $x)", "is_ordered_unequal($x, $x)"}
	logic           = []string{"$c && $c", "$c || $c", "$c != $c", "($n >> $k) & 1"}
)

// expand replaces the placeholders of a template, for values of type t.
func (g *generator) expand(template string, s scope, t valueType) string {
	pieces := strings.Split(template, "$")
	text := pieces[0]
	for _, piece := range pieces[1:] {
		text += g.placeholder(piece[0], s, t) + piece[1:]
	}
	return text
}

func (g *generator) placeholder(name byte, s scope, t valueType) string {
	switch name {
	case 'T': // the type
		return t.String()
	case 'U': // its unsigned twin
		return valueType{'u', t.bits, t.count}.String()
	case 'W': // the unsigned type in which it wraps round without promotion
		return valueType{'u', max(t.bits, 32), 1}.String()
	case 'B': // its bits
		return strconv.Itoa(t.bits)
	case 'k': // a constant shift
		return strconv.Itoa(g.random.IntN(t.bits))
	case 'K': // a constant
		return g.constant(t)
	case 'l': // a value with no operator
		return g.leaf(s, t)
	case 'r':
		// Fresh input, where the optimiser must not see how a value came about.
		// LLVM 19 and 22 compile (0.f - x) * y to v_mul_f32 -x, y, whose zero has the
		// wrong sign, and dot(v, w) - s of four bytes to a v_dot4c_i32_i8 that adds s.
		return g.input(t, s.uniform)
	case 'm': // the mask of the team
		return s.mask()
	case 'c':
		return g.condition(s)
	case 's':
		return g.block(s)
	case 'u': // a u32 that the group shares
		s.uniform = true
		return g.expression(s, u32)
	}
	return g.expression(s, g.operandType(name, t))
}

// operandType returns the type of the expression that a placeholder stands for.
func (g *generator) operandType(name byte, t valueType) valueType {
	switch name {
	case 'x':
		return t
	case 'e':
		return t.element()
	case 'n':
		return u32
	case 'a':
		return pick(g.random, g.types)
	case 'i':
		return pick(g.random, integers)
	case 'f':
		return pick(g.random, floats)
	case 'V', 'F': // a vector of integers, or of floats
		return pick(g.random, slices.DeleteFunc(slices.Clone(vectors), func(v valueType) bool { return (v.class == 'f') != (name == 'F') }))
	}
	panic("unknown placeholder $" + string(name))
}

func (g *generator) expression(s scope, t valueType) string {
	if s.depth <= 0 || g.oneIn(6) {
		return g.leaf(s, t)
	}
	s.depth--
	s.uniform = s.uniform || g.oneIn(12)
	return t.String() + "(" + g.expand(pick(g.random, g.operators(t)), s, t) + ")"
}

func (g *generator) operators(t valueType) []string {
	switch {
	case t.count > 1 && t.class == 'f':
		return slices.Concat(anyOperators, vectorOperators, floatVectorOperators)
	case t.count > 1:
		return slices.Concat(anyOperators, vectorOperators, integerVectorOperators)
	case t.class == 'f':
		return slices.Concat(anyOperators, floatOperators)
	case t == u32:
		return slices.Concat(anyOperators, integerOperators, g.Intrinsics)
	}
	return slices.Concat(anyOperators, integerOperators)
}

func (g *generator) condition(s scope) string {
	t, templates := pick(g.random, scalars), comparisons
	s.depth--
	switch {
	case s.depth > 0 && g.oneIn(4):
		t, templates = u32, logic
	case t.class == 'f':
		templates = slices.Concat(comparisons, floatConditions)
	}
	return "bool(" + g.expand(pick(g.random, templates), s, t) + ")"
}

func (g *generator) leaf(s scope, t valueType) string {
	if g.oneIn(8) {
		return g.constant(t)
	}
	choices := slices.DeleteFunc(slices.Concat(s.variables, s.counters, s.arrays), func(v variable) bool {
		return v.typ != t || s.uniform && !v.uniform
	})
	switch {
	case g.oneIn(8):
		return g.expand("input<$T>(in, $n)", s.shallow(), t)
	case len(choices) == 0 || g.oneIn(3): // fresh input keeps values from decaying to 0 and NaN
		return g.input(t, s.uniform)
	}
	return g.reference(s, pick(g.random, choices))
}

func (s scope) shallow() scope {
	s.depth = 0
	return s
}

// reference names a variable, or an element of an array.
func (g *generator) reference(s scope, v variable) string {
	if v.length == 0 {
		return v.name
	}
	s.arrays, s.uniform = nil, g.oneIn(4)
	return fmt.Sprintf("%s[%s %% %d]", v.name, g.leaf(s.shallow(), u32), v.length)
}

func (g *generator) input(t valueType, uniform bool) string {
	index := "id"
	if uniform {
		index = "group"
	}
	return fmt.Sprintf("input<%s>(in, %s + %d)", t, index, g.random.IntN(rowBytes))
}

func (g *generator) constant(t valueType) string {
	switch {
	case t.count > 1:
		return fmt.Sprintf("build<%s>(%s, %s)", t, g.constant(t.element()), g.constant(t.element()))
	case t.class != 'f':
		return fmt.Sprintf("%s(%#xull)", t, randomBits(g.random, t))
	case g.oneIn(2): // the values that GPUs encode for free
		return fmt.Sprintf("%s(%s)", t, pick(g.random, []string{"0", "0.5", "-0.5", "1", "-1", "2", "-2", "4", "-4", "0.15915494309189532"}))
	}
	return fmt.Sprintf("from_bits<%s>(%#xull)", t, randomBits(g.random, t))
}
