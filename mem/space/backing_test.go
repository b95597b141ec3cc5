package space

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
)

// flatBacking holds the first few megabytes of the user's addresses.
type flatBacking []byte

func (b flatBacking) Bytes(addr Addr, size uint64) ([]byte, error) {
	if uint64(addr-userBase)+size > uint64(len(b)) {
		return nil, errors.New("full")
	}
	return b[addr-userBase:][:size], nil
}

func (b flatBacking) Discard(addr Addr, size uint64) error {
	clear(b[addr-userBase:][:size])
	return nil
}

func TestABackingIsSeenFromBothSides(t *testing.T) {
	s, backing := New(1<<20), make(flatBacking, 8<<20)
	s.Back(backing)
	for _, size := range []uint64{100, 3 * pageSize, 3 << 20} {
		addr, err := s.AllocHost(size, "pinned")
		if err != nil {
			t.Fatal(err)
		}
		other, got := backing[addr-userBase:][:size], make([]byte, size)
		other[size-1] = 7
		if err := errors.Join(s.Fill(addr, size-1, []byte{1}), s.Read(addr, got)); err != nil || got[size-1] != 7 || !bytes.Equal(got, other) || s.Used() != 0 {
			t.Errorf("%d bytes: the two sides differ, or %d count as device memory: %v", size, s.Used(), err)
		}
		if err := s.Free(addr); err != nil || bytes.Count(backing, []byte{0}) != len(backing) {
			t.Errorf("%d bytes were not cleared: %v", size, err)
		}
	}
	if _, err := s.AllocHost(9<<20, "too much"); !errors.Is(err, ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}

func TestCopyIsGosCopy(t *testing.T) {
	const size = 5 * pageSize
	s, want, got := New(size), make([]byte, size), make([]byte, size)
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	addr, err := s.Alloc(size, "x")
	for i := 0; i < 100 && err == nil; i++ {
		_, _ = source.Read(want)
		n := random.IntN(size)
		dst, src := random.IntN(size-n), random.IntN(size-n)
		err = errors.Join(s.Write(addr, want), s.Copy(addr+Addr(dst), addr+Addr(src), uint64(n)), s.Read(addr, got))
		if copy(want[dst:], want[src:src+n]); !bytes.Equal(got, want) {
			t.Fatalf("%d bytes from %d to %d", n, src, dst)
		}
	}
	if err != nil || s.Copy(addr+1, addr, size) == nil {
		t.Errorf("a copy failed, or one past the end did not: %v", err)
	}
}
