package debug

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockstep/lockstep/internal/printable"
)

const promptText = "(lockstep) "

// Input is where commands come from.
type Input interface {
	// ReadLine returns the next command, or io.EOF.
	ReadLine() (string, error)
	// Line numbers the latest line of a script, which is given up at its first
	// error. It is zero for a terminal.
	Line() int
}

// script reads commands, and shows each as though it had been typed.
type script struct {
	lines *bufio.Scanner
	echo  io.Writer
	line  int
}

// NewScript returns the commands in a text, which it repeats to echo.
func NewScript(text io.Reader, echo io.Writer) Input {
	return &script{lines: bufio.NewScanner(transform.NewReader(text, unicode.BOMOverride(unicode.UTF8.NewDecoder()))), echo: echo}
}

func (s *script) Line() int { return max(s.line, 1) }

func (s *script) ReadLine() (string, error) {
	for s.lines.Scan() {
		s.line++
		if line := strings.TrimSpace(s.lines.Text()); line != "" {
			_, err := fmt.Fprintln(s.echo, promptText+printable.Lines(line))
			return line, err
		}
	}
	if err := s.lines.Err(); err != nil {
		return "", fmt.Errorf("cannot read line %d of the script: %w", s.line+1, err)
	}
	return "", io.EOF
}

// terminal has line editing and a history.
type terminal struct {
	file   *os.File
	editor *term.Terminal
	// again is what an empty line stands for.
	again string
}

// NewTerminal returns the commands that are typed on a terminal.
func NewTerminal(keys *os.File, screen io.Writer) Input {
	return &terminal{file: keys, editor: term.NewTerminal(console{keys, screen}, promptText)}
}

func (*terminal) Line() int { return 0 }

// ReadLine has the terminal raw only meanwhile, so that Ctrl-C interrupts a kernel.
func (t *terminal) ReadLine() (string, error) {
	fd := int(t.file.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = t.editor.SetSize(width, height)
	}
	line, err := t.editor.ReadLine()
	if line = strings.TrimSpace(line); line == "" {
		line = t.again
	}
	if t.again = ""; repeats(line) {
		t.again = line
	}
	return line, errors.Join(err, term.Restore(fd, cooked))
}

// console joins a keyboard and a screen.
type console struct {
	keys io.Reader
	io.Writer
}

// Read has Ctrl-C erase the line, where the editor would end the session.
func (c console) Read(typed []byte) (int, error) {
	const controlC, controlU = "\x03", "\x15"
	n, err := c.keys.Read(typed)
	return copy(typed, bytes.ReplaceAll(typed[:n], []byte(controlC), []byte(controlU))), err
}
