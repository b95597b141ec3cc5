package main

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func kernels() []kernel {
	return slices.Concat(integers, single.kernels(), double.kernels(), singles, doubles, conversions, splits, canonicals, pairs, directed())
}

const signBit = 1 << 31

var integers = []kernel{
	{"Move", func() { put(a()) }},
	{"Move64", func() { put(a(), load("a", 1)) }},
	{"Broadcast", func() { put(ofScalar(0, same)) }},
	{"Broadcast64", func() { put(ofScalar(0, same), ofScalar(32, same)) }},
	{"SpreadQuarters", spreadQuarters},
	{"PermuteQuarters", permuteQuarters},
	{"Select", func() { put(choose(nextFlags(loop.scalar), b(), a())) }},

	{"Add", func() { put(add(a(), b())) }},
	{"Sub", func() { put(sub(a(), b())) }},
	{"Add3", func() { put(add(add(a(), b()), c())) }},
	{"AddCarry", func() {
		x, y := a(), b()
		sum := sub(add(x, y), nextFlags(loop.scalar))
		putFlags(carry(x, y, sum))
		put(sum)
	}},
	{"SubBorrow", func() {
		x, y := a(), b()
		difference := add(sub(x, y), nextFlags(loop.scalar))
		putFlags(carry(difference, y, x))
		put(difference)
	}},
	{"AddFlag", func() { put(sub(add(a(), b()), nextFlags(loop.scalar))) }},
	{"ShlAddCarry", func() { addCarrying(op(build.VPSLLVD, a(), count(b())), c()) }},
	{"MadCarry", func() { addCarrying(mul(a(), b()), c()) }},
	{"MadHighFlagU", func() { put(sub(add(product(build.VPMULUDQ).high(), c()), nextFlags(loop.scalar))) }},
	{"MadHighFlagI", func() { put(sub(add(product(build.VPMULDQ).high(), c()), nextFlags(loop.scalar))) }},
	{"Mul", func() { put(mul(a(), b())) }},
	{"Mad", func() { put(add(mul(a(), b()), c())) }},
	{"MulHighU", func() { put(product(build.VPMULUDQ).high()) }},
	{"MulHighI", func() { put(product(build.VPMULDQ).high()) }},
	{"MadU24", func() { put(add(mul(shrU(shl(a(), 8), 8), shrU(shl(b(), 8), 8)), c())) }},
	{"MadI24", func() { put(add(mul(shrI(shl(a(), 8), 8), shrI(shl(b(), 8), 8)), c())) }},
	{"MadU64", func() { mad64(build.VPMULUDQ, carry) }},
	{"MadI64", func() { mad64(build.VPMULDQ, func(x, y, sum vec) vec { return xor(carry(x, y, sum), xor(x, y)) }) }},
	{"MadWideU", func() { putWide(product(build.VPMULUDQ).with(build.VPADDQ, loadWide("c"))) }},
	{"MadWideI", func() { putWide(product(build.VPMULDQ).with(build.VPADDQ, loadWide("c"))) }},
	{"MinI", func() { put(op(build.VPMINSD, a(), b())) }},
	{"MaxI", func() { put(op(build.VPMAXSD, a(), b())) }},
	{"MinU", func() { put(op(build.VPMINUD, a(), b())) }},
	{"MaxU", func() { put(op(build.VPMAXUD, a(), b())) }},
	{"Dot4I", func() { dot4(build.VPSRAW, build.VPSRAW) }},
	{"Dot4IU", func() { dot4(build.VPSRAW, build.VPSRLW) }},
	{"ByteDistance", func() { x, y := a(), b(); put(sub(op(build.VPMAXUB, x, y), op(build.VPMINUB, x, y))) }},
	{"Dot4U", func() { dot4(build.VPSRLW, build.VPSRLW) }},

	{"And", func() { put(and(a(), b())) }},
	{"Or", func() { put(or(a(), b())) }},
	{"Xor", func() { put(xor(a(), b())) }},
	{"Or3", func() { put(or(or(a(), b()), c())) }},
	{"And3", func() { put(and(and(a(), b()), c())) }},
	{"Xor3", func() { put(xor(xor(a(), b()), c())) }},
	{"OrAnd", func() { put(and(or(a(), b()), c())) }},
	{"OrXor", func() { put(xor(or(a(), b()), c())) }},
	{"XorAnd", func() { put(and(xor(a(), b()), c())) }},
	{"Majority", func() { x, y := a(), b(); put(or(and(x, y), and(or(x, y), c()))) }},
	{"AndOr", func() { put(or(and(a(), b()), c())) }},
	{"AndXor", func() { put(andXor(0)) }},
	{"AndXor64", func() { put(andXor(0), andXor(1)) }},
	{"Merge", func() { x := a(); put(or(and(b(), x), andNot(c(), x))) }},

	{"Shl", func() { put(op(build.VPSLLVD, a(), count(b()))) }},
	{"ShrU", func() { put(op(build.VPSRLVD, a(), count(b()))) }},
	{"ShrI", func() { put(op(build.VPSRAVD, a(), count(b()))) }},
	{"ShlAdd", func() { put(add(op(build.VPSLLVD, a(), count(b())), c())) }},
	{"ShlOr", func() { put(or(op(build.VPSLLVD, a(), count(b())), c())) }},
	{"AddShl", func() { put(op(build.VPSLLVD, add(a(), b()), count(c()))) }},
	{"Shl64", func() { putWide(loadWide("a").with(build.VPSLLVQ, count64())) }},
	{"ShrU64", func() { putWide(loadWide("a").with(build.VPSRLVQ, count64())) }},
	{"ShrI64", func() { // AVX2 has no such shift, so negative lanes are inverted around a logical one
		high := load("a", 1)
		sign := shrI(high, 31)
		shifted := interleave(xor(a(), sign), xor(high, sign)).with(build.VPSRLVQ, count64())
		put(xor(shifted.low(), sign), xor(shifted.high(), sign))
	}},
	{"ShlAdd64", func() { putWide(loadWide("a").with(build.VPSLLVQ, count64()).with(build.VPADDQ, loadWide("c"))) }},
	{"Funnel", func() {
		n := count(c())
		put(or(op(build.VPSLLVD, a(), sub(word(32), n)), op(build.VPSRLVD, b(), n)))
	}},
	{"ShlFar", func() { put(op(build.VPSLLVD, a(), b())) }},
	{"ShrFarU", func() { put(op(build.VPSRLVD, a(), b())) }},
	{"ShrFarI", func() { put(op(build.VPSRAVD, a(), b())) }},
	{"WindowU", func() { put(window(a(), b())) }},
	{"WindowI", func() {
		sign := and(shrI(a(), 31), less(word(0xffffffff), c()))
		put(xor(window(xor(a(), sign), xor(b(), sign)), sign))
	}},
	{"FieldU", func() { field(build.VPSRLVD) }},
	{"FieldI", func() { field(build.VPSRAVD) }},
	{"CountOnes", countOnes},
	{"LeadingZeros", leadingZeros},
	{"TrailingZeros", func() { // reads the exponent of the lowest bit that is set
		x := a()
		exponent := shrU(shl(op(build.VCVTDQ2PS, and(x, sub(word(0), x))), 1), 24)
		put(op(build.VPMAXSD, sub(exponent, word(127)), word(0xffffffff)))
	}},
	{"ReverseBits", reverseBits},
	{"PickBytes", pickBytes},
	{"PermuteBytes", permuteBytes},

	{"Equal", func() { putFlags(equal(a(), b())) }},
	{"Equal64", func() { putFlags(and(equal(a(), b()), equal(load("a", 1), load("b", 1)))) }},
	{"Disjoint", func() { putFlags(equal(and(a(), b()), word(0))) }},
	{"LessI", func() { putFlags(less(a(), b())) }},
	{"LessU", func() { putFlags(lessU(a(), b())) }},
	{"LessI64", func() { lessByWords(less) }},
	{"LessU64", func() { lessByWords(lessU) }},
}

// ofScalar spreads to all lanes the word that begins at some bit of scalar, and
// applies f to it.
func ofScalar(bit int, f func(vec) vec) vec {
	return invariant(fmt.Sprint("scalar", bit), func(d vec) {
		r := build.GP64()
		build.MOVQ(loop.scalar, r)
		build.SHRQ(imm(bit), r)
		build.VMOVAPS(f(spread(r)), d)
	})
}

func same(x vec) vec { return x }

func spreadQuarters() {
	source := at("a", 0).Base
	values := invariant("quarters", func(d vec) {
		build.VXORPS(d, d, d)
		for i := range 4 {
			lane := build.GP64()
			build.MOVQ(loop.scalar, lane)
			build.SHRQ(imm(8*i), lane)
			build.ANDQ(imm(63), lane)
			build.VPINSRD(imm(i), operand.Mem{Base: source, Index: lane, Scale: 4}, d.AsX(), d.AsX())
		}
	})
	var quarter vec
	if loop.unrolled {
		quarter = word(uint32(loop.start / 64))
	} else {
		quarter = shrU(spread(loop.offset), 6)
	}
	put(op(build.VPERMD, quarter, values))
}

// permuteQuarters takes a whole quarter at a time, which is two vecs of AVX2.
func permuteQuarters() {
	low, index := a(), b()
	if avx512 {
		put(op(build.VPERMD, index, low))
		return
	}
	loop.start += 4 * lanes()
	high := a()
	pick := func(i vec) vec { return choose(shl(i, 28), op(build.VPERMD, i, high), op(build.VPERMD, i, low)) }
	results := []vec{pick(index), pick(b())}
	loop.start -= 4 * lanes()
	put(results[0])
	loop.start += 4 * lanes()
	put(results[1])
}

// carry has in its sign bits the carries out of sum = x + y + carry-in.
func carry(x, y, sum vec) vec { return or(and(x, y), andNot(or(x, y), sum)) }

func addCarrying(x, y vec) {
	sum := add(x, y)
	putFlags(carry(x, y, sum))
	put(sum)
}

func product(multiply instruction) wide { return extend(a()).with(multiply, extend(b())) }

func mad64(multiply instruction, bit64 func(x, y, sum vec) vec) {
	p := product(multiply)
	sum := p.with(build.VPADDQ, loadWide("c"))
	high := sum.high()
	putFlags(bit64(p.high(), load("c", 1), high))
	put(sum.low(), high)
}

func dot4(extendA, extendB instruction) {
	odd := func(x, y vec) vec { return op(build.VPMADDWD, op(extendA, x, imm(8)), op(extendB, y, imm(8))) }
	x, y := a(), b()
	put(add(add(odd(op(build.VPSLLW, x, imm(8)), op(build.VPSLLW, y, imm(8))), odd(x, y)), c()))
}

// window joins the parts of high:low from bit c on. A shift by 32 or more, or by
// a negative count, gives zero.
func window(high, low vec) vec {
	at := c()
	fromLow := or(op(build.VPSRLVD, low, at), op(build.VPSLLVD, low, sub(word(0), at)))
	return or(fromLow, or(op(build.VPSRLVD, high, sub(at, word(32))), op(build.VPSLLVD, high, sub(word(32), at))))
}

func andXor(word int) vec { return xor(and(load("a", word), load("b", word)), load("c", word)) }

func count(x vec) vec { return and(x, word(31)) }
func count64() wide   { return extend(and(b(), word(63))) }

func field(shiftRight instruction) {
	spare := sub(word(32), count(c()))
	put(op(shiftRight, op(build.VPSLLVD, op(shiftRight, a(), count(b())), spare), spare))
}

// lookUp replaces each byte of index with an entry of table, or with zero if its
// top bit is set.
func lookUp(table [16]byte, index vec) vec {
	return op(build.VPSHUFB, eachLane(func(i int) uint32 { return binary.LittleEndian.Uint32(table[i%4*4:]) }), index)
}

func countOnes() {
	ones := [16]byte{0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4}
	x, nibbles := a(), word(0x0f0f0f0f)
	perByte := add(lookUp(ones, and(x, nibbles)), lookUp(ones, and(shrU(x, 4), nibbles)))
	put(add(shrU(mul(perByte, word(0x01010101)), 24), b()))
}

func reverseBits() {
	reversed := [16]byte{0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15}
	x := op(build.VPSHUFB, a(), eachLane(func(i int) uint32 { return 0x00010203 + uint32(i%4)*0x04040404 }))
	nibbles := word(0x0f0f0f0f)
	put(or(shl(lookUp(reversed, and(x, nibbles)), 4), lookUp(reversed, and(shrU(x, 4), nibbles))))
}

// leadingZeros reads the exponent of a as a float. Clearing the bit below the
// leading one keeps the conversion from rounding up to the next power of two.
func leadingZeros() {
	x := a()
	exponent := shrU(op(build.VCVTDQ2PS, andNot(x, shrU(x, 1))), 23)
	put(or(op(build.VPMAXSD, sub(word(127+31), exponent), word(0)), equal(x, word(0))))
}

// no makes VPSHUFB give zero.
const no = 0x80

// chooseBytes looks each byte of choice up in three tables: for the byte of a to
// take, for that of b, and for whether to spread its sign.
func chooseBytes(choice vec, ofA, ofB, signed [16]byte) vec {
	from := func(x vec, bytes [16]byte) vec {
		return op(build.VPSHUFB, x, or(lookUp(bytes, choice), eachLane(func(i int) uint32 { return uint32(i%4) * 0x04040404 })))
	}
	picked := or(from(b(), ofB), from(a(), ofA))
	positive, signs := op(build.VPSHUFB, word(0xffffffff), picked), lookUp(signed, choice)
	return or(andNot(picked, signs), andNot(signs, positive))
}

func pickBytes() {
	choice := op(build.VPMINUB, c(), word(0x0d0d0d0d))
	put(or(chooseBytes(choice,
		[16]byte{no, no, no, no, 0, 1, 2, 3, no, no, 1, 3, no, no},
		[16]byte{0, 1, 2, 3, no, no, no, no, 1, 3, no, no, no, no},
		[16]byte{8: 0xff, 0xff, 0xff, 0xff}), lookUp([16]byte{13: 0xff}, choice)))
}

func permuteBytes() {
	bytes := op(build.VPSHUFB, c(), eachLane(func(i int) uint32 { return no<<24 | 1<<16 | no<<8 + uint32(i%4)*0x00040004 }))
	put(chooseBytes(and(or(bytes, shl(bytes, 4)), word(0x0f0f0f0f)),
		[16]byte{no, no, no, no, 0, 1, 2, 3, no, no, no, no, 0, 1, 2, 3},
		[16]byte{0, 1, 2, 3, no, no, no, no, 0, 1, 2, 3, no, no, no, no},
		[16]byte{8: 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}))
}

func lessU(x, y vec) vec { return less(xor(x, word(signBit)), xor(y, word(signBit))) }

func lessByWords(lessHigh func(x, y vec) vec) {
	x, y := load("a", 1), load("b", 1)
	putFlags(or(lessHigh(x, y), and(equal(x, y), lessU(a(), b()))))
}
