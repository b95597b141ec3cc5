package space

import "testing"

func TestHeapJoinsWhatIsFreed(t *testing.T) {
	h := NewHeap(4096, 64)
	a, b := h.Alloc(1), h.Alloc(40)
	if a != 4096 || b != 4112 || h.Alloc(1) != 0 || h.Alloc(1<<64-1) != 0 {
		t.Fatalf("got %d and %d, or more than there is", a, b)
	}
	if !h.Free(a) || h.Free(a) || h.Free(b+16) || !h.Free(b) || h.Alloc(64) != a {
		t.Error("the heap is not whole again")
	}
}
