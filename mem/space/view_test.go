package space

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const allLanes = math.MaxUint64

// accessOf classifies the addresses that a function gives.
func accessOf(mask uint64, size uint32, addr func(lane int) Addr) *Access {
	a := new(Access)
	for lane := range a.Addr {
		a.Addr[lane] = addr(lane)
	}
	a.Classify(mask, size)
	return a
}

func strided(base Addr, stride int) func(int) Addr {
	return func(lane int) Addr { return base + Addr(lane*stride) }
}

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		mask      uint64
		stride    int
		shape     Shape
		low, high Addr
	}{
		{allLanes, 4, Contiguous, 1000, 1256},
		{0b1100, 4, Contiguous, 1008, 1016},
		{0b1010, 4, Scattered, 1004, 1016},
		{0b0101, 2, Scattered, 1000, 1008}, // the bytes adjoin, but the lanes do not
		{0b1010, 0, Uniform, 1000, 1004},
		{allLanes, -4, Scattered, 748, 1004},
	} {
		a := accessOf(c.mask, 4, strided(1000, c.stride))
		if a.Shape != c.shape || a.Low != c.low || a.High != c.high {
			t.Errorf("%+v: got shape %d from %d to %d", c, a.Shape, a.Low, a.High)
		}
		for lane := range Active(c.mask) {
			if a.Lane(lane) != a.Addr[lane] {
				t.Errorf("%+v: lane %d is at %d", c, lane, a.Lane(lane))
			}
		}
	}
}

func randomAccess(random *rand.Rand, base Addr, limit int) *Access {
	size := []int{1, 2, 4, 8, 12, 16}[random.IntN(6)]
	mask := []uint64{allLanes, random.Uint64() | 1, allLanes << random.IntN(64)}[random.IntN(3)]
	// Accesses crowd around the ends of pages, so that they meet and straddle.
	near := func() Addr { return base + Addr((1+random.IntN(limit/pageSize-1))*pageSize-random.IntN(1200)) }
	if stride := []int{0, size, size, 3, 64, -1}[random.IntN(6)]; stride >= 0 {
		return accessOf(mask, uint32(size), strided(near(), stride))
	}
	return accessOf(mask, uint32(size), func(int) Addr { return near() })
}

// TestViewsMatchPrivateCopies models each view as a whole copy of memory and a
// list of the bytes that it stored.
func TestViewsMatchPrivateCopies(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	const size = 40 * pageSize
	s := New(size)
	base := mustAlloc(t, s, size, "x")
	committed := append(randomBytes(random, size/2), make([]byte, size/2)...)
	must(t, s.Write(base, committed[:size/2]))
	views := []*View{s.NewView(), s.NewView()}
	for epoch := range 60 {
		copies := [][]byte{slices.Clone(committed), slices.Clone(committed)}
		var stored [2][]Addr
		for range random.IntN(1 << (epoch % 10)) {
			i, a := random.IntN(2), randomAccess(random, base, size>>random.IntN(5))
			if random.IntN(2) == 0 {
				checkLoad(t, views[i], a, copies[i], base)
				continue
			}
			buf := randomBytes(random, Lanes*int(a.Bytes))
			if fault := views[i].Store(a, buf); fault != nil {
				t.Fatal(fault)
			}
			for lane := range Active(a.Mask) {
				for b := range Addr(a.Bytes) {
					at := a.Addr[lane] - base + b
					copies[i][at], stored[i] = buf[Addr(lane)*Addr(a.Bytes)+b], append(stored[i], at)
				}
			}
		}
		if !bytes.Equal(contents(t, s, base, size), committed) {
			t.Fatal("memory changed before the commit")
		}
		for i, v := range views {
			if dirty := len(stored[i]) > 0; v.Dirty() != dirty || (v.Pending() > 0) != dirty {
				t.Fatalf("with %d bytes stored, Dirty is %t and Pending %d", len(stored[i]), v.Dirty(), v.Pending())
			}
			for _, at := range stored[i] {
				committed[at] = copies[i][at]
			}
		}
		s.Commit(views...)
		if !bytes.Equal(contents(t, s, base, size), committed) {
			t.Fatalf("memory is wrong after commit %d", epoch)
		}
	}
}

func checkLoad(t *testing.T, v *View, a *Access, model []byte, base Addr) {
	t.Helper()
	size := int(a.Bytes)
	got, want := make([]byte, Lanes*size), make([]byte, Lanes*size)
	for lane := range Active(a.Mask) {
		to := want[lane*size:][:size]
		if a.Shape == Uniform {
			to = want[:size]
		}
		copy(to, model[a.Addr[lane]-base:])
	}
	if fault := v.Load(a, got); fault != nil || !bytes.Equal(got, want) {
		t.Fatalf("load of shape %d and size %d: fault %v, or wrong data", a.Shape, size, fault)
	}
	if window, first := v.Window(a, 16); window != nil && !bytes.Equal(window[a.Low-first:a.High-first+16], model[a.Low-base:a.High-base+16]) {
		t.Fatal("a window shows stale data")
	}
}

func TestCommitReportsOnlyNewValues(t *testing.T) {
	s := New(1 << 20)
	x, v := mustAlloc(t, s, 1024, "x"), s.NewView()
	whole, one := accessOf(allLanes, 4, strided(x, 4)), accessOf(1, 4, strided(x+512, 0))
	ones, operand := bytes.Repeat([]byte{1}, 256), Words{Low: []uint32{4}}
	for i, step := range []struct {
		do      func() *Fault
		changed bool
	}{
		{func() *Fault { return v.Store(whole, make([]byte, 256)) }, false},
		{func() *Fault { return v.Store(whole, ones) }, true},
		{func() *Fault { return v.Store(whole, ones) }, false},
		{func() *Fault { return v.Store(one, ones) }, true},
		{func() *Fault { return v.Store(one, ones) }, false},
		{func() *Fault { return v.Post(one, &Atomic{Op: Or, Data: operand}) }, true},
		{func() *Fault { return v.Post(one, &Atomic{Op: Or, Data: operand}) }, false},
	} {
		if fault := step.do(); fault != nil || s.Commit(v) != step.changed || v.Dirty() {
			t.Errorf("step %d: fault %v, or the commit did not report %t", i, fault, step.changed)
		}
	}
}

func TestAtomicsFollowAllStoresInViewAndLaneOrder(t *testing.T) {
	s := New(1 << 20)
	x, first, second := mustAlloc(t, s, 8, "x"), s.NewView(), s.NewView()
	a := accessOf(0b101, 8, strided(x, 0))
	data := Words{[]uint32{1, 9, math.MaxUint32}, []uint32{0, 9, 0}}
	results := []Words{{make([]uint32, 3), make([]uint32, 3)}, {make([]uint32, 3), make([]uint32, 3)}}
	if second.Post(a, &Atomic{Op: Add, Data: data, Result: results[1]}) != nil ||
		first.Post(a, &Atomic{Op: Add, Data: data, Result: results[0]}) != nil ||
		second.Store(accessOf(1, 1, strided(x, 0)), []byte{100}) != nil {
		t.Fatal("fault")
	}
	clear(data.Low)
	s.Commit(first, second)
	got := []uint64{results[0].Get(0), results[0].Get(1), results[0].Get(2), results[1].Get(0), results[1].Get(2), binary.LittleEndian.Uint64(contents(t, s, x, 8))}
	if want := []uint64{100, 0, 101, 100 + 1<<32, 101 + 1<<32, 100 + 2<<32}; !slices.Equal(got, want) || first.Epoch() != 1 {
		t.Errorf("got %d in epoch %d, want %d", got, first.Epoch(), want)
	}
}

func TestVectorBoundsAreExact(t *testing.T) {
	s := New(1 << 20)
	x, y, v := mustAlloc(t, s, 255, "x"), mustAlloc(t, s, 256, "y"), s.NewView()
	buf := make([]byte, 256)
	for lane, a := range map[int]*Access{
		63: accessOf(allLanes, 4, strided(x, 4)),
		32: accessOf(allLanes, 4, strided(y, 8)),
		1:  accessOf(allLanes, 4, strided(y, -4)),
		2:  accessOf(4, 4, strided(math.MaxUint64-1, 0)),
		3:  accessOf(9, 4, func(lane int) Addr { return []Addr{y, math.MaxUint64 - 1}[lane%2] }),
	} {
		for _, fault := range []*Fault{v.Load(a, buf), v.Store(a, buf), v.Post(a, &Atomic{})} {
			if fault == nil || fault.Lane != lane || fault.Addr != a.Addr[lane] {
				t.Errorf("got %+v, want a fault of lane %d", fault, lane)
			}
		}
		if window, _ := v.Window(a, 0); window != nil {
			t.Errorf("lane %d got a window", lane)
		}
	}
	if fault := v.Post(accessOf(3, 4, strided(y, 6)), &Atomic{Data: Words{Low: []uint32{1, 1}}}); fault == nil || !strings.Contains(fault.Reason, "(y+6) is not aligned") {
		t.Errorf("got %v", fault)
	}
	if v.Dirty() {
		t.Error("an access that faulted had an effect")
	}
	if fault := v.Load(accessOf(3, 4, strided(x, int(y-x))), buf); fault != nil {
		t.Errorf("lanes in two allocations: %v", fault)
	}
	if v.LoadScalar(x+252, buf[:64]) != nil || v.LoadScalar(y+256, buf[:4]) == nil {
		t.Error("a scalar load may run past the end, but not begin there")
	}
}

func BenchmarkView(b *testing.B) {
	s := New(1 << 30)
	x, v, buf := mustAlloc(b, s, 1<<20, "x"), s.NewView(), make([]byte, 256)
	must(b, s.Fill(x, 1<<20, []byte{1}))
	b.Run("CleanCommit", func(b *testing.B) {
		views := slices.Repeat([]*View{v}, 8)
		for b.Loop() {
			s.Commit(views...)
		}
	})
	for name, stride := range map[string]int{"Uniform": 0, "Contiguous": 4, "OnePage": 68, "ManyPages": 16<<10 - 64} {
		a := accessOf(allLanes, 4, strided(x, stride))
		b.Run("Load"+name, func(b *testing.B) {
			for b.Loop() {
				_ = v.Load(a, buf)
			}
		})
		b.Run("StoreAndCommit"+name, func(b *testing.B) {
			for b.Loop() {
				_ = v.Store(a, buf)
				s.Commit(v)
			}
		})
	}
}
