package launchfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/scalar"
	"github.com/lockstep/lockstep/internal/suggest"
)

// double is a float64 that a launch will not narrow.
type double float64

// A record is a struct's bytes.
type record struct {
	data  []byte
	align int
}

var errArgument = errors.New(`write a number, a buffer's name, {f32 = 2.0}, {buffer = "x", offset = 16} or {struct = [...]}`)

// argument converts an entry of args to what [gpu.Kernel.Launch] takes.
func (p placement) argument(written any) (any, error) {
	value, err := p.value(written)
	if r, ok := value.(record); ok {
		return r.data, err
	}
	return value, err
}

func (p placement) value(written any) (any, error) {
	switch v := written.(type) {
	case int64:
		return int(v), nil
	case float64, bool:
		return v, nil
	case string:
		return p.pointer(v, int64(0))
	case map[string]any:
		name, isPointer := v["buffer"].(string)
		fields, isStruct := v["struct"].([]any)
		switch {
		case isPointer && len(v) == 1:
			return p.pointer(name, int64(0))
		case isPointer && len(v) == 2 && v["offset"] != nil:
			return p.pointer(name, v["offset"])
		case isStruct && len(v) == 1:
			return p.record(fields)
		case len(v) == 1 && v["buffer"] == nil && v["struct"] == nil:
			for name, number := range v {
				return typed(name, number)
			}
		}
	}
	return nil, errArgument
}

// pointer returns the address of an element of a buffer.
func (p placement) pointer(name string, offset any) (gpu.Addr, error) {
	b, ok := p[name]
	if !ok && name == "null" {
		return 0, nil
	}
	if _, err := strconv.ParseFloat(name, 64); !ok && err == nil {
		return 0, fmt.Errorf("no buffer is called %q; write a number without quotes", name)
	} else if !ok {
		return 0, fmt.Errorf("no buffer is called %q; %s", name, suggest.Hint(name, slices.Sorted(maps.Keys(p))))
	}
	element, err := whole("the offset, in elements,", offset, 0, b.count)
	return b.memory.Addr() + gpu.Addr(element*b.elem.Size), err
}

// typed returns a number as a Go value of the named type's size and kind.
func typed(name string, number any) (any, error) {
	t, err := scalar.Named(name)
	if err != nil {
		return nil, err
	}
	// TOML's integers stop at 2^63, so larger ones come in quotes.
	if text, ok := number.(string); ok {
		if large, err := strconv.ParseUint(text, 0, 64); err == nil {
			number = large
		}
	}
	bits, err := t.Encode(number)
	return map[scalar.Type]any{
		scalar.I8: int8(bits), scalar.I16: int16(bits), scalar.I32: int32(bits), scalar.I64: int64(bits),
		scalar.U8: uint8(bits), scalar.U16: uint16(bits), scalar.U32: uint32(bits), scalar.U64: bits,
		scalar.F16: uint16(bits), scalar.BF16: uint16(bits),
		scalar.F32: math.Float32frombits(uint32(bits)), scalar.F64: double(math.Float64frombits(bits)),
	}[t], err
}

// record lays out fields as C does: each aligned to its size, and the whole
// padded to the largest alignment.
func (p placement) record(fields []any) (record, error) {
	r := record{align: 1}
	for i, written := range fields {
		field, err := p.field(written)
		if err != nil {
			return r, fmt.Errorf("field %d: %w", i+1, err)
		}
		r.data, r.align = append(pad(r.data, field.align), field.data...), max(r.align, field.align)
	}
	r.data = pad(r.data, r.align)
	return r, nil
}

func (p placement) field(written any) (record, error) {
	value, err := p.value(written)
	if err != nil {
		return record{}, err
	}
	switch v := value.(type) {
	case record:
		return v, nil
	case int, float64:
		return record{}, fmt.Errorf("the binary does not describe structs, so state the type, like {i32 = %v} or {f32 = %[1]v}", v)
	}
	data, err := binary.Append(nil, binary.LittleEndian, value)
	return record{data, len(data)}, err
}

func pad(data []byte, align int) []byte { return append(data, make([]byte, -len(data)&(align-1))...) }
