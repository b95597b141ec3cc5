package insts

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden file with llvm-mc")

// TestGolden checks encodings of every opcode against the text that LLVM gave.
// An older target's file has only what the next newer target reads differently.
func TestGolden(t *testing.T) {
	seen := map[string]bool{}
	for _, target := range Targets() {
		file := "testdata/" + target.String() + ".txt"
		if *update {
			writeGolden(t, target, file)
		}
		golden, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(golden)) {
			digits, want, _ := strings.Cut(strings.TrimSpace(line), " ")
			code := unhex(t, digits)
			in, err := Decode(target, code)
			if err != nil || in.String() != want || int(in.Size) != len(code) {
				t.Errorf("%v %s: got %q of %d bytes, %v; want %q", target, digits, in, in.Size, err, want)
			}
			seen[in.Name] = true
		}
		for _, e := range Examples(target) {
			if !seen[e.Inst.Name] {
				t.Errorf("%s lacks %s; run the test with -update", file, e.Inst.Name)
			}
		}
	}
}

// writeGolden keeps one random variant of each encoding of each opcode.
func writeGolden(t *testing.T, target Target, file string) {
	t.Helper()
	var codes [][]byte
	seen := map[string]bool{}
	for _, bits := range randomEncodings(target, 200) {
		code := binary.LittleEndian.AppendUint64(nil, bits)
		in, err := Decode(target, code)
		key := fmt.Sprint(in.Name, in.Format, in.Extension)
		if err != nil || seen[key] {
			continue
		}
		if newer, _ := Disassemble(target-1, code); target == GFX942 || newer != in.String() {
			seen[key] = true
			codes = append(codes, code[:in.Size])
		}
	}
	var golden []byte
	for i, text := range llvmDisassemble(t, target, codes) {
		golden = fmt.Appendf(golden, "%x %s\n", codes[i], text)
	}
	if err := os.WriteFile(file, golden, 0o644); err != nil {
		t.Fatal(err)
	}
}

func unhex(t *testing.T, digits string) []byte {
	t.Helper()
	code, err := hex.DecodeString(digits)
	if err != nil {
		t.Fatal(err)
	}
	return code
}

// Printing hides what a constant expands to, so this test spells it out.
func TestConstantsAreExpanded(t *testing.T) {
	for _, c := range []struct {
		code, text string
		src        int
		want       uint64
	}{
		{"c10080be", "s_mov_b32 s0, -1", 0, 0xffffffff},
		{"c10180be", "s_mov_b64 s[0:1], -1", 0, 0xffffffffffffffff},
		{"f20180be", "s_mov_b64 s[0:1], 1.0", 0, 0x3ff0000000000000},
		{"ff0180be00000080", "s_mov_b64 s[0:1], 0x80000000", 0, 0x80000000},
		{"ff00809000000080", "s_ashr_i64 s[0:1], 0x80000000, s0", 0, 0xffffffff80000000},
		{"ff1e007e00000840", "v_cvt_f32_f64_e32 v0, 0x40080000", 0, 0x4008000000000000},
		{"f200003e", "v_add_f16_e32 v0, 1.0, v0", 0, 0x3c00},
		{"f200004c", "v_add_u16_e32 v0, 0x3c00, v0", 0, 0x3f800000},
		{"0105002e00004040", "v_fmamk_f32 v0, v1, 0x40400000, v2", 1, 0x40400000},
		{"01050030a0000000", "v_fmaak_f32 v0, v1, v2, 0xa0", 2, 0xa0},
		{"0000a0d3f2e40100", "v_fma_mix_f32 v0, 1.0, 1.0, s0", 1, 0x3f800000},
		{"0000a0d3f2e40110", "v_fma_mix_f32 v0, 1.0, 1.0, s0 op_sel_hi:[0,1,0]", 1, 0x3c00},
	} {
		in, err := Decode(GFX942, unhex(t, c.code))
		if got := in.Src[c.src].Bits; err != nil || in.String() != c.text || got != c.want {
			t.Errorf("%s: got %q with %#x, %v; want %#x", c.text, in, got, err, c.want)
		}
	}
}

func TestEncodingsOfOneOpcodeDecodeAlike(t *testing.T) {
	// v_addc_co_u32 v0, vcc, v1, v2, vcc
	short, err := Decode(GFX942, unhex(t, "01050038"))
	if err != nil {
		t.Fatal(err)
	}
	long, err := Decode(GFX942, unhex(t, "006a1cd10105aa01"))
	if err != nil {
		t.Fatal(err)
	}
	long.Format, long.Opcode, long.Size = short.Format, short.Opcode, short.Size
	if diff := cmp.Diff(short, long); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyReturningAtomicsHaveAResult(t *testing.T) {
	for code, want := range map[string]Operand{
		"008004dd02047f01": {},                              // global_atomic_cmpswap
		"008005dd02047f01": {Kind: VGPR, Reg: 1, Dwords: 1}, // and with sc0
		"000004e100040000": {},                              // buffer_atomic_cmpswap
		"004004e100040000": {Kind: VGPR, Reg: 4, Dwords: 1},
	} {
		in, err := Decode(GFX942, unhex(t, code))
		if err != nil || in.Dst != want || in.Mem.Data.Dwords != 2 {
			t.Errorf("%s: result %v, data %v, %v; want %v and two registers", in, in.Dst, in.Mem.Data, err, want)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for code, want := range map[string]string{
		"":                 "ends inside",
		"000080":           "ends inside",
		"ff0080be":         "ends inside",
		"000001d1":         "ends inside",
		"ffffffff":         "not an instruction of gfx942",
		"000007d1ff000200": "no room for a literal",
		"f902007e00070600": "select is reserved",
		"f902007e001e0600": "dst_unused is reserved",
		"fa02007e000001ff": "DPP control is reserved",
		"010180be":         "misaligned",
		"0171007e":         "misaligned",
		"ff0052d000010200": "must be a scalar register",
	} {
		if in, err := Decode(GFX942, unhex(t, code)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want an error with %q", code, in, err, want)
		}
	}
	if _, err := Decode(Target(200), unhex(t, "000081bf")); err == nil {
		t.Error("an unknown target decodes")
	}
}

func TestExamplesNameEachOpcodeOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, e := range Examples(GFX942) {
		if in, err := Decode(GFX942, e.Code); err != nil || in != e.Inst || seen[in.Name] {
			t.Errorf("%s: repeated, or decodes as %q, %v", e.Inst, in, err)
		}
		seen[e.Inst.Name] = true
	}
	t.Logf("%d opcodes", len(seen))
}

func TestWriteListing(t *testing.T) {
	var got strings.Builder
	if err := WriteListing(&got, GFX942, unhex(t, "ff0080be78563412ffffffff000081bfff0080be07"), 0x1a00); err != nil {
		t.Fatal(err)
	}
	want := `    1a00:  s_mov_b32 s0, 0x12345678
    1a08:  .long 0xffffffff
    1a0c:  s_endpgm
    1a10:  .long 0xbe8000ff
    1a14:  .byte 0x07
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func FuzzDecode(f *testing.F) {
	for i, e := range Examples(GFX942) {
		if i%16 == 0 {
			f.Add(e.Code)
		}
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		in, err := Decode(GFX942, code)
		if err != nil {
			return
		}
		if !strings.HasPrefix(in.String(), in.Name) {
			t.Errorf("%s prints as %q", in.Name, in)
		}
		if again, err := Decode(GFX942, code[:in.Size]); err != nil || again != in {
			t.Errorf("%q depends on what follows it: alone it is %q, %v", in, again, err)
		}
		if _, err := Decode(GFX942, code[:in.Size-1]); !errors.Is(err, ErrTruncated) {
			t.Errorf("%q cut short gives %v", in, err)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	examples := Examples(GFX942)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if _, err := Decode(GFX942, examples[i%len(examples)].Code); err != nil {
			b.Fatal(err)
		}
	}
}
