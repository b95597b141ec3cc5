package report

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/gpu"
	"github.com/lockstep/lockstep/internal/printable"
	"github.com/lockstep/lockstep/internal/textfile"
)

const mostSourceFiles = 200

// sources finds the text of source lines on this machine.
type sources struct {
	// A file that has changed since this time may no longer match its line numbers.
	made  time.Time
	files map[string][]string
}

// line gives "" where the text is not to be had.
func (s *sources) line(at gpu.Source) string {
	lines, tried := s.files[at.File]
	if !tried && len(s.files) < mostSourceFiles {
		lines = s.read(at.File)
		s.files[at.File] = lines
	}
	if at.Line < 1 || at.Line > len(lines) {
		return ""
	}
	return printable.Fit(strings.Join(strings.Fields(lines[at.Line-1]), " "), 120)
}

// read takes only source code, since a binary or a result can name any file, and a page gets passed on.
func (s *sources) read(path string) []string {
	code := []string{".hip", ".cu", ".cuh", ".cl", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc", ".inl", ".s", ".ptx"}
	// On Windows, two separators would reach for another machine.
	if strings.HasPrefix(filepath.ToSlash(path), "//") {
		return nil
	}
	path, err := filepath.EvalSymlinks(path)
	if err != nil || !slices.Contains(code, strings.ToLower(filepath.Ext(path))) {
		return nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !s.made.IsZero() && info.ModTime().After(s.made) {
		return nil
	}
	text, _ := textfile.Read(path) // one that cannot be read shows no text
	return strings.Split(string(text), "\n")
}
