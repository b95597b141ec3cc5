package insts

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestDecodedValues(t *testing.T) {
	r := func(n, words uint8) Operand { return Operand{Kind: Register, Reg: n, Words: words} }
	p := func(n uint8, not bool) Operand { return Operand{Kind: Predicate, Reg: n, Not: not} }
	imm := func(bits uint64, words uint8) Operand { return Operand{Kind: Immediate, Bits: bits, Words: words} }
	for _, test := range []struct {
		text      string
		target    Target
		low, high uint64
		modifiers Modifiers
		dst, src  []Operand
	}{
		{"IADD3 R9, P0, R9, R10, RZ", SM80, 0x0000000a09097210, 0x000fc00007f1e0ff, Modifiers{},
			[]Operand{r(9, 1), p(0, false), p(PT, false)}, []Operand{r(9, 1), r(10, 1), r(RZ, 1), p(PT, true), p(PT, true)}},
		{"IMAD.WIDE R6, R6, -0x15, RZ", SM80, 0xffffffeb06067825, 0x000fc000078e02ff, Modifiers{SrcType: S32},
			[]Operand{r(6, 2), p(PT, false)}, []Operand{r(6, 1), imm(0xffffffeb, 1), r(RZ, 2), p(PT, true)}},
		{"LEA.HI.X R39, R2, R39, 0xffffffff, 0x3, P0", SM80, 0xffffffff02277411, 0x000fe000000f1c27, Modifiers{},
			[]Operand{r(39, 1), p(PT, false)}, []Operand{r(2, 1), r(39, 1), imm(0xffffffff, 1), imm(3, 1), p(0, false)}},
		{"DFMA R14, -R8, R12, 1", SM90, 0x3ff00000080e742b, 0x000fc0000000010c, Modifiers{Round: RN},
			[]Operand{r(14, 2)}, []Operand{{Kind: Register, Reg: 8, Words: 2, Neg: true}, r(12, 2), imm(math.Float64bits(1), 2)}},
		{"F2I.F64.FLOOR R9, R8", SM80, 0x0000000800097311, 0x000fc00000305100, Modifiers{DstType: S32, SrcType: F64, Round: RM},
			[]Operand{r(9, 1)}, []Operand{r(8, 2)}},
		{"STG.E.64.STRONG.SYS [R2.64+-0x20], R10", SM80, 0xffffe00a02007986, 0x000fc0000c115b06, Modifiers{SrcType: B64, Order: StrongSys, Evict: EvictNormal},
			nil, []Operand{{Kind: Memory, Address: Address{Base: 2, BaseWords: 2, Scale: 1, Uniform: URZ, UniformWords: 1, Descriptor: 6, Offset: -32}}, r(10, 2)}},
		{"HMMA.16816.F32 R4, R12, R12, R4", SM90, 0x0000000c0c04723c, 0x000fc00000001804, Modifiers{DstType: F32, SrcType: F16, Shape: Shape{16, 8, 16}},
			[]Operand{r(4, 4)}, []Operand{r(12, 4), r(12, 2), r(4, 4)}},
		{"BRA 0xe70", SM90, 0x0000000c00987947, 0x000fc00003800000, Modifiers{},
			nil, []Operand{p(PT, false), {Kind: Relative, Address: Address{Offset: 0xe60}}}},
	} {
		in, err := Decode(test.target, encode(test.low, test.high))
		if err != nil || in.String() != test.text {
			t.Errorf("got %v, %v, want %s", in, err, test.text)
			continue
		}
		want, got := []any{test.modifiers, test.dst, test.src}, []any{in.Modifiers, in.Dst(), in.Src()}
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Modifiers{}, Operand{}), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.text, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, code := range map[string][]byte{
		"ends inside":                    make([]byte, Size-1),
		"unknown sm_80 opcode 0x248":     encode(0x0000000600077248, 0x000fc00003fe0000),
		"NOP on sm_80: bit 100 is set":   encode(0x7918, 0x000fc01000000000),
		"field at bit 110 holds 0x6":     encode(0x7918, 0x000f800000000000),
		"field at bit 74 holds 0xf":      encode(0x7308, 0x000fc00000003c00),
		"2 registers cannot start at R3": encode(0x0000000000037228, 0x000fc00000000000),
		"without textures":               encode(0x7361, 0x000fc00000000000),
	} {
		if _, err := Decode(SM80, code); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
	_, err := Decode(SM90, encode(0x79f0, 0))
	if named, ok := errors.AsType[*UnsupportedError](err); !ok || named.Name != "HGMMA" {
		t.Errorf("got the error %v, want HGMMA refused by name", err)
	}
}

func TestWriteListing(t *testing.T) {
	code := slices.Concat(
		encode(0x0000000402028981, 0x005ea8000c1e1900),
		encode(0xfffffff000007947, 0x000fc0000383ffff),
		encode(0x7361, 0), []byte{1, 2})
	want := `     100:  [B0-2---:R-:W2:-:S04]  @!P0 LDG.E R2, [R2.64]
     110:  [B------:R-:W-:Y:S00]  BRA 0x110
     120:  .byte 0x61 0x73` + strings.Repeat(" 0x00", 14) + ` // TEX
     130:  .byte 0x01 0x02 // the code ends inside an instruction
`
	var got strings.Builder
	if err := WriteListing(&got, SM80, append(make([]byte, 0x100), code...), 0x100); err != nil || got.String() != want {
		t.Errorf("got %v and\n%swant\n%s", err, &got, want)
	}
}

func TestNoTwoRowsShareAnOpcode(t *testing.T) {
	for _, target := range laterTargets {
		names := map[uint16]string{}
		for _, r := range slices.DeleteFunc(rows(), func(r row) bool { return r.absent[target] }) {
			for _, opcode := range r.opcodes {
				if other, ok := names[opcode]; ok {
					t.Errorf("%v: %#x is both %s and %s", target, opcode, other, r.name)
				}
				names[opcode] = r.name
			}
		}
	}
}

func TestRandomWordsOfEveryOpcode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, target := range laterTargets {
		for opcode, r := range tables()[target] {
			for i := 0; r != nil && i < 200; i++ {
				low, high := random.Uint64(), random.Uint64()
				for range i % 4 { // Fewer set bits make a valid word likelier.
					low, high = low&random.Uint64(), high&random.Uint64()
				}
				checkAnyWord(t, target, encode(low<<opcodeBits|uint64(opcode), high))
			}
		}
	}
}
