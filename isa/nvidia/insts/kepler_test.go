package insts

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/isa/nvidia/cubin"
)

func keplerCode(words ...uint64) (code []byte) {
	for _, word := range words {
		code = binary.LittleEndian.AppendUint64(code, word)
	}
	return code
}

// keplerGolden has a word and its text for each shape of instruction in the
// corpus. The text is this package's own; tests of execution show that it is right.
func keplerGolden(t testing.TB) (samples []sample) {
	t.Helper()
	text, err := os.ReadFile(goldenPath(SM35))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		word, want, _ := strings.Cut(strings.TrimSpace(line), " ")
		samples = append(samples, sample{target: SM35, code: keplerCode(parseHex(t, word)), text: want})
	}
	return samples
}

func TestKeplerGolden(t *testing.T) {
	for _, s := range keplerGolden(t) {
		want, err := Decode(SM35, s.code)
		if err != nil || want.String() != s.text {
			t.Errorf("%x: got %v, %v, want %s", s.code, want, err, s.text)
		}
		for bit := range 8 * keplerSize {
			code := slices.Clone(s.code)
			code[bit/8] ^= 1 << (bit % 8)
			if got, err := Decode(SM35, code); err == nil && got == want {
				t.Errorf("%s: bit %d is ignored", s.text, bit)
			}
		}
	}
}

func TestKeplerCorpusDecodes(t *testing.T) {
	t.Parallel()
	folder, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	object, err := cubin.Parse(toolchain.CompileCUDAFor(t, toolchain.SM35, `#include "kepler.cu"`, "-w", "-I"+folder))
	if err != nil {
		t.Fatal(err)
	}
	lines := map[string]string{}
	for _, f := range object.Functions {
		var decoded []Inst
		for at := range len(f.Code.Data) / keplerSize {
			if SM35.Schedules(f.Code.Data, at*keplerSize) {
				continue
			}
			in, err := DecodeAt(SM35, f.Code.Data, at*keplerSize)
			if _, named := errors.AsType[*UnsupportedError](err); named && f.Name == "images" {
				continue
			} else if err != nil {
				t.Fatalf("%s+%#x: %v", f.Name, at*keplerSize, err)
			}
			word := binary.LittleEndian.Uint64(f.Code.Data[at*keplerSize:])
			decoded = append(decoded, in)
			_, shape, _ := strings.Cut(in.String(), in.mnemonic())
			lines[fmt.Sprint(in.mnemonic(), word&3, numeral.ReplaceAllString(strings.ReplaceAll(shape, " 0x", "0x"), ""))] = fmt.Sprintf("%s\x00%016x %v\n", in.Name, word, in)
		}
		if f.Name != "images" {
			checkStalls(t, decoded)
		}
	}
	if *update {
		var text strings.Builder
		for _, line := range slices.Sorted(maps.Values(lines)) {
			text.WriteString(line[strings.IndexByte(line, 0)+1:])
		}
		if err := os.WriteFile(goldenPath(SM35), []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// checkStalls tests the scheduling bytes, which operands are results, and their
// widths: the compiler leaves nine cycles between a result and its first use,
// but where the hardware waits by itself.
func checkStalls(t *testing.T, code []Inst) {
	t.Helper()
	const latency = 9
	for i, writer := range code {
		cycles := int(writer.Control.Stall)
		for _, in := range code[i+1:] {
			if cycles >= latency {
				break
			}
			interlocked := writer.Name == "LD" || in.Name == "LDG"
			if !interlocked && writer.Guard.isTrue() && reads(in, slices.DeleteFunc(slices.Clone(writer.Dst()), Operand.isTrue)) {
				t.Errorf("%v reads the result of %v after %d cycles", in, writer, cycles)
			}
			cycles += int(in.Control.Stall)
		}
	}
}

func TestKeplerListing(t *testing.T) {
	code := keplerCode(0x08fca0b08010a0c0, 0x64c03c00089c0006, 0xe0840000041c101a, 0x600210867f9c1025, 0x12007ffff020003c, 0x7d80000000000002, 3)
	want := `       8:  [30:S17]  MOV R1, c[0x0][0x44]
      10:  [28:S09]  IADD R6.CC, R4, R8
      18:  [04:D--]  LDG.E.CT.P R9, [R4]
      20:  [20:S01]  @!P0 BRA 0x8
      28:  .byte 0x02 0x00 0x00 0x00 0x00 0x00 0x80 0x7d // TEX
      30:  .byte 0x03 0x00 0x00 0x00 0x00 0x00 0x00 0x00 // unknown sm_35 opcode 0x000 of class 3
      38:  .byte 0x01 // the code ends inside an instruction
`
	var got strings.Builder
	if err := WriteListing(&got, SM35, append(code, 1), 0); err != nil || got.String() != want {
		t.Errorf("got %v and\n%swant\n%s", err, &got, want)
	}
}

func TestKeplerRefusals(t *testing.T) {
	const schedule, nop = 0x0800000000000000, 0x85800000001c3c02
	for want, code := range map[string][]byte{
		"NOP on sm_35: bit 40 is set":    keplerCode(schedule, nop|1<<40),
		"2 registers cannot start at R1": keplerCode(schedule, 0xe3800000001c0006),
		"TEX is not supported":           keplerCode(schedule, 0x600410867f9c1025),
		"ends inside":                    keplerCode(schedule),
	} {
		if _, err := DecodeAt(SM35, code, keplerSize); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func TestNoTwoKeplerRowsShareAnOpcode(t *testing.T) {
	names := map[[2]uint16]string{}
	for _, r := range keplerRows() {
		for _, p := range r.patterns {
			p.each(func(bits uint16) {
				if other, ok := names[[2]uint16{p.class, bits}]; ok {
					t.Errorf("%#03x of class %d is both %s and %s", bits, p.class, other, r.name)
				}
				names[[2]uint16{p.class, bits}] = r.name
			})
		}
	}
}

func TestRandomKeplerWords(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 5))
	for i := range 200_000 {
		low := random.Uint64() >> opcodeBits
		for range i % 4 { // Fewer set bits make a valid word likelier.
			low &= random.Uint64()
		}
		checkAnyWord(t, SM35, keplerCode(random.Uint64()<<keplerOpcodeAt|low))
	}
}
