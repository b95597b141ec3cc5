package hip

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/gpu/runtime"
)

var le = binary.LittleEndian

// An image is a binary in the program's memory. HIP is given no size for it, so
// it is read as far as its own headers say that it extends.
type image struct {
	host  runtime.Host
	start addr
	data  []byte
	err   error
}

// field reads up to the end of a number, and returns it.
func (im *image) field(offset, size uint64) uint64 {
	im.extend(offset, size)
	if im.err != nil {
		return 0
	}
	var number [8]byte
	copy(number[:], im.data[offset:offset+size])
	return le.Uint64(number[:])
}

// extend reads up to the end of a range. Memory is taken only as data arrives.
func (im *image) extend(offset, size uint64) {
	const step = 1 << 20
	if im.err == nil && (offset > gpu.MaxBinaryBytes || size > gpu.MaxBinaryBytes-offset) {
		im.err = fmt.Errorf("the binary is damaged, or larger than %d GiB", gpu.MaxBinaryBytes>>30)
	}
	for have := uint64(len(im.data)); im.err == nil && have < offset+size; have = uint64(len(im.data)) {
		im.data = append(im.data, make([]byte, min(step, offset+size-have))...)
		im.host.Read(im.start+addr(have), im.data[have:])
		im.err = im.host.Err()
	}
}

// readImage reads a code object or an offload bundle.
func readImage(host runtime.Host, start addr) ([]byte, error) {
	im := &image{host: host, start: start}
	switch im.extend(0, 4); {
	case im.err != nil:
	case bytes.HasPrefix(im.data, []byte("\x7fELF")):
		im.codeObject()
	case bytes.HasPrefix(im.data, []byte("__CL")):
		im.bundle()
	case bytes.HasPrefix(im.data, []byte("CCOB")):
		im.compressedBundle()
	default:
		im.err = errors.New("the binary is neither a code object nor an offload bundle")
	}
	if im.err != nil {
		return nil, im.err
	}
	return im.data, nil
}

func (im *image) codeObject() {
	const tableField, countField, header, typeField, offsetField, sizeField, noBits = 40, 60, 64, 4, 24, 32, 8
	table, count := im.field(tableField, 8), im.field(countField, 2)
	im.extend(table, count*header)
	for at := table; at < table+count*header; at += header {
		if im.field(at+typeField, 4) != noBits {
			im.extend(im.field(at+offsetField, 8), im.field(at+sizeField, 8))
		}
	}
}

func (im *image) bundle() {
	const countField, header = 24, 24
	at := uint64(countField + 8)
	for count := im.field(countField, 8); count > 0 && im.err == nil; count-- {
		im.extend(im.field(at, 8), im.field(at+8, 8))
		idSize := im.field(at+16, 8)
		im.extend(at+header, idSize)
		at += header + idSize
	}
}

func (im *image) compressedBundle() {
	const versionField, sizeField = 4, 8
	switch im.field(versionField, 2) {
	case 2:
		im.extend(0, im.field(sizeField, 4))
	case 3:
		im.extend(0, im.field(sizeField, 8))
	default:
		im.err = errors.New("the binary is compressed in a form that states no size; compile it without --offload-compress")
	}
}
