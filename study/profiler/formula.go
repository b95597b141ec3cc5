package profiler

import (
	"fmt"
	"go/ast"
	"go/parser"
	"math"
	"slices"
	"strconv"
)

// Values holds numbers by name.
type Values map[string]float64

// Formula is arithmetic on named values, in Go's syntax.
type Formula struct {
	// Inputs lists each name that it reads, once.
	Inputs []string
	// compute gives NaN for a missing name.
	compute func(Values) float64
}

// Value reports false if an input is missing, or a divisor is zero.
func (f Formula) Value(v Values) (float64, bool) {
	value := f.compute(v)
	return value, !math.IsNaN(value) && !math.IsInf(value, 0)
}

// parseFormula puts each formula that is defined in the place of its name.
func parseFormula(text string, defined map[string]Formula) (Formula, error) {
	tree, err := parser.ParseExpr(text)
	if err != nil {
		return Formula{}, err
	}
	return compile(tree, defined)
}

func compile(tree ast.Expr, defined map[string]Formula) (Formula, error) {
	switch e := tree.(type) {
	case *ast.ParenExpr:
		return compile(e.X, defined)
	case *ast.BasicLit:
		number, err := strconv.ParseFloat(e.Value, 64)
		return Formula{compute: func(Values) float64 { return number }}, err
	case *ast.BinaryExpr:
		return combine(e.Op.String(), e.X, e.Y, defined)
	case *ast.CallExpr:
		if len(e.Args) == 2 {
			return combine(nameOf(e.Fun), e.Args[0], e.Args[1], defined)
		}
	}
	name := nameOf(tree)
	if name == "" {
		return Formula{}, fmt.Errorf("a formula cannot have a %T", tree)
	}
	if f, found := defined[name]; found {
		return f, nil
	}
	return Formula{[]string{name}, func(v Values) float64 {
		if value, found := v[name]; found {
			return value
		}
		return math.NaN()
	}}, nil
}

// nameOf returns a name with its dots, or "" for anything else.
func nameOf(tree ast.Expr) string {
	switch e := tree.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		if prefix := nameOf(e.X); prefix != "" {
			return prefix + "." + e.Sel.Name
		}
	}
	return ""
}

func operation(name string) func(x, y float64) float64 {
	switch name {
	case "+":
		return func(x, y float64) float64 { return x + y }
	case "-":
		return func(x, y float64) float64 { return x - y }
	case "*":
		return func(x, y float64) float64 { return x * y }
	case "/":
		return func(x, y float64) float64 { return x / y }
	case "min":
		return math.Min
	case "max":
		return math.Max
	}
	return nil
}

func combine(name string, left, right ast.Expr, defined map[string]Formula) (Formula, error) {
	apply := operation(name)
	if apply == nil {
		return Formula{}, fmt.Errorf("a formula has no operation %q", name)
	}
	x, err := compile(left, defined)
	if err != nil {
		return x, err
	}
	y, err := compile(right, defined)
	inputs := slices.Concat(x.Inputs, y.Inputs)
	slices.Sort(inputs)
	return Formula{slices.Compact(inputs), func(v Values) float64 { return apply(x.compute(v), y.compute(v)) }}, err
}
