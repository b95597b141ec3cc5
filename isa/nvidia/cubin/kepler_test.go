package cubin_test

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/isa/nvidia/cubin"
)

func TestKeplerAgainstCUObjdump(t *testing.T) {
	t.Parallel()
	const source = `
__device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ int (*function)(int) = twice;
__constant__ int factors[3] = {2, 3, 5};
extern "C" __global__ void show(char tag, double x, int n) {
  __shared__ int tile[40];
  tile[threadIdx.x] = factors[n];
  __syncthreads();
  printf("%c %f %d\n", tag, x, function(tile[n]));
}`
	for _, flags := range [][]string{nil, {"-G"}} {
		data, path := toolchain.CompileCUDAFor(t, toolchain.SM35, source, flags...), filepath.Join(t.TempDir(), "show.cubin")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		var ours facts
		ours.object(load(t, data, 35, nil)[0])
		check(t, "facts", slices.Sorted(slices.Values(ours)), slices.Sorted(slices.Values(dumped(t, path))))
	}
}

// narrowCubin returns a 32-bit cubin with the kernel k, whose second word is relocated.
func narrowCubin() []byte {
	const names = "\x00.text.k\x00k\x00"
	encode := func(v any) []byte { data, _ := binary.Append(nil, le, v); return data }
	file, headers := make([]byte, binary.Size(elf.Header32{})), []elf.Section32{{}}
	add := func(s elf.Section32, data []byte) {
		s.Off, s.Size = uint32(len(file)), uint32(len(data))
		file, headers = append(file, data...), append(headers, s)
	}
	add(elf.Section32{Type: uint32(elf.SHT_STRTAB)}, []byte(names))
	add(elf.Section32{Name: 1, Type: uint32(elf.SHT_PROGBITS), Flags: uint32(elf.SHF_ALLOC), Info: 17 << 24}, make([]byte, 64))
	add(elf.Section32{Type: uint32(elf.SHT_SYMTAB), Link: 1}, encode([]elf.Sym32{{}, {Name: 9, Size: 64, Info: uint8(elf.STT_FUNC), Other: 0x10, Shndx: 2}}))
	add(elf.Section32{Type: uint32(elf.SHT_RELA), Info: 2}, encode(elf.Rela32{Off: 8, Info: elf.R_INFO32(1, uint32(cubin.KeplerAddress)), Addend: 24}))
	copy(file, encode(elf.Header32{
		Ident: [16]byte{0x7f, 'E', 'L', 'F', 1, 1, 1, 0x33, 7}, Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_CUDA), Flags: 0x230123,
		Shoff: uint32(len(file)), Shentsize: uint16(binary.Size(headers[0])), Shnum: uint16(len(headers)), Shstrndx: 1,
	}))
	return append(file, encode(headers)...)
}

func TestNarrowCubin(t *testing.T) {
	data := narrowCubin()
	o := load(t, data, 35, nil)[0]
	k := function(t, o, "k")
	check(t, "narrow, with a kernel", [2]bool{o.Narrow, k.Kernel != nil}, [2]bool{true, true})
	check(t, "registers", k.Registers, 17)
	r := k.Code.Relocations[0]
	check(t, "relocation", []any{r.Offset, r.Kind, r.Symbol.Name, r.Symbol.Size, r.Addend}, []any{uint64(8), cubin.KeplerAddress, "k", uint64(64), uint64(24)})
	for i := range data {
		_, _ = cubin.Parse(patch(data, i, ^data[i]))
	}
}
