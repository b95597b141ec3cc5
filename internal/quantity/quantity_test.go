package quantity

import "testing"

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{Figure(0), "0"}, {Figure(0.000105), "0.000105"}, {Figure(1.5), "1.50"}, {Figure(99.96), "100"}, {Figure(12345.6), "12346"},
		{Scaled(0, "B/s"), "0 B/s"}, {Scaled(1.25e12, "B/s"), "1.25 TB/s"},
		{Duration(4200), "4.20 us"}, {Duration(3e12), "3000 s"},
		{Shape([3]uint32{1, 1, 1}), "1"}, {Shape([3]uint32{4, 11, 1}), "4x11"}, {Shape([3]uint32{4, 1, 2}), "4x1x2"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
