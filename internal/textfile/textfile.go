// Package textfile reads the small text files that people write by hand.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that Read accepts.
const MaxBytes = 16 << 20

// Read returns a file's text as UTF-8. A byte order mark selects UTF-8 or UTF-16.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxBytes+1))
	if err == nil && len(text) > MaxBytes {
		err = fmt.Errorf("%s is larger than %d MiB, the limit for a text file", path, MaxBytes>>20)
	}
	return text, err
}

// Lookalike explains a syntax error in a line, counted from 1, by a character
// that web pages and word processors put in place of a plain one. It returns ""
// if the line has none.
func Lookalike(text []byte, line int) string {
	for content := range bytes.Lines(text) {
		if line--; line > 0 {
			continue
		}
		switch content, _, _ = bytes.Cut(content, []byte("#")); {
		case bytes.ContainsAny(content, "\u00a0\u202f\u200b\u3000"):
			return "the line has a non-breaking or invisible space; retype its spaces"
		case bytes.ContainsAny(content, "‘’“”"):
			return `the line has curly quotes; retype them as "`
		}
		break
	}
	return ""
}

// Beside resolves a path that a file in dir mentions.
func Beside(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
