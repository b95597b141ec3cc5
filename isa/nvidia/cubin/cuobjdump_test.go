package cubin_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/isa/nvidia/cubin"
)

func run(t *testing.T, tool string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), toolchain.Need(t, tool), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", tool, args, err, output)
	}
	return string(output)
}

// compile returns the path and the contents of what nvcc makes.
func compile(t *testing.T, args string) (string, []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "output")
	run(t, toolchain.NVCC, append(strings.Fields(args), "-o", path)...)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, data
}

// facts are lines that each say one thing of a file, in no order.
type facts []string

func (f *facts) add(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

func (f *facts) section(s *cubin.Section) {
	for _, r := range s.Relocations {
		f.add("%s: %#x %s %v %#x", s.Name, r.Offset, r.Symbol.Name, r.Kind, r.Addend)
	}
}

func (f *facts) banks(owner string, banks []cubin.Bank) {
	for _, bank := range banks {
		f.add("%s: CONSTANT[%d]:%d", owner, bank.Number, bank.Size)
		f.section(bank.Section)
	}
}

func (f *facts) object(o *cubin.Object) {
	f.banks("Common", o.Banks)
	var size uint64
	for _, s := range o.Memory {
		f.section(s)
		size += s.Size
	}
	f.add("Common: GLOBAL:%d", size)
	for _, function := range o.Functions {
		name, k := function.Name, function.Kernel
		f.banks(name, function.Banks)
		f.section(function.Code)
		f.add("%s: code %s", name, words(function.Code.Data))
		f.add("%s: frame %#x", name, function.FrameSize)
		f.add("%s: barriers %d", name, function.Barriers)
		if k == nil {
			continue
		}
		f.add("%s: REG:%d STACK:%s SHARED:%d LOCAL:%d", name, function.Registers,
			strings.Replace(fmt.Sprint(k.StackSize), fmt.Sprint(uint32(cubin.UnknownStack)), "UNKNOWN", 1), k.SharedSize, k.LocalSize)
		for i, p := range k.Params {
			f.add("%s: parameter %#x at %#x of %#x", name, i, p.Offset, p.Size)
		}
		if k.ParamBase > 0 {
			f.add("%s: parameters %#x", name, k.ParamSize<<16|k.ParamBase)
		}
	}
}

func words(code []byte) string {
	var text []string
	for word := range slices.Chunk(code, 4) {
		text = append(text, fmt.Sprintf("0x%08x", le.Uint32(word)))
	}
	return strings.Join(text, " ")
}

func matches(pattern, text string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
}

// dumped gives the same facts from cuobjdump.
func dumped(t *testing.T, path string) (f facts) {
	for _, m := range matches(`(?m)^ (?:Function )?(\S+):\n  (.*)`, run(t, toolchain.CUObjdump, "-res-usage", path)) {
		for _, usage := range matches(`(CONSTANT\[\d+\]|GLOBAL):\d+`, m[2]) {
			f.add("%s: %s", m[1], usage[0])
		}
		// Only kernels have a bank 0.
		for _, usage := range matches(`(REG:.* LOCAL:\d+) .*CONSTANT\[0\]`, m[2]) {
			f.add("%s: %s", m[1], usage[1])
		}
	}
	dump := run(t, toolchain.CUObjdump, "-elf", path)
	for _, m := range matches(`function: ([^$]\S*)\(\w+\)\s+frame size: (\w+)`, dump) {
		f.add("%s: frame %s", m[1], m[2])
	}
	for _, m := range matches(`(?m)^\.text\.(\S+)\n(?:bar = (\d+))?.*\n((?:0x\w{8}\s+)+)`, dump) {
		f.add("%s: code %s", m[1], strings.Join(strings.Fields(m[3]), " "))
		if m[2] == "" {
			m[2] = "0"
			for _, count := range matches(`\n\.nv\.info\.`+m[1]+`\n(?:\t.*\n)*?.*NUM_BARRIERS\n.*\n.*0x(\d)\n`, dump) {
				m[2] = count[1]
			}
		}
		f.add("%s: barriers %s", m[1], m[2])
	}
	for _, m := range matches(`(?m)^\.nv\.info\.(\S+)\n((?:\t.*\n)+)`, dump) {
		for _, p := range matches(`Ordinal : (\w+)\s+Offset  : (\w+)\s+Size    : (\w+)`, m[2]) {
			f.add("%s: parameter %s at %s of %s", m[1], p[1], p[2], p[3])
		}
		for _, p := range matches(`EIATTR_PARAM_CBANK\n.*\n\s+Value:\s+\w+ (\w+)`, m[2]) {
			f.add("%s: parameters %s", m[1], p[1])
		}
	}
	for _, m := range matches(`\.section \.rela?(\.(?:text|nv)\.\S+)\s+RELA?\n((?:0x.*\n)+)`, dump) {
		for line := range strings.Lines(m[2]) {
			f.add("%s: %s", m[1], strings.Join(append(strings.Fields(line), "0x0")[:4], " "))
		}
	}
	return f
}

func TestAgainstCUObjdump(t *testing.T) {
	for _, c := range []struct {
		gpu   cubin.SM
		flags string
	}{
		{80, "-cubin testdata/kernels.cu"},
		{90, "-cubin testdata/kernels.cu"},
		{100, "-cubin testdata/kernels.cu"}, // for ABI version 8
		{80, "-cubin testdata/unusual.cu"},
		{90, "-cubin -G testdata/unusual.cu"},
		{80, "-rdc=true -shared -Xcompiler -fPIC -cudart shared testdata/unusual.cu"},
		{90, "--compress-mode=size testdata/kernels.cu testdata/main.cu"},
	} {
		t.Run(fmt.Sprint(c.gpu, " ", c.flags), func(t *testing.T) {
			t.Parallel()
			path, data := compile(t, fmt.Sprintf("-arch=%v %s", c.gpu, c.flags))
			var ours facts
			for _, o := range load(t, data, c.gpu, nil) {
				ours.object(o)
			}
			check(t, "facts", slices.Sorted(slices.Values(ours)), slices.Sorted(slices.Values(dumped(t, path))))
			t.Logf("compared %d facts", len(ours))
		})
	}
}

func TestArchitectureSpecificCode(t *testing.T) {
	t.Parallel()
	_, data := compile(t, "-fatbin -gencode arch=compute_90a,code=[sm_90a,compute_90a] -gencode arch=compute_90,code=sm_90 testdata/main.cu")
	check(t, "target", load(t, data, 90, nil)[0].Target.String(), "sm_90a")
	_, err := cubin.Load(data, 100, nil)
	wantError(t, err, "has code for compute_90a, sm_90, sm_90a, but not for sm_100")
}

func TestUnlinkedObjectFile(t *testing.T) {
	t.Parallel()
	_, data := compile(t, "-arch=sm_80 -dc testdata/main.cu")
	check(t, "is NVIDIA's", cubin.Is(data), true)
	_, err := cubin.Load(data, 80, nil)
	wantError(t, err, "nvcc -dlink")
}

func TestRequiredBlock(t *testing.T) {
	toolchain.Need(t, toolchain.PTXAS)
	const ptx = ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k() .reqntid 32, 2 { ret; }"
	data, err := toolchain.AssemblePTX(t.Context(), []byte(ptx), "sm_80")
	if err != nil {
		t.Fatal(err)
	}
	check(t, "block", function(t, parse(t, data), "k").Kernel.RequiredBlock, [3]uint32{32, 2, 1})
}
