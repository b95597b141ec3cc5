package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"

	"github.com/lockstep/lockstep/isa/lanes/internal/series"
)

// inDouble applies a function of float64 to float32 lanes.
func inDouble(x vec, body func(vec) vec) vec { return toSingle(widen(build.VCVTPS2PD, x).each(body)) }

// putElementary stores the result of a function of x, with the right NaNs.
func putElementary(x, result vec) {
	f := single
	put(choose(f.isNaN(x), or(x, f.quietBit()), choose(f.isNaN(result), word(0xffc00000), result)))
}

func polynomial(coefficients []float64, x vec) vec {
	sum := op(build.VMOVAPS, double.number(coefficients[0]))
	for _, c := range coefficients[1:] {
		sum = into(sum, build.VFMADD213PD, x, double.number(c))
	}
	return sum
}

func exp2(x vec) vec {
	f := double
	x = f.limit(x, -200, 200)
	whole := f.round(x, nearest)
	scale := op(build.VPSLLQ, op(f.add, whole, f.number(wholeInLowWord+1023)), imm(52))
	return op(f.mul, polynomial(series.Exp2, op(f.sub, x, whole)), scale)
}

func log2(x vec) vec {
	f := double
	field := op(build.VPSRLQ, op(f.mul, x, f.number(math.Sqrt2/2)), imm(52))
	exp := op(f.sub, or(field, f.number(1<<52)), f.number(1<<52+1022))
	scaled := op(build.VPSUBQ, x, op(build.VPSLLQ, op(build.VPSUBQ, field, quad(1022)), imm(52)))
	s := op(f.div, op(f.sub, scaled, f.number(1)), op(f.add, scaled, f.number(1)))
	result := f.fma(polynomial(series.Log2, op(f.mul, s, s)), s, exp)
	result = choose(f.is(x, eq, f.infinity()), x, result)
	result = choose(f.is(x, eq, quad(0)), f.number(math.Inf(-1)), result)
	return or(result, f.is(x, lt, quad(0)))
}

func sin(x vec) vec {
	f := double
	part := op(f.sub, x, f.round(x, nearest))
	mirrored := op(f.sub, or(and(part, f.signBit()), f.number(0.5)), part)
	part = choose(f.is(f.number(0.25), lt, f.abs(part)), mirrored, part)
	return choose(f.is(x, eq, quad(0)), x, sinNearZero(part))
}

func cos(x vec) vec {
	f := double
	return sinNearZero(op(f.sub, f.number(0.25), f.abs(op(f.sub, x, f.round(x, nearest)))))
}

func sinNearZero(x vec) vec { return op(double.mul, polynomial(series.Sin, op(double.mul, x, x)), x) }
