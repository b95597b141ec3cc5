package codeobject

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

// Entry is a code object that has not been parsed yet.
type Entry struct {
	Target Target
	Data   []byte
}

// Bundle is the same code compiled for one or more targets.
type Bundle []Entry

// ErrNVIDIA is the error for a file whose GPU code is NVIDIA's.
var ErrNVIDIA = errors.New("the binary has NVIDIA code (a cubin or a CUDA fat binary), and none for AMD")

// Load parses the code that a file has for a processor such as "gfx942". The
// file is any that Open takes. There is one object for each bundle that has
// code for the processor, and at least one: otherwise the error is a *TargetError.
func Load(data []byte, processor string) ([]*Object, error) {
	bundles, err := Open(data)
	if err != nil {
		return nil, err
	}
	var objects []*Object
	for _, b := range bundles {
		if entry, ok := b.For(processor); ok {
			o, err := Parse(entry.Data)
			if err != nil {
				return nil, err
			}
			objects = append(objects, o)
		}
	}
	if len(objects) == 0 {
		return nil, &TargetError{Want: processor, Have: targetNames(bundles)}
	}
	return objects, nil
}

func targetNames(bundles []Bundle) []string {
	var names []string
	for _, entry := range slices.Concat(bundles...) {
		names = append(names, entry.Target.String())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// For returns the entry that suits a processor best, if any runs on it.
func (b Bundle) For(processor string) (Entry, bool) {
	fit := slices.DeleteFunc(slices.Clone(b), func(e Entry) bool { return !e.Target.RunsOn(processor) })
	if len(fit) == 0 {
		return Entry{}, false
	}
	return slices.MinFunc(fit, func(a, b Entry) int { return cmp.Compare(a.Target.misfit(), b.Target.misfit()) }), true
}

// Open finds the code objects in a bare code object, in a run of offload
// bundles, or in a host executable, library or object file, which has a bundle
// for each of its HIP source files. It returns at least one bundle, none empty.
func Open(data []byte) ([]Bundle, error) {
	const cudaFatMagic = "\x50\xed\x55\xba"
	switch {
	case len(data) == 0:
		return nil, errors.New("not a GPU binary: the file is empty")
	case isBundle(data):
		return readBundles(data)
	case bytes.HasPrefix(data, []byte(cudaFatMagic)):
		return nil, ErrNVIDIA
	case !binfile.IsELF(data):
		return nil, fmt.Errorf("not a GPU binary: it starts with %q, and is no code object, cubin, bundle, fat binary or program",
			data[:min(len(data), 8)])
	}
	f, err := binfile.OpenELF(data)
	if err != nil {
		return nil, err
	}
	fat := f.Section(".hip_fatbin")
	switch {
	case f.Machine == elf.EM_AMDGPU:
		return []Bundle{{{Target: targetOf(f), Data: data}}}, nil
	case fat != nil:
		contents, err := f.Contents(fat)
		if err != nil {
			return nil, fmt.Errorf("damaged ELF file: %w", err)
		}
		return readBundles(contents)
	case f.Machine == elf.EM_CUDA || f.Section(".nv_fatbin") != nil || f.Section("__nv_relfatbin") != nil:
		return nil, ErrNVIDIA
	default:
		return nil, fmt.Errorf("the file is a host program (%v) without GPU code: it has no .hip_fatbin or .nv_fatbin section; "+
			"compile it as HIP or CUDA, or name the library that holds its kernels", f.Machine)
	}
}
