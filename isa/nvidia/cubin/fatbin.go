package cubin

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/isa/internal/binfile"
)

const fatMagic = "\x50\xed\x55\xba"

// MaxEntries bounds the entries of one fat binary.
const MaxEntries = 4096

// The kinds of entry. Others hold code for link-time optimisation.
const (
	kindPTX   = 1
	kindCubin = 2
)

// The flags of an entry.
const (
	flagLZ4      = 0x2000
	flagZstd     = 0x8000
	flagSpecific = 0x100000
)

// FatBinary is one source file's code, compiled for one or more targets.
type FatBinary []Entry

// Entry is a cubin that has not been parsed yet, or PTX.
type Entry struct {
	Target Target

	payload          []byte
	flags, plainSize uint64
}

// For returns the entry that suits a GPU best, if any runs on it. That is PTX
// only if no machine code does.
func (f FatBinary) For(gpu SM) (Entry, bool) {
	fit := slices.DeleteFunc(slices.Clone(f), func(e Entry) bool { return !e.Target.RunsOn(gpu) })
	if len(fit) == 0 {
		return Entry{}, false
	}
	return slices.MaxFunc(fit, func(a, b Entry) int { return compareFit(a.Target, b.Target) }), true
}

// contents expands an entry. A library has code for many targets, so only those
// that are used are expanded.
func (e Entry) contents(expander *binfile.Expander) (data []byte, err error) {
	switch {
	case e.flags&flagLZ4 != 0:
		data, err = expander.LZ4(e.payload, e.plainSize)
	case e.flags&flagZstd != 0:
		data, _, err = expander.Zstd(e.payload, e.plainSize)
	default:
		data = e.payload
	}
	if err != nil {
		return nil, fmt.Errorf("cannot expand the code for %v: %w", e.Target, err)
	}
	if e.Target.PTX {
		data = bytes.TrimRight(data, "\x00")
	}
	return data, nil
}

// readFatBinaries reads fat binaries that follow one another, with zeros between.
func readFatBinaries(data []byte) ([]FatBinary, error) {
	var all []FatBinary
	for rest := data; len(rest) > 0; {
		fat, size, err := readFatBinary(rest)
		if err != nil {
			return nil, fmt.Errorf("cannot read the fat binary at byte %d: %w", len(data)-len(rest), err)
		}
		if len(fat) > 0 {
			all = append(all, fat)
		}
		rest = bytes.TrimLeft(rest[size:], "\x00")
	}
	if len(all) == 0 {
		return nil, errors.New("the fat binary has neither machine code nor PTX; compile it with -arch=sm_80, and without -dlto")
	}
	return all, nil
}

// readFatBinary reads the fat binary at the start of data, and returns its size.
func readFatBinary(data []byte) (fat FatBinary, size uint64, err error) {
	const shortestHeader = 16
	if !bytes.HasPrefix(data, []byte(fatMagic)) {
		return nil, 0, errors.New("it is damaged: the magic number is wrong")
	}
	if len(data) < shortestHeader {
		return nil, 0, binfile.ErrCutShort
	}
	version, headerSize := le.Uint16(data[4:]), uint64(le.Uint16(data[6:]))
	body, ok := binfile.Slice(data, headerSize, le.Uint64(data[8:]))
	switch {
	case version != 1:
		return nil, 0, fmt.Errorf("it has version %d, and only 1 is supported", version)
	case headerSize < shortestHeader:
		return nil, 0, errors.New("it is damaged: its header is too small")
	case !ok:
		return nil, 0, binfile.ErrCutShort
	}
	for count, rest := 0, body; len(rest) > 0; count++ {
		if count == MaxEntries {
			return nil, 0, fmt.Errorf("it has more entries than the limit of %d", MaxEntries)
		}
		entry, size, err := readEntry(rest)
		if err != nil {
			return nil, 0, fmt.Errorf("entry %d: %w", count+1, err)
		}
		if kind := le.Uint16(rest); kind == kindPTX || kind == kindCubin {
			fat = append(fat, entry)
		}
		rest = rest[size:]
	}
	return fat, headerSize + uint64(len(body)), nil
}

// readEntry reads the header and the padded payload at the start of data, and
// returns their size.
func readEntry(data []byte) (e Entry, size uint64, err error) {
	const shortestHeader = 64
	if len(data) < shortestHeader {
		return e, 0, binfile.ErrCutShort
	}
	headerSize := uint64(le.Uint32(data[4:]))
	padded, ok := binfile.Slice(data, headerSize, le.Uint64(data[8:]))
	switch {
	case headerSize < shortestHeader:
		return e, 0, errors.New("it is damaged: its header is too small")
	case !ok:
		return e, 0, binfile.ErrCutShort
	}
	e = Entry{payload: padded, flags: le.Uint64(data[40:]), plainSize: le.Uint64(data[56:])}
	e.Target = Target{SM: SM(le.Uint32(data[28:])), Specific: e.flags&flagSpecific != 0, PTX: le.Uint16(data) == kindPTX}
	if e.flags&(flagLZ4|flagZstd) != 0 {
		if e.payload, ok = binfile.Slice(padded, 0, uint64(le.Uint32(data[16:]))); !ok {
			return e, 0, binfile.ErrCutShort
		}
	}
	return e, headerSize + uint64(len(padded)), nil
}
