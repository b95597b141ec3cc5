package printable

import "strings"

// Cell is like Line, and keeps a spreadsheet from running the text as a formula.
func Cell(text string) string {
	if text = Line(text); strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
