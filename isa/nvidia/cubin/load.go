package cubin

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

// The sections of a host file that hold fat binaries, after and before the
// device link of separately compiled code.
const (
	linkedSection   = ".nv_fatbin"
	unlinkedSection = "__nv_relfatbin"
)

var errUnlinked = errors.New("the GPU code is not linked; link it with nvcc -dlink, or compile it without -rdc and -dc")

// Is reports whether a file is meant to hold NVIDIA code. It may still be damaged.
func Is(data []byte) bool {
	const machineOffset = 18
	if !binfile.IsELF(data) {
		return bytes.HasPrefix(data, []byte(fatMagic))
	}
	if machine, ok := binfile.Slice(data, machineOffset, 2); ok && elf.Machine(le.Uint16(machine)) == elf.EM_CUDA {
		return true
	}
	f, err := binfile.OpenELF(data)
	return err == nil && (f.Section(linkedSection) != nil || f.Section(unlinkedSection) != nil)
}

// Open finds the code in a cubin, in a run of fat binaries, or in a host
// executable, library or object file, which has a fat binary for each of its
// CUDA source files. It returns at least one, none empty.
func Open(data []byte) ([]FatBinary, error) {
	switch {
	case bytes.HasPrefix(data, []byte(fatMagic)):
		return readFatBinaries(data)
	case !binfile.IsELF(data):
		return nil, fmt.Errorf("not a cubin, fat binary or CUDA program: it starts with %q", data[:min(len(data), 8)])
	}
	f, err := binfile.OpenELF(data)
	if err != nil {
		return nil, err
	}
	switch fat := f.Section(linkedSection); {
	case f.Machine == elf.EM_CUDA:
		return []FatBinary{{{Target: targetOf(f), payload: data}}}, nil
	case fat != nil:
		contents, err := f.Contents(fat)
		if err != nil {
			return nil, fmt.Errorf("damaged ELF file: %w", err)
		}
		return readFatBinaries(contents)
	case f.Section(unlinkedSection) != nil:
		return nil, errUnlinked
	default:
		return nil, fmt.Errorf("the file is for %v and has no NVIDIA code: it has no %s section", f.Machine, linkedSection)
	}
}

// Targets returns the names of all the targets of a file's fat binaries.
func Targets(file []FatBinary) []string {
	var names []string
	for _, entry := range slices.Concat(file...) {
		names = append(names, entry.Target.String())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// An Assembler makes a cubin of PTX, for a target such as "sm_80".
type Assembler func(ptx []byte, target string) ([]byte, error)

// Load parses the code that a file has for a GPU. The file is any that Open
// takes. There is one object for each fat binary that has code for the GPU, and
// at least one: otherwise the error is a *TargetError. Where that code is only
// PTX, it goes through assemble, or is refused if that is nil.
//
// What is compressed may expand to 2 GiB in all.
func Load(data []byte, gpu SM, assemble Assembler) ([]*Object, error) {
	file, err := Open(data)
	if err != nil {
		return nil, err
	}
	var objects []*Object
	var expander binfile.Expander
	for _, fat := range file {
		entry, ok := fat.For(gpu)
		if !ok {
			continue
		}
		code, err := entry.contents(&expander)
		if err == nil && entry.Target.PTX {
			code, err = assemblePTX(code, entry.Target, gpu, assemble)
		}
		if err != nil {
			return nil, err
		}
		o, err := Parse(code)
		if err != nil {
			return nil, err
		}
		if !o.Target.RunsOn(gpu) {
			return nil, fmt.Errorf("damaged fat binary: its entry for %v holds a cubin for %v", entry.Target, o.Target)
		}
		o.Source = entry.Target
		objects = append(objects, o)
	}
	if len(objects) == 0 {
		return nil, &TargetError{Want: gpu, Have: Targets(file)}
	}
	return objects, nil
}

func assemblePTX(ptx []byte, from Target, gpu SM, assemble Assembler) ([]byte, error) {
	problem := fmt.Sprintf("the binary has only PTX (%v) for %v; %s", from, gpu, recompile(gpu))
	if assemble == nil {
		return nil, errors.New(problem)
	}
	code, err := assemble(ptx, Target{SM: gpu, Specific: from.Specific}.String())
	if err != nil {
		return nil, fmt.Errorf("%s, since it cannot be assembled here: %w", problem, err)
	}
	return code, nil
}
