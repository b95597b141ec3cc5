package codeobject

import (
	"bytes"
	"crypto/md5"
	"debug/elf"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

const (
	bundleMagic     = "__CLANG_OFFLOAD_BUNDLE__"
	compressedMagic = "CCOB"
)

// Limits on bundles.
const (
	// MaxDecompressed bounds what all the compressed bundles of one file expand to.
	MaxDecompressed = 2 << 30
	// MaxEntries bounds the targets of one bundle.
	MaxEntries = 1024
)

var errCutShort = errors.New("it is cut short")

func isBundle(data []byte) bool {
	return bytes.HasPrefix(data, []byte(bundleMagic)) || bytes.HasPrefix(data, []byte(compressedMagic))
}

// readBundles reads bundles that follow one another, with zeros between.
func readBundles(data []byte) ([]Bundle, error) {
	var bundles []Bundle
	budget := uint64(MaxDecompressed)
	for rest := data; len(rest) > 0; {
		bundle, size, err := readBundle(rest, &budget)
		if err != nil {
			return nil, fmt.Errorf("cannot read the offload bundle at byte %d: %w", len(data)-len(rest), err)
		}
		if len(bundle) > 0 {
			bundles = append(bundles, bundle)
		}
		rest = bytes.TrimLeft(rest[size:], "\x00")
	}
	if len(bundles) == 0 {
		return nil, errors.New("the offload bundle has no AMDGPU machine code; compile it with --offload-arch, and without -fgpu-rdc or -emit-llvm")
	}
	return bundles, nil
}

// readBundle reads the bundle at the start of data, and returns its size.
func readBundle(data []byte, budget *uint64) (Bundle, uint64, error) {
	if !bytes.HasPrefix(data, []byte(compressedMagic)) {
		return readPlain(data)
	}
	plain, size, err := decompress(data, budget)
	if err != nil {
		return nil, 0, err
	}
	bundle, _, err := readPlain(plain)
	return bundle, size, err
}

// readPlain reads a magic string, a count, and for each entry its offset, its
// size and a counted id. The bundle ends where its last entry does.
func readPlain(data []byte) (Bundle, uint64, error) {
	const entryHeader = 24
	if !bytes.HasPrefix(data, []byte(bundleMagic)) {
		return nil, 0, errors.New("it is damaged: the magic string is wrong")
	}
	at := uint64(len(bundleMagic)) + 8
	if uint64(len(data)) < at {
		return nil, 0, errCutShort
	}
	count := le.Uint64(data[len(bundleMagic):])
	if count > MaxEntries {
		return nil, 0, fmt.Errorf("it claims %d entries; the limit is %d", count, MaxEntries)
	}
	var bundle Bundle
	end := at
	for range count {
		header, ok := slice(data, at, entryHeader)
		if !ok {
			return nil, 0, errCutShort
		}
		offset, size, idSize := le.Uint64(header), le.Uint64(header[8:]), le.Uint64(header[16:])
		id, idOK := slice(data, at+entryHeader, idSize)
		contents, ok := slice(data, offset, size)
		if !ok || !idOK {
			return nil, 0, errCutShort
		}
		at += entryHeader + idSize
		end = max(end, at, offset+size)
		// The host's entry is empty, and others may be LLVM bitcode or SPIR-V.
		if !isELF(contents) {
			continue
		}
		f, err := openELF(contents)
		if err != nil {
			return nil, 0, fmt.Errorf("entry %.80q: %w", id, err)
		}
		if f.Machine == elf.EM_AMDGPU {
			bundle = append(bundle, Entry{Target: f.target(), Data: contents})
		}
	}
	return bundle, end, nil
}

// compressedHeader is what precedes a compressed bundle's zstd frame.
type compressedHeader struct {
	size, plainSize uint64
	// hash is the start of the plain bundle's MD5 sum.
	hash []byte
}

func readCompressedHeader(data []byte) (h compressedHeader, err error) {
	const methodZstd, longest, hashSize = 1, 32, 8
	if len(data) < longest {
		return h, errCutShort
	}
	// Versions 2 and 3 also state their total size, which the frame gives too.
	switch version := le.Uint16(data[4:]); version {
	case 1:
		h.size, h.plainSize = 20, uint64(le.Uint32(data[8:]))
	case 2:
		h.size, h.plainSize = 24, uint64(le.Uint32(data[12:]))
	case 3:
		h.size, h.plainSize = 32, le.Uint64(data[16:])
	default:
		return h, fmt.Errorf("its compression has version %d, and only 1 to 3 are supported; compile without --offload-compress", version)
	}
	if le.Uint16(data[6:]) != methodZstd {
		return h, errors.New("it is compressed with zlib or another method, and only zstd is supported; compile without --offload-compress")
	}
	h.hash = data[h.size-hashSize : h.size]
	return h, nil
}

// decompress expands the bundle at the start of data, charges that to budget,
// and returns how many bytes of data it took.
func decompress(data []byte, budget *uint64) (plain []byte, size uint64, err error) {
	h, err := readCompressedHeader(data)
	if err != nil {
		return nil, 0, err
	}
	if h.plainSize > *budget {
		return nil, 0, fmt.Errorf("the file would expand past the limit of %d GiB; compile it for fewer targets", MaxDecompressed>>30)
	}
	*budget -= h.plainSize
	frame, err := firstFrame(data[h.size:])
	if err != nil {
		return nil, 0, err
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1),
		zstd.WithDecoderMaxMemory(max(h.plainSize, zstd.MinWindowSize)), zstd.WithDecoderMaxWindow(MaxDecompressed))
	if err != nil {
		return nil, 0, err
	}
	defer decoder.Close()
	if plain, err = decoder.DecodeAll(frame, nil); err != nil {
		return nil, 0, fmt.Errorf("it is damaged: %w", err)
	}
	if sum := md5.Sum(plain); uint64(len(plain)) != h.plainSize || !bytes.HasPrefix(sum[:], h.hash) {
		return nil, 0, errors.New("it is damaged: its contents do not match its size and checksum")
	}
	return plain, h.size + uint64(len(frame)), nil
}

// firstFrame returns the zstd frame that starts data, by stepping over its blocks.
func firstFrame(data []byte) ([]byte, error) {
	const blockHeader, runLengthBlock, checksumSize = 3, 1, 4
	var h zstd.Header
	if err := h.Decode(data); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	end := uint64(h.HeaderSize)
	for last := false; !last; {
		b, ok := slice(data, end, blockHeader)
		if !ok {
			return nil, errCutShort
		}
		block := register(b[0]) | register(b[1])<<8 | register(b[2])<<16
		size := block.field(3, 21)
		if block.field(1, 2) == runLengthBlock {
			size = 1
		}
		end, last = end+blockHeader+uint64(size), block.flag(0)
	}
	if h.HasCheckSum {
		end += checksumSize
	}
	frame, ok := slice(data, 0, end)
	if !ok {
		return nil, errCutShort
	}
	return frame, nil
}
