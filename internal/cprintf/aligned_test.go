package cprintf

import "testing"

func TestAlignedSkipsPadding(t *testing.T) {
	args := []byte("\x05\x00\x00\x00\xff\xff\xff\xff" + "\xfe\xff\x00\x00????" + "\x00\x00\x00\x00\x00\x00\xf8\x3f" + "\x07\x00\x00\x00\x00\x00\x00\x00")
	text, count := Aligned("%*d %hd %% %g %s",
		func(offset, size uint64) []byte { return args[offset:][:size] },
		func(addr uint64) []byte { return []byte{'0' + byte(addr), 0} })
	if want := "   -1 -2 % 1.5 7"; string(text) != want || count != 5 {
		t.Errorf("got %q from %d arguments, want %q from 5", text, count, want)
	}
}
