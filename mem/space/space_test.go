package space

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func mustAlloc(t testing.TB, s *Space, size uint64, name string) Addr {
	t.Helper()
	addr, err := s.Alloc(size, name)
	must(t, err)
	return addr
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t testing.TB, s *Space, addr Addr, size int) []byte {
	t.Helper()
	data := make([]byte, size)
	must(t, s.Read(addr, data))
	return data
}

func randomBytes(random *rand.Rand, size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

// heapGrowth returns how much more host memory is live after f.
func heapGrowth(f func()) int64 {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	f()
	return live() - before
}

func TestAllocationsAreAlignedApartAndZero(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s := New(1 << 40)
	var live []span
	for range 1500 {
		if i := random.IntN(2*len(live) + 1); i < len(live) {
			must(t, s.Free(live[i].low))
			live = slices.Delete(live, i, i+1)
			continue
		}
		size := 1 + random.Uint64N(1<<random.IntN(24))
		addr := mustAlloc(t, s, size, "x")
		a := span{addr, addr + Addr(size)}
		if addr <= 4<<30 || a.high >= Limit || addr%256 != 0 || size >= 2<<20 && addr%(2<<20) != 0 {
			t.Fatalf("%d bytes were placed at %#x", size, addr)
		}
		for _, other := range live {
			if a.low < other.high+granuleSize && other.low < a.high+granuleSize {
				t.Fatalf("%x is too close to %x", a, other)
			}
		}
		for _, at := range []Addr{a.low, a.high - 1} {
			if size > 1 && contents(t, s, at, 1)[0] != 0 {
				t.Fatalf("%x holds old data", a)
			}
			must(t, s.Write(at, []byte{0xff}))
		}
		live = append(live, a)
	}
	for _, a := range live {
		must(t, s.Free(a.low))
	}
	if s.Used() != 0 || len(s.user) != 1 {
		t.Errorf("%d bytes are in use, and the free list is %x", s.Used(), s.user)
	}
}

func TestCapacity(t *testing.T) {
	s := New(1000)
	first := mustAlloc(t, s, 600, "first")
	if _, err := s.Alloc(401, "second"); !errors.Is(err, ErrOutOfMemory) || !strings.Contains(err.Error(), "second needs 401 B, but 400 B") {
		t.Errorf("got %v", err)
	}
	_, err := s.AllocSystem(1<<20, "code")
	must(t, err)
	must(t, s.Free(first))
	if again := mustAlloc(t, s, 1000, "all"); again != first {
		t.Errorf("the runtime's allocation moved the user's from %#x to %#x", first, again)
	}
	if s.Free(first+1) == nil {
		t.Error("freed the middle of an allocation")
	}
	for _, size := range []uint64{uint64(Limit), math.MaxUint64} {
		if _, err := New(math.MaxUint64).Alloc(size, "huge"); !errors.Is(err, ErrOutOfMemory) {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
}

func TestUntouchedMemoryCostsLittle(t *testing.T) {
	const size = 100 << 30
	var s *Space
	grown := heapGrowth(func() {
		s = New(size)
		addr := mustAlloc(t, s, size, "huge")
		must(t, s.Fill(addr, size, nil))
		must(t, s.Write(addr+size-1, []byte{1}))
		contents(t, s, addr+size/2, 1<<20)
		for range 10000 {
			args, err := s.AllocSystem(300, "arguments")
			must(t, errors.Join(err, s.Write(args, make([]byte, 300)), s.Free(args)))
		}
	})
	if runtime.KeepAlive(s); grown > 3<<20 {
		t.Errorf("the space takes %d bytes", grown)
	}
}

func TestHostAccessMatchesASlice(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	const size = 5*pageSize + 17
	s, model := New(1<<30), make([]byte, size)
	mustAlloc(t, s, 100, "shift")
	base := mustAlloc(t, s, size, "x")
	for range 200 {
		from := random.IntN(size)
		part := model[from : from+random.IntN(size-from+1)]
		switch pattern := randomBytes(random, random.IntN(8)); random.IntN(3) {
		case 0:
			copy(part, randomBytes(random, len(part)))
			must(t, s.Write(base+Addr(from), part))
		default:
			clear(part)
			copy(part, bytes.Repeat(pattern, len(part)))
			must(t, s.Fill(base+Addr(from), uint64(len(part)), pattern))
		}
		if !bytes.Equal(contents(t, s, base, size), model) {
			t.Fatalf("memory differs after writing %d bytes at %d", len(part), from)
		}
	}
}

func TestFaultsNameTheNearestAllocation(t *testing.T) {
	s := New(1 << 30)
	x, y := mustAlloc(t, s, 100, "x"), mustAlloc(t, s, 4<<20, "y")
	for addr, want := range map[Addr]string{
		x + 96:             "",
		x + 97:             "read of 4 bytes at 0x200000061 reaches 1 byte past the end of x (100 bytes at 0x200000000)",
		x + 100:            "4 bytes past the end of x",
		y - 8:              "8 bytes before the start of y",
		y + 4<<20:          "4 bytes past the end of y",
		8:                  "null pointer",
		1 << 40:            "far from every allocation",
		math.MaxUint64 - 1: "far from every allocation",
	} {
		err := s.Read(addr, make([]byte, 4))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("at %#x: got %v, want %q", addr, err, want)
		}
	}
	if s.Write(x+99, []byte{1, 2}) == nil || s.Fill(x, 101, []byte{1}) == nil || s.Fill(x, math.MaxUint64, nil) == nil {
		t.Error("a write ran past the end")
	}
	if got := s.Describe(y+16) + " " + s.Describe(32); got != "y+16 0x20" {
		t.Errorf("Describe gave %q", got)
	}
}
