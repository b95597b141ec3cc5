package matrix

import (
	"math"
	"sync"

	"github.com/lockstep/lockstep/isa/amd/state"
	"github.com/lockstep/lockstep/isa/lanes"
)

// maxTerms is the most terms that a lane holds of A or of B.
const maxTerms = 8

// element is a type of input. A term is what one multiply-add takes of it: one
// float, or four integers.
type element struct {
	// widen turns each term of the source registers into a register, or a pair.
	widen func(terms, source []lanes.Vec, mode state.Mode)
	// terms is the number of terms in a register or a pair, of words registers.
	terms, words int
	multiplyAdd  *lanes.Op
	// exclusive marks the types that borrow the multipliers of the vector unit.
	exclusive bool
}

var (
	f32  = element{widen: flushed, terms: 1, words: 1, multiplyAdd: &lanes.F32.FMA, exclusive: true}
	xf32 = element{widen: truncated, terms: 1, words: 1, multiplyAdd: &lanes.F32.FMA}
	f16  = element{widen: halves, terms: 2, words: 1, multiplyAdd: &lanes.F32.FMA}
	bf16 = element{widen: bfloats, terms: 2, words: 1, multiplyAdd: &lanes.F32.FMA}
	fp8  = element{widen: byteFloats(lanes.FP8), terms: 4, words: 1, multiplyAdd: &lanes.F32.FMA}
	bf8  = element{widen: byteFloats(lanes.BF8), terms: 4, words: 1, multiplyAdd: &lanes.F32.FMA}
	i8   = element{widen: unchanged, terms: 1, words: 1, multiplyAdd: &lanes.Dot4I}
	f64  = element{widen: unchanged, terms: 1, words: 2, multiplyAdd: &lanes.F64.FMA, exclusive: true}
)

func unchanged(terms, source []lanes.Vec, _ state.Mode) { copy(terms, source) }

func flushed(terms, source []lanes.Vec, mode state.Mode) {
	if mode&state.DenormIn32 != 0 {
		terms[0] = source[0]
	} else {
		lanes.F32.Flush(&terms[0], &source[0], nil, nil, lanes.All, 0)
	}
}

// apply computes op(a, constant) into d, which is not a.
func apply(op lanes.Op, d, a *lanes.Vec, constant uint64) {
	lanes.Broadcast(d, nil, nil, nil, lanes.All, constant)
	op(d, a, d, nil, lanes.All, 0)
}

// truncated keeps ten bits of each fraction. Multiplying by one first makes a
// NaN quiet, so that it does not become an infinity.
func truncated(terms, source []lanes.Vec, _ state.Mode) {
	quiet := &terms[maxTerms-1]
	for i := range source {
		apply(lanes.F32.Mul, quiet, &source[i], uint64(math.Float32bits(1)))
		apply(lanes.And, &terms[i], quiet, 0xffffe000)
	}
}

func halves(terms, source []lanes.Vec, _ state.Mode) {
	for i := range source {
		apply(lanes.F16ToF32, &terms[2*i], &source[i], 0)
		apply(lanes.F16ToF32, &terms[2*i+1], &source[i], 16)
	}
}

func bfloats(terms, source []lanes.Vec, _ state.Mode) {
	for i := range source {
		apply(lanes.Shl, &terms[2*i], &source[i], 16)
		apply(lanes.And, &terms[2*i+1], &source[i], 0xffff0000)
	}
}

func byteFloats(format lanes.Format) func(terms, source []lanes.Vec, _ state.Mode) {
	table := sync.OnceValue(func() *[256]uint32 {
		var singles [256]uint32
		for b := range singles {
			singles[b] = uint32(lanes.Single.Round(format.Value(uint64(b)), lanes.NearestEven))
		}
		return &singles
	})
	return func(terms, source []lanes.Vec, _ state.Mode) {
		single := table()
		for i := range source {
			t := (*[4]lanes.Vec)(terms[4*i:])
			for lane, word := range &source[i] {
				t[0][lane], t[1][lane] = single[uint8(word)], single[uint8(word>>8)]
				t[2][lane], t[3][lane] = single[uint8(word>>16)], single[word>>24]
			}
		}
	}
}
