package conformance

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/gpu"
)

// With wmma the compiler alone knows the layout of fragments, so this checks ours against it.
const wmmaPrologue = `#include <mma.h>
using namespace nvcuda::wmma;
using f16 = half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;
using s8 = signed char;
using u8 = unsigned char;
using s32 = int;
using precision::tf32;
using namespace experimental::precision;

template <class T> struct Stored { using Type = T; };
template <> struct Stored<tf32> { using Type = float; };

template <int M, int N, int K, class T, class Sum, class OfA, class OfB> __device__ void multiply(const char *in, Sum *out) {
  fragment<matrix_a, M, N, K, T, OfA> a;
  fragment<matrix_b, M, N, K, T, OfB> b;
  fragment<accumulator, M, N, K, Sum> c;
  load_matrix_sync(a, (const typename Stored<T>::Type *)in, __is_same(OfA, row_major) ? K : M);
  load_matrix_sync(b, (const typename Stored<T>::Type *)(in + 1024), __is_same(OfB, row_major) ? N : K);
  load_matrix_sync(c, (const Sum *)(in + 2048), N, mem_row_major);
  if constexpr (K == 128) bmma_sync(c, a, b, c, experimental::bmmaBitOpAND);
  else mma_sync(c, a, b, c);
  store_matrix_sync(out, c, N, mem_row_major);
}
`

// wmmaBytes is the room for each matrix.
const wmmaBytes = 1024

var wmmas = []struct {
	m, n, k        int
	factor, sum    element
	aOrder, bOrder string
}{
	{16, 16, 16, "f16", "f32", "row", "col"}, {16, 16, 16, "f16", "f16", "col", "row"}, {32, 8, 16, "f16", "f32", "col", "row"},
	{8, 32, 16, "f16", "f32", "row", "row"}, {8, 32, 16, "f16", "f16", "col", "col"}, {16, 16, 16, "bf16", "f32", "row", "row"},
	{16, 16, 8, "tf32", "f32", "row", "col"}, {16, 16, 8, "tf32", "f32", "col", "row"}, {8, 8, 4, "f64", "f64", "row", "row"},
	{16, 16, 16, "s8", "s32", "row", "col"}, {32, 8, 16, "u8", "s32", "col", "row"}, {8, 32, 16, "s8", "s32", "row", "row"},
	{8, 8, 32, "s4", "s32", "row", "col"}, {8, 8, 128, "b1", "s32", "row", "col"},
}

// packed returns the rows of a matrix as they lie in memory.
func (m matrix) packed(e element) []uint64 {
	words := make([]uint64, len(m)*len(m[0])*e.bits()/64)
	for i, x := range slices.Concat(m...) {
		words[i*e.bits()/64] |= e.encode(x) << (i * e.bits() % 64)
	}
	return words
}

func TestWMMAAgreesWithTheHost(t *testing.T) {
	t.Parallel()
	source := wmmaPrologue
	for i, w := range wmmas {
		source += fmt.Sprintf("extern \"C\" __global__ void k%d(const char *in, %s *out) { multiply<%d, %d, %d, %s, %[2]s, %[7]s_major, %s_major>(in, out); }\n",
			i, w.sum, w.m, w.n, w.k, w.factor, w.aOrder, w.bOrder)
	}
	onPlatforms(t, hasTensorCores, func(t *testing.T, p *platform) {
		code, r := p.compile(t, p.target, source), rand.New(rand.NewPCG(*firstSeed, 0))
		for i, w := range wmmas {
			a, b, c := randomMatrix(r, w.factor, w.m, w.k), randomMatrix(r, w.factor, w.n, w.k), randomMatrix(r, w.sum, w.m, w.n)
			want := tensorProduct{sum: w.sum}.multiply(a, b, c).packed(w.sum)
			if w.aOrder == "col" {
				a = a.transposed()
			}
			if w.bOrder == "row" {
				b = b.transposed()
			}
			input := make([]byte, 3*wmmaBytes)
			for j, words := range [][]uint64{a.packed(w.factor), b.packed(w.factor), c.packed(w.sum)} {
				must(binary.Encode(input[j*wmmaBytes:], binary.LittleEndian, words))(t)
			}
			if got := p.load(t, gpu.Functional, code, input).run(t, fmt.Sprint("k", i), 1)[:len(want)]; !slices.Equal(got, want) {
				t.Errorf("%+v:\n got %x\nwant %x", w, got, want)
			}
		}
	})
}
