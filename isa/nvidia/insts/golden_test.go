package insts

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A golden file has a line for each shape of instruction in the corpus: the low
// and the high half of the word, the address, and what nvdisasm printed.
func goldenPath(target Target) string { return "testdata/" + target.String() + ".txt" }

var numeral = regexp.MustCompile(`0x[0-9a-f]+|\b(?:U?[RP]|B)\d\d*\b|[ -]\d[-+.\de]*`)

func writeGolden(t *testing.T, target Target, samples []sample) {
	t.Helper()
	seen := map[string]bool{}
	var lines []string
	slices.SortStableFunc(samples, func(x, y sample) int { return strings.Compare(x.name(), y.name()) })
	for _, s := range samples {
		_, rest, _ := strings.Cut(s.text, s.name())
		if key := fmt.Sprint(s.code[0], s.code[1]&15, numeral.ReplaceAllString(rest, "")); !seen[key] {
			seen[key] = true
			lines = append(lines, s.String()+"\n")
		}
	}
	if err := os.WriteFile(goldenPath(target), []byte(strings.Join(lines, "")), 0o644); err != nil {
		t.Fatal(err)
	}
}

func golden(t testing.TB) (samples []sample) {
	t.Helper()
	for _, target := range laterTargets {
		text, err := os.ReadFile(goldenPath(target))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			f := strings.Fields(line)
			samples = append(samples, sample{target, parseHex(t, f[2]), encode(parseHex(t, f[0]), parseHex(t, f[1])), strings.Join(f[3:], " ")})
		}
	}
	return samples
}

func TestGolden(t *testing.T) { compareAll(t, golden(t)) }

// No bit is ignored: with any one flipped, a word is refused or means something else.
func TestEveryBitMatters(t *testing.T) {
	for _, s := range golden(t) {
		want, err := Decode(s.target, s.code)
		if err != nil {
			continue
		}
		for bit := range 8 * Size {
			code := slices.Clone(s.code)
			code[bit/8] ^= 1 << (bit % 8)
			if got, err := Decode(s.target, code); err == nil && got == want {
				t.Errorf("%v %v: bit %d is ignored", s.target, s, bit)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	seen := map[string]bool{}
	for _, s := range slices.Concat(golden(f), keplerGolden(f)) {
		if key := s.target.String() + s.name(); !seen[key] {
			seen[key] = true
			f.Add(uint8(s.target), s.code)
		}
	}
	f.Fuzz(func(t *testing.T, target uint8, code []byte) { checkAnyWord(t, Target(target), code) })
}

// checkAnyWord checks that a word is refused, or has a text and registers that exist.
func checkAnyWord(t *testing.T, target Target, code []byte) {
	in, err := Decode(target, code)
	if err != nil {
		return
	}
	if text := in.String(); !strings.Contains(text, in.mnemonic()) || strings.Contains(text, "%!") {
		t.Errorf("%x prints as %q", code, text)
	}
	for _, o := range slices.Concat(in.Dst(), in.Src()) {
		end := map[Kind]int{Register: RZ, UniformRegister: URZ}[o.Kind]
		if o.Kind == None || end > 0 && !o.isZero() && (o.Words == 0 || int(o.Reg)+int(o.Words) > end) {
			t.Errorf("%x, %v, has the operand %#v", code, in, o)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	samples := golden(b)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		s := samples[i%len(samples)]
		_, _ = Decode(s.target, s.code)
	}
}

// The first instruction that a program decodes pays for this.
func BenchmarkBuildRows(b *testing.B) {
	for b.Loop() {
		rows()
	}
}
