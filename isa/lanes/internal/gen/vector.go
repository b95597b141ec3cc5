package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// vec is a host vector. A condition is a vec whose lanes are all ones or zero.
type vec = reg.VecVirtual

type instruction = func(...operand.Op)

// avx512 says which width is being written.
var avx512 bool

func byWidth[T any](narrow, wide T) T {
	if avx512 {
		return wide
	}
	return narrow
}

// lanes returns the number of 32-bit lanes in a vec.
func lanes() int { return byWidth(8, 16) }

func newVec() vec     { return byWidth(build.YMM, build.ZMM)() }
func newHalfVec() vec { return byWidth(build.XMM, build.YMM)() }

// into emits an instruction whose sources are in the manual's order, which Go's
// assembler reverses.
func into[T operand.Op](d T, emit instruction, sources ...operand.Op) T {
	loop.instructions++
	slices.Reverse(sources)
	emit(append(sources, d)...)
	return d
}

func op(emit instruction, sources ...operand.Op) vec { return into(newVec(), emit, sources...) }

func imm(n int) operand.U8 { return operand.U8(n) }

var tables = map[string]operand.Mem{}

// table returns memory that holds words.
func table(words ...uint32) operand.Mem {
	key := fmt.Sprint(words)
	if _, ok := tables[key]; !ok {
		tables[key] = build.GLOBL(fmt.Sprint("k", len(tables)), build.RODATA|build.NOPTR)
		for i, word := range words {
			build.DATA(4*i, operand.U32(word))
		}
	}
	return tables[key]
}

// constant returns words as an instruction loads them.
func constant(load instruction, words ...uint32) vec {
	from := table(words...)
	return invariant(fmt.Sprint(words), func(d vec) { load(from, d) })
}

func word(x uint32) vec { return constant(build.VPBROADCASTD, x) }
func quad(x uint64) vec { return constant(build.VPBROADCASTQ, uint32(x), uint32(x>>32)) }

// eachLane returns the constant whose lane i is f(i).
func eachLane(f func(i int) uint32) vec {
	words := make([]uint32, lanes())
	for i := range words {
		words[i] = f(i)
	}
	return constant(build.VMOVUPS, words...)
}

func spread(r reg.GPVirtual) vec {
	x := build.XMM()
	build.VMOVD(r.As32(), x)
	return op(build.VPBROADCASTD, x)
}

// choose is yes where condition holds and no elsewhere.
func choose(condition, yes, no vec) vec {
	if avx512 {
		return into(op(build.VMOVAPS, condition), build.VPTERNLOGD, yes, no, imm(0xca))
	}
	d := newVec()
	build.VBLENDVPS(condition, yes, no, d)
	return d
}

// compare emits a comparison. AVX-512 leaves its result in a mask register,
// which expand turns into a condition.
func compare(emit instruction, expand func(k, v operand.Op), sources ...operand.Op) vec {
	if !avx512 {
		return op(emit, sources...)
	}
	d := newVec()
	expand(into(build.K(), emit, sources...), d)
	return d
}

func fromFlags(flags reg.GPVirtual) vec {
	if !avx512 {
		bit := eachLane(func(i int) uint32 { return 1 << i })
		return equal(and(spread(flags), bit), bit)
	}
	k, d := build.K(), newVec()
	build.KMOVW(flags.As32(), k)
	build.VPMOVM2D(k, d)
	return d
}

func toFlags(signs vec) reg.GPVirtual {
	flags := build.GP64()
	if avx512 {
		k := build.K()
		build.VPMOVD2M(signs, k)
		build.KMOVW(k, flags.As32())
	} else {
		build.VMOVMSKPS(signs, flags.As32())
	}
	return flags
}

func lowHalf(v vec) reg.Register { return byWidth(v.AsX, v.AsY)() }

func highHalf(v vec) vec {
	d := newHalfVec()
	if avx512 {
		build.VEXTRACTI64X4(imm(1), v, d)
	} else {
		build.VEXTRACTI128(imm(1), v, d)
	}
	return d
}

func joinHalves(low, high vec) vec {
	d := newVec()
	if avx512 {
		build.VINSERTI64X4(imm(1), high, low.AsZ(), d)
	} else {
		build.VINSERTI128(imm(1), high, low.AsY(), d)
	}
	return d
}

// packWords packs the low 16 bits of each lane into half a vec.
func packWords(v vec) vec {
	if avx512 {
		return into(newHalfVec(), build.VPMOVDW, v)
	}
	v = and(v, word(0xffff))
	return into(newHalfVec(), build.VPACKUSDW, lowHalf(v), highHalf(v))
}

// The rest is the same for both widths.

func and(x, y vec) vec    { return op(build.VANDPS, x, y) }
func andNot(x, y vec) vec { return op(build.VANDNPS, y, x) }
func or(x, y vec) vec     { return op(build.VORPS, x, y) }
func xor(x, y vec) vec    { return op(build.VXORPS, x, y) }
func add(x, y vec) vec    { return op(build.VPADDD, x, y) }
func sub(x, y vec) vec    { return op(build.VPSUBD, x, y) }
func mul(x, y vec) vec    { return op(build.VPMULLD, x, y) }
func equal(x, y vec) vec  { return compare(build.VPCMPEQD, build.VPMOVM2D, x, y) }
func less(x, y vec) vec   { return compare(build.VPCMPGTD, build.VPMOVM2D, y, x) }

func shl(x vec, n int) vec  { return op(build.VPSLLD, x, imm(n)) }
func shrU(x vec, n int) vec { return op(build.VPSRLD, x, imm(n)) }
func shrI(x vec, n int) vec { return op(build.VPSRAD, x, imm(n)) }

func clamp(x vec, low, high int32) vec {
	return op(build.VPMINSD, op(build.VPMAXSD, x, word(uint32(low))), word(uint32(high)))
}

// wide is a vec's worth of lanes with 64 bits each. Lanes 0 and 1 of every four
// are in the first vec and lanes 2 and 3 in the second, which is the order that
// x86 makes cheaply from low and high words.
type wide [2]vec

func interleave(low, high vec) wide {
	return wide{op(build.VPUNPCKLDQ, low, high), op(build.VPUNPCKHDQ, low, high)}
}

func loadWide(name string) wide { return interleave(load(name, 0), load(name, 1)) }
func extend(x vec) wide         { return interleave(x, word(0)) }
func putWide(w wide)            { put(w.low(), w.high()) }

func (w wide) low() vec  { return op(build.VSHUFPS, w[0], w[1], imm(0x88)) }
func (w wide) high() vec { return op(build.VSHUFPS, w[0], w[1], imm(0xdd)) }

func (w wide) each(f func(vec) vec) wide { return wide{f(w[0]), f(w[1])} }

func (w wide) with(emit instruction, y wide) wide {
	return wide{op(emit, w[0], y[0]), op(emit, w[1], y[1])}
}

// widePlace returns where a lane comes in the order of a wide.
func widePlace(lane int) int { return lane&2*lanes()/4 + lane/4*2 + lane&1 }

// widen applies a conversion from 32 to 64 bits.
func widen(emit instruction, x vec) wide {
	x = op(build.VPERMD, eachLane(func(place int) uint32 {
		lane := 0
		for widePlace(lane) != place {
			lane++
		}
		return uint32(lane)
	}), x)
	return wide{op(emit, lowHalf(x)), op(emit, highHalf(x))}
}

// narrow applies a conversion from 64 to 32 bits.
func (w wide) narrow(emit instruction) vec {
	x := joinHalves(into(newHalfVec(), emit, w[0]), into(newHalfVec(), emit, w[1]))
	return op(build.VPERMD, eachLane(func(lane int) uint32 { return uint32(widePlace(lane)) }), x)
}
