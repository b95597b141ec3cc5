package main

import "github.com/mmcloughlin/avo/build"

const canonicalNaN = 0x7fffffff

var canonicals = []kernel{
	{"Canonical", func() { put(canonical(a())) }},
	{"CanonicalFMA", func() { put(canonical(into(c(), single.fmadd, a(), b()))) }},
	{"CanonicalNegatingFMA", func() { single.negatingFMA(same, canonical) }},
	{"CanonicalFlushingFMA", func() { single.negatingFMA(single.flush, func(x vec) vec { return canonical(single.flush(x)) }) }},
	{"CanonicalMin", func() { canonicalExtreme(single.min, or) }},
	{"CanonicalMax", func() { canonicalExtreme(single.max, and) }},
	{"CanonicalToBF16", func() { put(shrU(roundHighHalf(a()), 16)) }},
	{"HardQuotient", func() {
		x, y := shrU(shl(a(), 1), 24), shrU(shl(b(), 1), 24)
		easy := func(n vec, low, high int32) vec { return equal(clamp(n, low, high), n) }
		putFlags(xor(and(and(easy(x, 127-102, 127+127), easy(y, 127-125, 127+124)), easy(sub(x, y), -124, 126)), word(signBit)))
	}},
}

var pairs = []kernel{
	{"AddPairs", func() { put(op(build.VPADDW, a(), b())) }},
	{"MinPairsI", func() { put(op(build.VPMINSW, a(), b())) }},
	{"MaxPairsI", func() { put(op(build.VPMAXSW, a(), b())) }},
	{"MinPairsU", func() { put(op(build.VPMINUW, a(), b())) }},
	{"MaxPairsU", func() { put(op(build.VPMAXUW, a(), b())) }},
	{"ReplaceLarge", func() {
		x := a()
		large := compare(build.VPCMPGTW, build.VPMOVM2W, and(x, word(0x7fff7fff)), b())
		put(or(and(c(), large), andNot(x, large)))
	}},
	{"FlushPairs", func() {
		x := a()
		put(andNot(x, and(compare(build.VPCMPEQW, build.VPMOVM2W, and(x, b()), word(0)), word(0x7fff7fff))))
	}},
	{"CanonicalFMAF16", func() {
		roundToward(down)
		packedFMA(func(x, y, z vec) vec { return canonical(oddFMA(x, y, z)) })
	}},
	{"CanonicalFMABF16", func() {
		roundToward(down)
		part := func(of func(vec) vec) vec { return roundHighHalf(oddFMA(of(a()), of(b()), of(c()))) }
		high := func(x vec) vec { return and(x, word(0xffff0000)) }
		put(or(shrU(part(func(x vec) vec { return shl(x, 16) }), 16), high(part(high))))
	}},
}

func directed() (list []kernel) {
	for mode, name := range []string{down: "Down", up: "Up", towardZero: "TowardZero"} {
		if mode == nearest {
			continue
		}
		for _, k := range []kernel{
			{"FMA32", func() { single.negatingFMA(same, canonical) }},
			{"FMA64", func() { double.negatingFMA(same, same) }},
			{"FromI32", func() { put(op(build.VCVTDQ2PS, a())) }},
			{"FromU32", fromU32},
			{"FromF64", func() { put(toSingle(loadWide("a"))) }},
		} {
			list = append(list, kernel{k.name + name, func() { roundToward(mode); k.body() }})
		}
	}
	return list
}

func canonical(x vec) vec { return choose(single.isNaN(x), word(canonicalNaN), x) }

// canonicalExtreme takes both orders, as x86 returns the second operand for a NaN
// or between zeros.
func canonicalExtreme(emit instruction, tie func(x, y vec) vec) {
	x, y := a(), b()
	x = choose(single.isNaN(x), y, x)
	y = choose(single.isNaN(y), x, y)
	put(canonical(tie(op(emit, x, y), op(emit, y, x))))
}

// roundHighHalf leaves the nearest bfloat16 in the high half of each word.
func roundHighHalf(x vec) vec {
	return choose(single.isNaN(x), word(canonicalNaN), add(add(x, word(0x7fff)), and(shrU(x, 16), word(1))))
}

// oddFMA rounds to odd on a host that rounds down: the sum is inexact if its two
// roundings differ, and the smaller of those is the one toward zero.
func oddFMA(x, y, z vec) vec {
	f := single
	below, above := f.fma(x, y, z), xor(f.minusProduct(xor(z, f.signBit()), x, y), f.signBit())
	return or(op(build.VPMINUD, below, above), and(xor(below, above), word(1)))
}
