package launchfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/scalar"
)

// This file handles the header of NumPy's format. Package npyio does not serve:
// it panics on a damaged header, and cannot write 16-bit floats or stream an array.

const (
	npyMagic = "\x93NUMPY"
	// maxHeader is above NumPy's own limit of 10,000 bytes.
	maxHeader = 64 << 10
)

// A header says where a file's elements are, and what they are.
type header struct {
	size      int // bytes before the first element
	elem      scalar.Type
	bigEndian bool
	shape     []int
	count     int
}

var (
	headerField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`['"](descr|fortran_order|shape)['"]\s*:\s*(?:['"]([^'"]*)['"]|\(([^)]*)\)|(True|False|\[))`)
	})
	errDamagedHeader = errors.New("the .npy header is damaged; save the array again with numpy.save")
)

// headerFields splits the start of a file into the entries of its Python dictionary.
func headerFields(start []byte) (fields map[string]string, size int, err error) {
	const lengthAt = len(npyMagic) + 2
	if len(start) < lengthAt+4 || !bytes.HasPrefix(start, []byte(npyMagic)) {
		return nil, 0, errors.New("not a NumPy file; if it holds raw numbers, give it a name that does not end with .npy")
	}
	switch version := start[len(npyMagic)]; version {
	case 1:
		size = lengthAt + 2 + int(binary.LittleEndian.Uint16(start[lengthAt:]))
	case 2, 3:
		size = lengthAt + 4 + int(binary.LittleEndian.Uint32(start[lengthAt:]))
	default:
		return nil, 0, fmt.Errorf("version %d of the .npy format is not supported", version)
	}
	if size > len(start) {
		return nil, 0, errDamagedHeader
	}
	fields = map[string]string{}
	for _, match := range headerField().FindAllStringSubmatch(string(start[:size]), -1) {
		fields[match[1]] = match[2] + match[3] + match[4]
	}
	if len(fields) != 3 {
		return nil, 0, errDamagedHeader
	}
	return fields, size, nil
}

// parseHeader reads the header at the start of a file of fileSize bytes.
func parseHeader(start []byte, fileSize int64) (h header, err error) {
	fields, size, err := headerFields(start)
	if err != nil {
		return h, err
	}
	h.size, h.bigEndian, h.shape = size, strings.HasPrefix(fields["descr"], ">"), []int{}
	if h.elem, err = elementType(fields["descr"]); err != nil {
		return h, err
	}
	count, longAxes := 1.0, 0
	for text := range strings.FieldsSeq(strings.ReplaceAll(fields["shape"], ",", " ")) {
		length, err := strconv.Atoi(strings.TrimSuffix(text, "L"))
		if err != nil || length < 0 {
			return h, errDamagedHeader
		}
		h.shape, count = append(h.shape, length), count*float64(length)
		if length > 1 {
			longAxes++
		}
	}
	if fields["fortran_order"] == "True" && longAxes > 1 {
		return h, errors.New("the array is in Fortran order, and a kernel could want either order; " +
			"save numpy.ascontiguousarray(a) for rows, or a.ravel(order='F') for columns")
	}
	if have := fileSize - int64(size); count*float64(h.elem.Size) != float64(have) {
		return h, fmt.Errorf("the header promises %.0f elements of %s, but %d bytes follow it", count, h.elem.Name, have)
	}
	h.count = int(count)
	return h, nil
}

var npyKinds = map[scalar.Kind]string{scalar.Signed: "i", scalar.Unsigned: "u", scalar.Float: "f"}

// typeCode returns NumPy's name for a type, without its byte order.
func typeCode(t scalar.Type) string {
	if t == scalar.BF16 {
		return "V2" // as NumPy saves the bfloat16 of ml_dtypes
	}
	return npyKinds[t.Kind] + strconv.Itoa(t.Size)
}

func elementType(descr string) (scalar.Type, error) {
	code := strings.TrimLeft(descr, "<>|=")
	for _, t := range scalar.All {
		if code == typeCode(t) || code == "b1" && t == scalar.U8 {
			return t, nil
		}
	}
	if descr == "[" {
		descr = "a record"
	}
	return scalar.Type{}, fmt.Errorf("its elements are not plain real numbers (%s); convert them, or save the bytes with a.view('u1')", descr)
}

// formatHeader returns the header of an array in row-major order.
func formatHeader(elem scalar.Type, shape []int) []byte {
	order, lengths := "<", make([]string, len(shape))
	if elem.Size == 1 {
		order = "|"
	}
	for i, length := range shape {
		lengths[i] = strconv.Itoa(length)
	}
	tuple := strings.Join(lengths, ", ")
	if len(shape) == 1 {
		tuple += ","
	}
	text := fmt.Sprintf("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s), }", order, typeCode(elem), tuple)
	start := []byte(npyMagic + "\x01\x00")
	// The data begins at a multiple of 64 bytes.
	text += strings.Repeat(" ", 63-(len(start)+2+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16(start, uint16(len(text))), text...)
}
