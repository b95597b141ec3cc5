package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"

	"github.com/lockstep/lockstep/isa/lanes/internal/series"
)

// inDouble applies a function of float64 to float32 lanes.
func inDouble(x vec, body func(vec) vec) vec {
	half := func(x reg.Register) vec {
		return into(newHalfVec(), byWidth(build.VCVTPD2PSY, build.VCVTPD2PS), body(op(build.VCVTPS2PD, x)))
	}
	return joinHalves(half(lowHalf(x)), half(highHalf(x)))
}

// putElementary stores the result of a function of x, with the right NaNs.
func putElementary(x, result vec) {
	f := single
	put(choose(f.isNaN(x), or(x, f.quietBit()), choose(f.isNaN(result), word(0xffc00000), result)))
}

func polynomial(coefficients []float64, x vec) vec {
	square := op(double.mul, x, x)
	sums := [2]vec{op(build.VMOVAPS, double.number(coefficients[0])), op(build.VMOVAPS, double.number(coefficients[1]))}
	for i, c := range coefficients[2:] {
		into(sums[i%2], build.VFMADD213PD, square, double.number(c))
	}
	odd := len(coefficients) % 2
	return into(sums[odd], build.VFMADD213PD, x, sums[1-odd])
}

// exp2 splits and scales in float32, where both are exact.
func exp2(x vec) vec {
	f := single
	limited := op(f.min, x, f.number(128))
	whole := f.round(limited, nearest)
	power := inDouble(op(f.sub, limited, whole), func(part vec) vec { return polynomial(series.Exp2, part) })
	power = add(power, shl(op(build.VCVTTPS2DQ, whole), f.fracBits))
	return choose(f.isNaN(x), or(x, f.quietBit()), andNot(power, f.is(x, lt, f.number(-126))))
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
