package launchfile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/outfile"
	"github.com/lockstep/lockstep/internal/scalar"
)

// pieceElements is how many elements move between host and device at a time.
const pieceElements = 64 << 10

// A placed buffer is in the memory of one device.
type placed struct {
	*buffer
	memory gpu.Buffer[byte]
}

// A placement finds a device's buffers by name.
type placement map[string]placed

func (b *buffer) place(device *gpu.Device, module *gpu.Module) (placed, error) {
	size := b.count * b.elem.Size
	if b.global == "" {
		memory, err := gpu.Alloc[byte](device, b.name, size)
		return placed{b, memory}, err
	}
	memory, err := gpu.Global[byte](module, b.global)
	if err == nil && memory.Len() != size {
		err = fmt.Errorf("buffer %q has %d bytes, but the global variable %s has %d", b.name, size, b.global, memory.Len())
	}
	return placed{b, memory}, err
}

// pieces calls visit for each part of the buffer in turn, with room for its bytes.
func (p placed) pieces(ctx context.Context, visit func(part gpu.Buffer[byte], room []byte, first int) error) error {
	size := p.elem.Size
	room := make([]byte, min(p.count, pieceElements)*size)
	for first := 0; first < p.count && ctx.Err() == nil; first += pieceElements {
		part := p.memory.Slice(first*size, min(first+pieceElements, p.count)*size)
		if err := visit(part, room[:part.Len()], first); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// load gives the buffer its initial contents.
func (p placed) load(ctx context.Context) error {
	if p.initial == nil || p.initial.zero && p.global == "" {
		return nil
	}
	return p.pieces(ctx, func(part gpu.Buffer[byte], room []byte, first int) error {
		if err := p.initial.read(room, first); err != nil {
			return err
		}
		return part.Write(room)
	})
}

// store saves the buffer, if the file asks for that.
func (p placed) store(ctx context.Context) error {
	if p.save == "" {
		return nil
	}
	return outfile.Write(p.save, func(w io.Writer) error {
		if isNPY(p.save) {
			shape := p.shape
			if shape == nil {
				shape = []int{p.count}
			}
			if _, err := w.Write(formatHeader(p.elem, shape)); err != nil {
				return err
			}
		}
		return p.pieces(ctx, func(part gpu.Buffer[byte], room []byte, _ int) error {
			err := part.Read(room)
			if err == nil {
				_, err = w.Write(room)
			}
			return err
		})
	})
}

// compare checks every element against what the file expects, if anything.
func (p placed) compare(ctx context.Context) error {
	if p.expect == nil {
		return nil
	}
	wrong, example, wantType := 0, "", p.expect.elem
	wantRoom := make([]byte, min(p.count, pieceElements)*wantType.Size)
	err := p.pieces(ctx, func(part gpu.Buffer[byte], got []byte, first int) error {
		count := len(got) / p.elem.Size
		want := wantRoom[:count*wantType.Size]
		if err := cmp.Or(part.Read(got), p.expect.read(want, first)); err != nil || wantType == p.elem && bytes.Equal(got, want) {
			return err
		}
		for i := range count {
			if g, w := p.elem.Get(got, i), wantType.Get(want, i); !p.matches(g, w) {
				if wrong++; wrong == 1 {
					example = fmt.Sprintf("%s[%d] is %s, not %s", p.name, first+i, p.elem.Format(g), wantType.Format(w))
				}
			}
		}
		return nil
	})
	if err == nil && wrong > 0 {
		err = fmt.Errorf("%w: %s; %d of %d elements differ by more than the tolerance of %g", gpu.ErrMismatch, example, wrong, p.count, p.tolerance)
	}
	return err
}

// matches reports whether an element is near enough to the one expected.
func (b *buffer) matches(gotBits, wantBits uint64) bool {
	got, want := b.elem.Value(gotBits), b.expect.elem.Value(wantBits)
	switch {
	case b.tolerance == 0 && b.elem.Kind != scalar.Float && b.expect.elem.Kind != scalar.Float:
		// Integers above 2^53 can differ and be the same float64.
		return got == want && (math.Abs(got) < 1<<53 || gotBits == wantBits)
	case math.IsNaN(want):
		return math.IsNaN(got)
	case math.IsInf(want, 0):
		return got == want
	}
	return math.Abs(got-want) <= b.tolerance*max(1, math.Abs(want))
}
