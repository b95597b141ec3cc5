package coalesce_test

import (
	"testing"

	"github.com/lockstep/lockstep/internal/testconfig"
	"github.com/lockstep/lockstep/mem/coalesce"
	"github.com/lockstep/lockstep/mem/space"
)

// The cycles are those that strided reads take on the hardware.
func TestL1Banks(t *testing.T) {
	for _, c := range []struct {
		preset string
		// Rows of so many lanes lie a page apart, and lanes stride elements.
		bytes, stride, row space.Addr
		want               int
	}{
		{"a100", 4, 0, 32, 1}, {"a100", 4, 1, 32, 1}, {"a100", 4, 2, 32, 2}, {"a100", 4, 8, 32, 8}, {"a100", 4, 32, 32, 32},
		{"a100", 4, 33, 32, 8}, {"a100", 8, 1, 32, 2}, {"a100", 8, 4, 32, 8}, {"a100", 4, 1, 16, 2},
		{"mi210", 4, 1, 64, 4}, {"mi210", 4, 1, 16, 4}, {"mi210", 4, 1, 8, 8}, {"mi210", 4, 2, 64, 32},
		{"mi210", 4, 4, 64, 64}, {"mi210", 8, 1, 64, 16}, {"mi210", 8, 2, 64, 16}, {"mi210", 8, 4, 64, 32}, {"mi210", 8, 8, 64, 64},
	} {
		config := testconfig.Preset(t, c.preset)
		var a space.Access
		for lane := range space.Addr(config.Lanes()) {
			a.Addr[lane] = 1<<32 + lane/c.row*4096 + lane%c.row*c.stride*c.bytes
		}
		a.Classify(1<<config.Lanes()-1, uint32(c.bytes))
		banks := coalesce.NewBanks(config)
		if got := banks.Cycles(&a); got != c.want {
			t.Errorf("%+v: %d cycles", c, got)
		}
	}
}
