// Package printable makes text from users' files safe to show on a terminal.
package printable

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Line replaces every control or invisible character, and every invalid byte.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Lines is like Line, and keeps line breaks and tabs.
func Lines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", "    "), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Fit is like Line, and cuts the text to at most so many columns.
func Fit(text string, columns int) string {
	const mark = "..."
	text = Line(text)
	if uniseg.StringWidth(text) <= columns {
		return text
	}
	end, used := 0, len(mark)
	for letters := uniseg.NewGraphemes(text); letters.Next(); {
		if used += letters.Width(); used > columns {
			break
		}
		_, end = letters.Positions()
	}
	return text[:end] + mark
}
