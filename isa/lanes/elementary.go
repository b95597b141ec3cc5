package lanes

import (
	"math"

	"github.com/lockstep/lockstep/isa/lanes/internal/series"
)

// The elementary functions of float32, good to little over half a unit in the
// last place. They avoid package math's, whose last bits vary between hosts.
var (
	// Exp2 and Log2 flush denormal operands and results.
	Exp2 = define("Exp2", Map1(func(a float32) float32 { return flush(elementary(exp2, a)) }))
	Log2 = define("Log2", Map1(func(a float32) float32 { return elementary(log2, flush(a)) }))
	// Sin and Cos take an angle in whole turns.
	Sin = define("Sin", Map1(func(a float32) float32 { return elementary(sin, a) }))
	Cos = define("Cos", Map1(func(a float32) float32 { return elementary(cos, a) }))
)

func elementary(f func(float64) float64, a float32) float32 {
	if isNaN(a) {
		return settled(a, a, a)
	}
	return narrow[float32](settle(f(float64(a))))
}

func exp2(x float64) float64 {
	x = min(max(x, -200), 200)
	whole := math.RoundToEven(x)
	return polynomial(series.Exp2, x-whole) * powerOfTwo(int(whole))
}

func log2(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return invalid
	case math.IsInf(x, 1):
		return x
	}
	_, exp := math.Frexp(x * (math.Sqrt2 / 2))
	x = math.Ldexp(x, -exp)
	s := (x - 1) / (x + 1)
	return math.FMA(polynomial(series.Log2, s*s), s, float64(exp))
}

func sin(x float64) float64 {
	if x == 0 {
		return x
	}
	x -= math.RoundToEven(x)
	// The curve is symmetric about a quarter turn either way.
	if math.Abs(x) > 0.25 {
		x = math.Copysign(0.5, x) - x
	}
	return sinNearZero(x)
}

func cos(x float64) float64 { return sinNearZero(0.25 - math.Abs(x-math.RoundToEven(x))) }

func sinNearZero(x float64) float64 { return polynomial(series.Sin, x*x) * x }

// polynomial sums the odd and the even powers apart, so that a host can overlap them.
func polynomial(coefficients []float64, x float64) float64 {
	sums := [2]float64(coefficients)
	for i, c := range coefficients[2:] {
		sums[i%2] = math.FMA(sums[i%2], x*x, c)
	}
	odd := len(coefficients) % 2
	return math.FMA(sums[odd], x, sums[1-odd])
}
