package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// float is what differs between kernels on float32 and on float64.
type float struct {
	name              string
	expBits, fracBits int

	add, sub, mul, div, sqrt, min, max instruction
	fmadd, fnmadd, cmp, roundAVX512    instruction
	roundAVX2                          func(mode, x, d operand.Op)
	expand                             func(k, v operand.Op)
}

var (
	single = float{
		"F32", 8, 23,
		build.VADDPS, build.VSUBPS, build.VMULPS, build.VDIVPS, build.VSQRTPS, build.VMINPS, build.VMAXPS,
		build.VFMADD231PS, build.VFNMADD231PS, build.VCMPPS, build.VRNDSCALEPS, build.VROUNDPS, build.VPMOVM2D,
	}
	double = float{
		"F64", 11, 52,
		build.VADDPD, build.VSUBPD, build.VMULPD, build.VDIVPD, build.VSQRTPD, build.VMINPD, build.VMAXPD,
		build.VFMADD231PD, build.VFNMADD231PD, build.VCMPPD, build.VRNDSCALEPD, build.VROUNDPD, build.VPMOVM2Q,
	}
)

// Predicates of VCMPPS, and directions of VROUNDPS and VCVTPS2PH.
const (
	eq, lt, le, unordered, ordered, lessGreater = 0, 1, 2, 3, 7, 12
	nearest, down, up, towardZero               = 0, 1, 2, 3
)

func (f float) kernels() []kernel {
	binary := func(emit instruction) func() { return f.binary(func(x, y vec) vec { return op(emit, x, y) }) }
	round := func(mode int) func() { return f.unary(func(x vec) vec { return f.round(x, mode) }) }
	compare := func(p int) func() { return f.test(func(x, y vec) vec { return f.is(x, p, y) }) }
	list := []kernel{
		{"Add", binary(f.add)},
		{"Sub", binary(f.sub)},
		{"Mul", binary(f.mul)},
		{"FMA", func() { put(f.apply(func(x []vec) vec { return into(x[2], f.fmadd, x[0], x[1]) }, "a", "b", "c")...) }},
		{"NegatingFMA", func() { f.negatingFMA(same, same) }},
		{"FlushingFMA", func() { f.negatingFMA(f.flush, f.flush) }},
		{"Floor", round(down)},
		{"Ceil", round(up)},
		{"Trunc", round(towardZero)},
		{"RoundEven", round(nearest)},
		{"Min", f.binary(func(x, y vec) vec { return f.extreme(f.min, or, x, y) })},
		{"Max", f.binary(func(x, y vec) vec { return f.extreme(f.max, and, x, y) })},
		{"SignOfProduct", func() {
			put(f.apply(func(x []vec) vec { return or(f.abs(x[0]), and(xor(x[1], x[2]), f.signBit())) }, "a", "b", "c")...)
		}},
		{"Flush", f.unary(f.flush)},
		{"Saturate", f.unary(func(x vec) vec { return f.limit(x, 0, 1) })},
		{"Fraction", f.unary(f.fraction)},
		{"Exponent", f.exponent},
		{"Less", compare(lt)},
		{"LessEqual", compare(le)},
		{"Equal", compare(eq)},
		{"LessGreater", compare(lessGreater)},
		{"Ordered", compare(ordered)},
		{"InClass", f.inClass},
		{"Moderate", func() { putFlags(and(f.moderate("a"), f.moderate("b"))) }},
	}
	for i := range list {
		list[i].name += f.name
	}
	return list
}

var singles = []kernel{
	{"LdexpF32", func() { put(toSingle(widen(build.VCVTPS2PD, a()).with(double.mul, powerOfTwo(clamp(b(), -400, 400))))) }},
	{"RcpF32", func() { put(single.flush(op(single.div, single.number(1), single.flush(a())))) }},
	{"RsqF32", func() { put(rsq(single.flush(a()))) }},
	{"SqrtF32", func() { put(op(single.sqrt, single.flush(a()))) }},
	{"FromI32F32", func() { put(op(build.VCVTDQ2PS, a())) }},
	{"FromU32F32", fromU32},
	{"ToI32F32", func() { put(toI32(single.orZero(a()))) }},
	{"ToU32F32", func() { // from 2^31 up, the first conversion saturates and the second gives the rest
		x := op(single.max, a(), word(0))
		rest := toI32(op(single.sub, x, single.number(1<<31)))
		put(or(op(build.VCVTTPS2DQ, x), op(build.VPMAXSD, rest, word(0))))
	}},
	{"Exp2", func() { put(exp2(a())) }},
	{"Log2", func() { putElementary(a(), inDouble(single.flush(a()), log2)) }},
	{"Sin", func() { putElementary(a(), inDouble(a(), sin)) }},
	{"Cos", func() { putElementary(a(), inDouble(a(), cos)) }},
	{"FMAForF16", func() { put(fmaToOdd(a(), b(), c())) }},
	{"PackedFMAF16", func() { packedFMA(fmaToOdd) }},
}

var doubles = []kernel{
	{"LdexpF64", ldexp64},
	{"RcpF64", double.unary(func(x vec) vec { return op(double.div, double.number(1), x) })},
	{"RsqF64", double.unary(func(x vec) vec { return op(double.div, double.number(1), op(double.sqrt, x)) })},
	{"SqrtF64", double.unary(func(x vec) vec { return op(double.sqrt, x) })},
	{"FromI32F64", func() { putWide(widen(build.VCVTDQ2PD, a())) }},
	{"FromU32F64", func() { // the low word of 2^52 counts in ones
		putWide(interleave(a(), word(0x43300000)).each(func(x vec) vec { return op(double.sub, x, double.number(1<<52)) }))
	}},
	{"ToI32F64", func() { toInteger(math.MinInt32, math.MaxInt32) }},
	{"ToU32F64", func() { toInteger(0, math.MaxUint32) }},
}

var conversions = []kernel{
	{"F32ToF64", func() { putWide(widen(build.VCVTPS2PD, a())) }},
	{"F64ToF32", func() { put(toSingle(loadWide("a"))) }},
	{"F32ToF16", func() { toHalf(nearest) }},
	{"F32ToF16Up", func() { toHalf(up) }},
	{"F32ToF16Down", func() { toHalf(down) }},
	{"F32ToF16TowardZero", func() { toHalf(towardZero) }},
	{"F16ToF32", func() { put(fromHalf(op(build.VPSRLVD, a(), b()))) }},
	{"ExtendF16", func() {
		half := op(build.VPSRLVD, a(), b())
		x := fromHalf(half)
		put(andNot(x, and(single.isNaN(x), andNot(single.quietBit(), shl(half, 13)))))
	}},
	{"FP8ToF32", func() { put(fromMini(shl(a(), 24), 3, 8)) }},
	{"BF8ToF32", func() { put(fromMini(shl(a(), 24), 2, 16)) }},
	{"F32ToFP8", func() { toMini(3, 8) }},
	{"F32ToBF8", func() { toMini(2, 16) }},
	{"FlushF16", func() {
		x := a()
		put(and(x, choose(equal(and(x, word(0x7c00)), word(0)), word(0x8000), word(0xffff))))
	}},
}

func (f float) isDouble() bool { return f.expBits == 11 }

// apply computes f of the named operands and returns the words of the result.
func (f float) apply(body func([]vec) vec, names ...string) []vec {
	var operands [2][]vec
	for _, name := range names {
		if !f.isDouble() {
			operands[0] = append(operands[0], load(name, 0))
			continue
		}
		w := loadWide(name)
		operands[0], operands[1] = append(operands[0], w[0]), append(operands[1], w[1])
	}
	if !f.isDouble() {
		return []vec{body(operands[0])}
	}
	result := wide{body(operands[0]), body(operands[1])}
	return []vec{result.low(), result.high()}
}

func (f float) unary(body func(x vec) vec) func() {
	return func() { put(f.apply(func(x []vec) vec { return body(x[0]) }, "a")...) }
}

func (f float) ofTwo(body func(x, y vec) vec) []vec {
	return f.apply(func(x []vec) vec { return body(x[0], x[1]) }, "a", "b")
}

func (f float) binary(body func(x, y vec) vec) func() { return func() { put(f.ofTwo(body)...) } }
func (f float) test(body func(x, y vec) vec) func()   { return func() { putFlags(f.ofTwo(body)[0]) } }

func (f float) bits(x uint64) vec {
	if f.isDouble() {
		return quad(x)
	}
	return word(uint32(x))
}

func (f float) number(x float64) vec {
	if f.isDouble() {
		return quad(math.Float64bits(x))
	}
	return word(math.Float32bits(float32(x)))
}

func (f float) bias() int                    { return 1<<(f.expBits-1) - 1 }
func (f float) signBit() vec                 { return f.bits(1 << (f.expBits + f.fracBits)) }
func (f float) quietBit() vec                { return f.bits(1 << (f.fracBits - 1)) }
func (f float) infinity() vec                { return f.number(math.Inf(1)) }
func (f float) abs(x vec) vec                { return andNot(x, f.signBit()) }
func (f float) is(x vec, p int, y vec) vec   { return compare(f.cmp, f.expand, x, y, imm(p)) }
func (f float) isNaN(x vec) vec              { return f.is(x, unordered, x) }
func (f float) orZero(x vec) vec             { return andNot(x, f.isNaN(x)) }
func (f float) fma(x, y, z vec) vec          { return into(op(build.VMOVAPS, z), f.fmadd, x, y) }
func (f float) minusProduct(z, x, y vec) vec { return into(op(build.VMOVAPS, z), f.fnmadd, x, y) }

func (f float) round(x vec, mode int) vec {
	if avx512 {
		return op(f.roundAVX512, x, imm(mode))
	}
	d := newVec()
	f.roundAVX2(imm(mode), x, d)
	return d
}

// negatingFMA applies limit to its operands and finish to its result.
func (f float) negatingFMA(limit, finish func(vec) vec) {
	toSign := func(x vec) vec { return shl(x, 31) }
	if f.isDouble() {
		toSign = func(x vec) vec { return op(build.VPSLLQ, x, imm(63)) }
	}
	put(f.apply(func(x []vec) vec {
		for i := range x {
			x[i] = xor(limit(x[i]), ofScalar(i, toSign))
		}
		return finish(into(x[2], f.fmadd, x[0], x[1]))
	}, "a", "b", "c")...)
}

// limit turns a NaN into low, since x86's min and max return their second
// operand when in doubt.
func (f float) limit(x vec, low, high float64) vec {
	return op(f.min, op(f.max, x, f.number(low)), f.number(high))
}

// extreme is min or max. Between zeros, tie picks the sign.
func (f float) extreme(emit instruction, tie func(x, y vec) vec, x, y vec) vec {
	result := choose(f.is(x, eq, y), tie(x, y), op(emit, x, y))
	result = choose(andNot(f.isNaN(y), f.isNaN(x)), x, result)
	for _, v := range []vec{y, x} {
		signalling := and(f.isNaN(v), f.is(and(v, f.quietBit()), eq, f.bits(0)))
		result = choose(signalling, or(v, f.quietBit()), result)
	}
	return result
}

// tiny holds where x is zero or denormal.
func (f float) tiny(x vec) vec { return f.is(and(x, f.infinity()), eq, f.bits(0)) }

func (f float) flush(x vec) vec { return andNot(x, andNot(f.tiny(x), f.signBit())) }

// normalise scales a denormal by 2^64, and makes a NaN quiet.
func (f float) normalise(x vec) vec {
	return op(f.mul, x, choose(f.tiny(x), f.number(1<<64), f.number(1)))
}

// regular holds where x is finite and not zero.
func (f float) regular(x vec) vec {
	return and(f.is(x, lessGreater, f.bits(0)), f.is(f.abs(x), lt, f.infinity()))
}

func (f float) fraction(x vec) vec {
	x = f.normalise(x)
	return choose(f.regular(x), or(andNot(x, f.infinity()), f.number(0.5)), x)
}

func (f float) exponent() {
	shift, subtract := build.VPSRLD, build.VPSUBD
	if f.isDouble() {
		shift, subtract = build.VPSRLQ, build.VPSUBQ
	}
	put(f.apply(func(x []vec) vec {
		field := op(shift, f.abs(f.normalise(x[0])), imm(f.fracBits))
		offset := choose(f.tiny(x[0]), f.bits(uint64(f.bias()+63)), f.bits(uint64(f.bias()-1)))
		return and(op(subtract, field, offset), f.regular(x[0]))
	}, "a")[0])
}

// top returns the word of an operand that holds its sign and exponent, and the
// bit at which the exponent starts.
func (f float) top(name string) (vec, int) { return load(name, f.fracBits/32), f.fracBits % 32 }

func (f float) inClass() {
	x, start := f.top("a")
	if f.isDouble() {
		x = or(x, op(build.VPMINUD, a(), word(1)))
	}
	size, infinity := andNot(x, word(signBit)), uint32(1<<f.expBits-1)<<start
	above := func(limit uint32) vec { return less(word(limit), size) } // -1 if so
	rank := add(add(above(0), above(1<<start-1)), above(infinity-1))
	class := choose(shrI(x, 31), add(word(5), rank), sub(word(6), rank))
	class = choose(above(infinity), and(shrU(x, start-1), word(1)), class)
	putFlags(shl(op(build.VPSRLVD, b(), class), 31))
}

func (f float) moderate(name string) vec {
	x, start := f.top(name)
	size, reach := andNot(x, word(signBit)), 3<<(f.expBits-4)-1
	return andNot(less(size, word(uint32(f.bias()+reach)<<start)), less(size, word(uint32(f.bias()-reach)<<start)))
}

// rsq corrects 1/√x, which is rounded twice, by a step of Halley's method.
func rsq(x vec) vec {
	f := single
	y := op(f.div, f.number(1), op(f.sqrt, x))
	root := op(f.mul, x, y)
	miss := f.fma(f.minusProduct(root, x, y), y, f.minusProduct(f.number(1), root, y)) // 1 - x y²
	step := f.fma(op(f.mul, miss, f.number(0.375)), miss, op(f.mul, miss, f.number(0.5)))
	return choose(f.isNaN(step), y, f.fma(y, step, y))
}

func fromU32() {
	x := a()
	put(single.fma(op(build.VCVTDQ2PS, shrU(x, 16)), single.number(1<<16), op(build.VCVTDQ2PS, and(x, word(0xffff)))))
}

// toI32 mends the overflow of x86's conversion, which always gives the lowest integer.
func toI32(x vec) vec {
	return xor(op(build.VCVTTPS2DQ, x), single.is(single.number(1<<31), le, x))
}

// wholeInLowWord is the float64 that, added to a whole number, leaves that
// number in the low word of the sum.
const wholeInLowWord = 3 << 51

func toInteger(low, high float64) {
	f := double
	put(loadWide("a").each(func(x vec) vec {
		return op(f.add, f.round(f.limit(f.orZero(x), low, high), towardZero), f.number(wholeInLowWord))
	}).low())
}

func powerOfTwo(n vec) wide { return interleave(word(0), shl(add(n, word(1023)), 20)) }

// ldexp64 scales in three steps. Steps down stop 53 bits short of the denormals,
// so that only the last one rounds.
func ldexp64() {
	x, n := loadWide("a"), b()
	for range 2 {
		step := or(and(less(word(1023), n), word(1023)), and(less(n, word(1<<32-1022)), word(1<<32-969)))
		x, n = x.with(double.mul, powerOfTwo(step)), sub(n, step)
	}
	putWide(x.with(double.mul, powerOfTwo(clamp(n, -1022, 1023))))
}

func toSingle(w wide) vec { return w.narrow(byWidth(build.VCVTPD2PSY, build.VCVTPD2PS)) }

func toHalf(mode int) { put(op(build.VPMOVZXWD, into(newHalfVec(), build.VCVTPS2PH, a(), imm(mode)))) }

func fromHalf(x vec) vec { return op(build.VCVTPH2PS, packWords(x)) }

// fromMini converts the top byte of x. Read as if it were normal, a denormal is
// half way from its value to the least normal number.
func fromMini(x vec, fracBits, bias int) vec {
	f := single
	normal := add(and(shrU(x, 1+fracBits), word(0x7f<<(23-fracBits))), word(uint32(127-bias)<<23))
	denormal := op(f.sub, op(f.add, normal, normal), f.number(math.Ldexp(1, 1-bias)))
	value := or(op(f.min, normal, denormal), and(x, f.signBit()))
	return or(value, shl(equal(value, f.signBit()), 22)) // -0 stands for NaN
}

func toMini(fracBits, bias int) {
	x, drop := a(), 23-fracBits
	size := single.abs(x)
	rounded := add(add(size, word(1<<(drop-1)-1)), and(shrU(size, drop), word(1)))
	normal := sub(shrU(rounded, drop), word(uint32(127-bias)<<fracBits))
	// The last place of this float is that of the denormals, so adding it rounds.
	anchor := single.number(math.Ldexp(1, 1-bias+drop))
	denormal := sub(op(single.add, size, anchor), anchor)
	code := choose(less(size, single.number(math.Ldexp(1, 1-bias))), denormal, normal)
	code = op(build.VPMINSD, code, word(0x80))
	put(or(code, andNot(shl(shrU(x, 31), 7), equal(code, word(0)))))
}

func packedFMA(toOdd func(x, y, z vec) vec) {
	x, y, z := a(), b(), c()
	part := func(of func(vec) reg.Register) vec {
		from := func(v vec) vec { return op(build.VCVTPH2PS, of(v)) }
		return into(newHalfVec(), build.VCVTPS2PH, toOdd(from(x), from(y), from(z)), imm(nearest))
	}
	put(joinHalves(part(lowHalf), part(func(v vec) reg.Register { return highHalf(v) })))
}

func fmaToOdd(x, y, z vec) vec {
	f := single
	product, sum := op(f.mul, x, y), f.fma(x, y, z)
	part := op(f.sub, sum, product)
	err := op(f.add, op(f.sub, product, op(f.sub, sum, part)), op(f.sub, z, part))
	inward := xor(f.is(err, lt, word(0)), f.is(sum, lt, word(0)))
	return choose(f.is(err, lessGreater, word(0)), or(add(sum, inward), word(1)), sum)
}
