package insts

import (
	"encoding/binary"
	"errors"
	goflag "flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
)

var update = goflag.Bool("update", false, "rewrite the golden files from what nvdisasm prints")

var listings = goflag.String("listings", "", "a `pattern` of files with the output of cuobjdump -sass, to compare with")

// laterTargets are those that nvdisasm knows.
var laterTargets = []Target{SM80, SM90}

// sample is an instruction and what nvdisasm prints for it.
type sample struct {
	target  Target
	address uint64
	code    []byte
	text    string
}

var padding = strings.NewReplacer(" ,", ",", "] [", "][")

func parseHex(t testing.TB, text string) uint64 {
	t.Helper()
	n, err := strconv.ParseUint(text, 16, 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func encode(low, high uint64) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, low), high)
}

// parseListing reads the output of cuobjdump -sass, which is that of nvdisasm
// with addresses in place of labels.
func parseListing(t *testing.T, listing []byte) (samples []sample) {
	t.Helper()
	var target Target
	lines := strings.Split(string(listing), "\n")
	word := func(line string) uint64 {
		_, after, _ := strings.Cut(line, "/* 0x")
		return parseHex(t, strings.TrimSuffix(after, " */"))
	}
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if name, ok := strings.CutPrefix(line, "code for "); ok {
			if target, ok = TargetNamed(name); !ok {
				t.Fatalf("the listing is for %s", name)
			}
		}
		if left, _, ok := strings.Cut(line, ";"); ok && strings.HasPrefix(line, "/*") {
			fields := strings.Fields(left)
			address, text := parseHex(t, strings.Trim(fields[0], "/*")), padding.Replace(strings.Join(fields[1:], " "))
			samples = append(samples, sample{target, address, encode(word(line), word(lines[i+1])), text})
		}
	}
	if len(samples) == 0 {
		t.Fatal("the listing has no instructions")
	}
	return samples
}

var mnemonic = regexp.MustCompile(`^(?:@\S+ )?(\w+)`)

func (s sample) name() string { return mnemonic.FindStringSubmatch(s.text)[1] }

// check compares the text, or only the name of an instruction that is only named.
func (s sample) check() (named bool, err error) {
	in, err := Decode(s.target, s.code)
	if e, ok := errors.AsType[*UnsupportedError](err); ok && e.Name == s.name() {
		return true, nil
	}
	if err == nil && in.Text(s.address) != s.text {
		err = fmt.Errorf("got %s", in.Text(s.address))
	}
	return false, err
}

func (s sample) String() string {
	return fmt.Sprintf("%016x %016x %4x %s", binary.LittleEndian.Uint64(s.code), binary.LittleEndian.Uint64(s.code[8:]), s.address, s.text)
}

const maxReports = 3

// compareAll reports the first few disagreements of each mnemonic.
func compareAll(t *testing.T, samples []sample) {
	t.Helper()
	failures := map[string]int{}
	agree, onlyNamed := 0, 0
	for _, s := range samples {
		switch named, err := s.check(); {
		case err != nil:
			if failures[s.name()]++; failures[s.name()] <= maxReports {
				t.Errorf("%v %v: %v", s.target, s, err)
			}
		case named:
			onlyNamed++
		default:
			agree++
		}
	}
	t.Logf("of %d instructions, %d agree and %d are only named", len(samples), agree, onlyNamed)
}

func TestListingsOfOtherCode(t *testing.T) {
	if *listings == "" {
		t.Skip("no -listings given")
	}
	paths, err := filepath.Glob(*listings)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", *listings, err)
	}
	var samples []sample
	for _, path := range paths {
		listing, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		samples = append(samples, parseListing(t, listing)...)
	}
	compareAll(t, samples)
}

// compile returns the instructions of the kernels in a file.
func compile(t *testing.T, target Target, source string, flags ...string) []sample {
	t.Helper()
	run := func(program string, args ...string) []byte {
		command := exec.CommandContext(t.Context(), toolchain.Need(t, program), args...)
		command.Env = append(os.Environ(), "NVDISASM_PATH="+filepath.Dir(toolchain.Need(t, toolchain.NVDisasm)))
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return out
	}
	cubin, arch := filepath.Join(t.TempDir(), "corpus.cubin"), [...]string{SM80: "sm_80", SM90: "sm_90a"}[target]
	run(toolchain.NVCC, append(flags, "-std=c++17", "-w", "-cubin", "-arch="+arch, "-o", cubin, source)...)
	return parseListing(t, run(toolchain.CUObjdump, "-sass", cubin))
}

func TestCorpusAgreesWithNvdisasm(t *testing.T) {
	for _, target := range laterTargets {
		t.Run(target.String(), func(t *testing.T) {
			t.Parallel()
			var samples []sample
			for _, name := range []string{"arithmetic", "memory", "control", "named"} {
				samples = append(samples, compile(t, target, "testdata/"+name+".cu")...)
			}
			checkScoreboards(t, samples)
			samples = append(samples, compile(t, target, "testdata/control.cu", "-G")...)
			compareAll(t, samples)
			if *update {
				writeGolden(t, target, samples)
			}
		})
	}
}

// checkScoreboards tests what the text does not show: the control bits, which
// operands are results, and their widths. Where a result of variable latency is
// read further down the same block, something before must wait for it.
func checkScoreboards(t *testing.T, samples []sample) {
	t.Helper()
	var pending []Inst
	waits := 0
	for _, s := range samples {
		in, err := Decode(s.target, s.code)
		if err != nil || slices.Contains([]string{"BRA", "BRX", "BRXU", "CALL", "RET", "EXIT", "DEPBAR"}, in.Name) {
			pending = nil
			continue
		}
		before := len(pending)
		pending = slices.DeleteFunc(pending, func(p Inst) bool { return in.Control.Wait>>p.Control.Write&1 != 0 })
		waits += before - len(pending)
		for _, p := range pending {
			if reads(in, p.Dst()) {
				t.Errorf("%v reads the result of %v without waiting", s, p)
			}
		}
		if in.Control.Write != NoScoreboard && in.Guard.isTrue() {
			pending = append(pending, in)
		}
	}
	if waits < 100 {
		t.Errorf("only %d results were waited for", waits)
	}
}

func reads(in Inst, results []Operand) bool {
	for _, o := range in.Src() {
		if o.Kind == Memory {
			o = Operand{Kind: Register, Reg: o.Base, Words: o.BaseWords}
		}
		for _, r := range results {
			if r.Kind == o.Kind && !o.isZero() && o.Reg < r.Reg+r.Words && r.Reg < o.Reg+o.Words {
				return true
			}
		}
	}
	return false
}
