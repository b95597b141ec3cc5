package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The size of a lanes.Tile, and the words at which its fields start.
const (
	tileRows, tileColumns          = 4, 16
	tileD, tileA, tileB, tileWords = 0, tileRows, 2 * tileRows, 2*tileRows + 1
)

// multiplier describes a lanes.Multiplier.
type multiplier struct {
	name string
	// words is the size of a sum, and of a factor.
	words       int
	multiplyAdd func(sum, x, y vec)
	inFours     bool
}

func multipliers() (all []multiplier) {
	for _, m := range []multiplier{
		{name: "F32", words: 1, multiplyAdd: func(sum, x, y vec) { into(sum, single.fmadd, x, y) }},
		{name: "F64", words: 2, multiplyAdd: func(sum, x, y vec) { into(sum, double.fmadd, x, y) }},
		{name: "Pairs", words: 1, multiplyAdd: func(sum, x, y vec) { into(sum, build.VPADDD, sum, op(build.VPMADDWD, x, y)) }},
	} {
		all = append(all,
			multiplier{"Multiply" + m.name, m.words, m.multiplyAdd, false},
			multiplier{"MultiplyFours" + m.name, m.words, m.multiplyAdd, true})
	}
	return all
}

func (m multiplier) write() {
	build.TEXT(byWidth("avx2", "avx512")+m.name, build.NOSPLIT, "func(d, a, b *Vec, tiles []Tile, terms []uint32)")
	build.Pragma("noescape")
	// Two vecs of sums for each row keep the host's multipliers busy, and leave
	// AVX2 room for the factors.
	width := min(2*lanes()/m.words, tileColumns)
	forEach("tiles", "tiles", 4*tileWords, func(tile operand.Mem) {
		for column := 0; column < tileColumns; column += width {
			m.strip(tile, column, width)
		}
	})
	build.VZEROUPPER()
	build.RET()
}

// forEach loops over the elements of a slice parameter.
func forEach(slice, label string, size int, body func(element operand.Mem)) {
	next, left := build.Load(build.Param(slice).Base(), build.GP64()), build.Load(build.Param(slice).Len(), build.GP64())
	build.JMP(operand.LabelRef(label + "_test"))
	build.Label(label)
	body(operand.Mem{Base: next})
	build.ADDQ(imm(size), next)
	build.Label(label + "_test")
	build.DECQ(left)
	build.JGE(operand.LabelRef(label))
}

// strip adds all terms to some columns of a tile.
func (m multiplier) strip(tile operand.Mem, column, width int) {
	locate := func(matrix string, field int) operand.Mem {
		address := build.Load(build.Param(matrix), build.GP64())
		build.LEAQ(operand.Mem{Base: address}.Idx(loadPlace(tile.Offset(4*field)), 4), address)
		return operand.Mem{Base: address, Disp: 4 * column}
	}
	var sums [tileRows][]vec
	var left [tileRows]operand.Mem
	for row := range tileRows {
		sums[row], left[row] = m.read(locate("d", tileD+row), width, loadVec), locate("a", tileA+row)
	}
	right := locate("b", tileB)

	forEach("terms", fmt.Sprint("terms", column), 4, func(term operand.Mem) {
		place := loadPlace(term)
		y := m.read(right.Idx(place, 4), width, loadVec)
		for row := range tileRows {
			x := m.leftFactors(left[row].Idx(place, 4), column, width)
			for i, sum := range sums[row] {
				m.multiplyAdd(sum, x[i%len(x)], y[i])
			}
		}
	})

	for row, sum := range sums {
		to, next := locate("d", tileD+row), 4*lanes()
		if m.words == 2 {
			sum, next = []vec{wide(sum).low(), wide(sum).high()}, registerBytes
		}
		for i, v := range sum {
			build.VMOVUPS(v, to.Offset(i*next))
		}
	}
}

func loadPlace(from operand.Mem) reg.GPVirtual {
	place := build.GP64()
	build.MOVL(from, place.As32())
	return place
}

func loadVec(from operand.Mem) vec { return op(build.VMOVUPS, from) }

// read returns the numbers of so many lanes, taking each vec of words with load.
func (m multiplier) read(from operand.Mem, width int, load func(operand.Mem) vec) (numbers []vec) {
	if m.words == 2 {
		w := interleave(load(from), load(from.Offset(registerBytes)))
		return w[:]
	}
	for lane := 0; lane < width; lane += lanes() {
		numbers = append(numbers, load(from.Offset(4*lane)))
	}
	return numbers
}

// leftFactors returns a row's factor for each vec of its sums, or one for all.
func (m multiplier) leftFactors(from operand.Mem, column, width int) []vec {
	load := func(from operand.Mem) vec { return op(build.VPERMILPS, from, imm(0)) }
	if !m.inFours {
		from, width = from.Offset(-4*column), lanes()
		load = func(from operand.Mem) vec { return op(build.VBROADCASTSS, from) }
	}
	if m.words == 2 { // both halves of a wide have the same factors
		return []vec{op(build.VPUNPCKLDQ, load(from), load(from.Offset(registerBytes)))}
	}
	return m.read(from, width, load)
}

var splits = []kernel{
	{"SplitF16", func() { x := a(); put(fromHalf(x), fromHalf(shrU(x, 16))) }},
	{"SplitBF16", func() { x := a(); put(shl(x, 16), and(x, word(0xffff0000))) }},
	{"SplitFP8", func() { splitMinis(3, 8) }},
	{"SplitBF8", func() { splitMinis(2, 16) }},
	{"SplitI8", func() { x := a(); put(op(build.VPSRAW, shl(x, 8), imm(8)), op(build.VPSRAW, x, imm(8))) }},
}

func splitMinis(fracBits, bias int) {
	x := op(build.VPSRLVD, a(), ofScalar(0, count))
	put(fromMini(shl(x, 24), fracBits, bias), fromMini(shl(x, 16), fracBits, bias))
}
