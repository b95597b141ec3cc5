package cubin_test

import (
	"bytes"
	"debug/elf"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/isa/nvidia/cubin"
)

var fatBinaries = []string{"plain.fatbin", "lz4.fatbin", "zstd.fatbin"}

func load(t *testing.T, data []byte, gpu cubin.SM, assemble cubin.Assembler) []*cubin.Object {
	t.Helper()
	objects, err := cubin.Load(data, gpu, assemble)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// The first entry's header follows the fat binary's own.
const firstEntry, entryFlags, entryPlainSize = 16, 16 + 40, 16 + 56

func TestEveryCompressionGivesTheSameCubins(t *testing.T) {
	for i, name := range fatBinaries {
		data := read(t, name)
		check(t, name+"'s compression", le.Uint16(data[entryFlags:])&0xf000, []uint16{0, 0x2000, 0x8000}[i])
		for _, sm := range []cubin.SM{80, 90} {
			check(t, name, load(t, data, sm, nil), []*cubin.Object{parse(t, read(t, sm.String()+".cubin"))})
		}
	}
}

func TestAnExecutableHasACubinForEachSourceFile(t *testing.T) {
	var counts []int
	for _, o := range load(t, read(t, "program"), 90, nil) {
		counts = append(counts, len(o.Functions))
	}
	slices.Sort(counts)
	check(t, "functions of the device link, main.cu and kernels.cu", counts, []int{0, 1, 6})
}

func TestChoiceOfEntry(t *testing.T) {
	file, err := cubin.Open(read(t, "lz4.fatbin"))
	if err != nil {
		t.Fatal(err)
	}
	check(t, "targets", cubin.Targets(file), []string{"compute_80", "sm_80", "sm_90"})
	fat := slices.Concat(file[0], cubin.FatBinary{{Target: cubin.Target{SM: 86}}, {Target: cubin.Target{SM: 100, Specific: true}}})
	for gpu, want := range map[cubin.SM]string{80: "sm_80", 89: "sm_86", 90: "sm_90", 100: "sm_100a", 103: "compute_80"} {
		entry, _ := fat.For(gpu)
		check(t, gpu.String(), entry.Target.String(), want)
	}
	_, err = cubin.Load(read(t, "lz4.fatbin"), 35, nil)
	if _, ok := errors.AsType[*cubin.TargetError](err); !ok {
		t.Errorf("got %T", err)
	}
	wantError(t, err, "compute_80, sm_80, sm_90, but not for sm_35; add -gencode arch=compute_35,code=sm_35")
}

func TestPTXGoesToTheAssembler(t *testing.T) {
	data := read(t, "ptx.fatbin")
	objects := load(t, data, 90, func(ptx []byte, target string) ([]byte, error) {
		if !bytes.Contains(ptx, []byte(".entry stacked")) || bytes.Contains(ptx, []byte{0}) {
			t.Errorf("the PTX is %q", ptx)
		}
		return read(t, target+".cubin"), nil
	})
	check(t, "source and target", objects[0].Source.String()+" "+objects[0].Target.String(), "compute_80 sm_90")

	_, err := cubin.Load(data, 90, nil)
	wantError(t, err, "only PTX (compute_80) for sm_90; add -gencode arch=compute_90,code=sm_90")
}

// patch returns a copy of data with some bytes replaced.
func patch(data []byte, offset int, with ...byte) []byte {
	data = slices.Clone(data)
	copy(data[offset:], with)
	return data
}

// locate returns where a section's header and its contents start.
func locate(t *testing.T, data []byte, name string) (header, contents int) {
	const version = 20
	f, err := elf.NewFile(bytes.NewReader(patch(data, version, byte(elf.EV_CURRENT))))
	if err != nil {
		t.Fatal(err)
	}
	return int(le.Uint64(data[40:])) + 64*slices.Index(f.Sections, f.Section(name)), int(f.Section(name).Offset)
}

func TestBadFilesAreNamed(t *testing.T) {
	const abiVersion, fileType, machine, flags, sectionOffset, sectionSize = 8, 16, 18, 48, 24, 32
	object, plain, lz4, zstd := read(t, "sm_80.cubin"), read(t, "plain.fatbin"), read(t, "lz4.fatbin"), read(t, "zstd.fatbin")
	zeros, _ := locate(t, object, ".nv.global")
	text, _ := locate(t, object, ".text.empty")
	bank, _ := locate(t, object, ".nv.constant0.mixed")
	_, relocations := locate(t, object, ".rel.nv.constant4")
	_, info := locate(t, object, ".nv.info.mixed")
	lastParam := info + bytes.Index(object[info:], []byte{4, 0x17, 12, 0})
	emptyEntries := bytes.Repeat(patch(make([]byte, 64), 4, 64), cubin.MaxEntries+1)
	header := func(size int) []byte { return le.AppendUint64(slices.Clone(plain[:8]), uint64(size)) }
	for _, c := range []struct {
		data []byte
		want string
	}{
		{nil, "not a cubin"},
		{[]byte(".version 8.0"), `starts with ".version"`},
		{patch(object, machine, byte(elf.EM_X86_64)), "no .nv_fatbin section"},
		{patch(object, abiVersion, 6), "ABI version 6"},
		{patch(object, fileType, byte(elf.ET_REL)), "nvcc -dlink"},
		{object[:30], "cut short"},
		{object[:len(object)/2], "cut short"},
		{patch(object, zeros+sectionSize+5, 1), "limit of 64 GiB"},
		{patch(object, zeros+sectionSize+1, 0), `"zeros" is outside its section`},
		{patch(object, text+sectionOffset, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x30), "sections overlap"},
		{patch(object, text+sectionOffset+3, 1), "past the end"},
		{patch(object, bank+sectionSize, 0x60), "outside bank 0"},
		{patch(object, relocations, 0x31), "relocation at 0x31"},
		{patch(object, relocations+13, 1), "a symbol outside"},
		{patch(object, info, 9), "unknown format 9"},
		{patch(object, info+3, 1), "cut short"},
		{patch(object, lastParam+8, 4), "parameter 4 is missing"},
		{patch(object, lastParam+10, 0x31), "outside the 56 bytes"},
		{plain[:10], "cut short"},
		{plain[:len(plain)-1], "cut short"},
		{append(slices.Clone(plain), "junk"...), "magic number"},
		{patch(plain, 4, 2), "version 2"},
		{patch(plain, 6, 0), "header is too small"},
		{patch(plain, firstEntry+4, 0), "entry 1: it is damaged"},
		{patch(plain, bytes.Index(plain, []byte(elf.ELFMAG))+flags, 90), "holds a cubin for sm_90"},
		{header(0), "neither machine code nor PTX"},
		{append(header(len(emptyEntries)), emptyEntries...), "limit of 4096"},
		{patch(lz4, entryPlainSize+5, 1), "limit of 2 GiB"},
		{patch(lz4, entryPlainSize+3, 0x7f), "size that it states"},
		{patch(lz4, entryPlainSize, 1), "size that it states"},
		{patch(zstd, entryPlainSize+5, 1), "limit of 2 GiB"},
		{patch(zstd, entryPlainSize, 1), "damaged"},
	} {
		_, err := cubin.Load(c.data, 80, nil)
		wantError(t, err, c.want)
	}
}

// Many sections, or symbols, that share one long name cost the square of a file's size.
func TestOverlappingNames(t *testing.T) {
	object := read(t, "sm_80.cubin")
	for _, table := range []string{".shstrtab", ".strtab"} {
		header, _ := locate(t, object, table)
		long := strings.Repeat("x", 1<<20) + "\x00"
		place := le.AppendUint64(le.AppendUint64(nil, uint64(len(object))), uint64(len(long)))
		_, err := cubin.Parse(append(patch(object, header+24, place...), long...))
		wantError(t, err, "overlap")
	}
}

// use loads data, and checks all that the result promises to be in range.
func use(t *testing.T, data []byte) {
	objects, err := cubin.Load(data, 80, nil)
	if err == nil && !cubin.Is(data) {
		t.Error("Is denies a file that loads")
	}
	for _, o := range objects {
		symbols, sections := o.Globals, o.Memory
		for _, f := range o.Functions {
			sections = append(sections, f.Code)
			for _, s := range f.Subroutines {
				_ = f.Code.Data[s.Offset:][:s.Size]
			}
			if f.Kernel != nil && slices.ContainsFunc(f.Kernel.Params, func(p cubin.Param) bool { return p.Offset+p.Size > f.Kernel.ParamSize }) {
				t.Errorf("kernel %+v", f.Kernel)
			}
		}
		for _, s := range symbols {
			if s.Offset+s.Size > s.Section.Size {
				t.Errorf("symbol %+v", s)
			}
		}
		for _, s := range sections {
			for _, r := range s.Relocations {
				_ = s.Data[r.Offset]
			}
		}
	}
}

func TestEveryDamagedByte(t *testing.T) {
	for _, name := range []string{"sm_80.cubin", "lz4.fatbin", "zstd.fatbin"} {
		data := read(t, name)
		if name != "sm_80.cubin" { // Only the first entry is expanded.
			size := uint64(le.Uint32(data[firstEntry+4:])) + le.Uint64(data[firstEntry+8:])
			data = patch(data[:firstEntry+size], 8, le.AppendUint64(nil, size)...)
		}
		load(t, data, 80, nil)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := range data {
			use(t, patch(data, i, ^data[i]))
		}
		runtime.ReadMemStats(&after)
		if mean := (after.TotalAlloc - before.TotalAlloc) / uint64(len(data)); mean > 256<<10 {
			t.Errorf("%s: a damaged byte allocates %d bytes on average", name, mean)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, name := range append([]string{"sm_80.cubin", "ptx.fatbin", "program"}, fatBinaries...) {
		f.Add(read(f, name))
	}
	f.Fuzz(use)
}
