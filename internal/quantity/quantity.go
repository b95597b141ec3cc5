// Package quantity writes measured figures as people read them, in ASCII.
package quantity

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Figure shows three significant digits, or all of a larger number.
func Figure(x float64) string {
	switch {
	case x == 0 || x >= 99.95:
		return fmt.Sprintf("%.0f", x)
	case x < 0.001:
		return fmt.Sprintf("%.6f", x)
	}
	return fmt.Sprintf("%#.3g", x)
}

// Scaled puts an SI prefix before a unit, as in "1.25 TB/s".
func Scaled(x float64, unit string) string {
	x, prefix := humanize.ComputeSI(x)
	return Figure(x) + " " + strings.ReplaceAll(prefix, "µ", "u") + unit
}

// Duration writes nanoseconds in the unit that suits them, up to seconds.
func Duration(ns float64) string {
	if ns >= 1e9 {
		return Figure(ns/1e9) + " s"
	}
	return Scaled(ns/1e9, "s")
}

// Shape writes a size without its trailing ones.
func Shape(size [3]uint32) string {
	text := fmt.Sprintf("%dx%dx%d", size[0], size[1], size[2])
	return strings.TrimSuffix(strings.TrimSuffix(text, "x1"), "x1")
}
