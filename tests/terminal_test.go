//go:build unix

package tests

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// onTerminal starts lockstep as an interactive shell would.
func onTerminal(t *testing.T, args ...string) (*exec.Cmd, *os.File) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "lockstep", args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = terminal.Close() })
	return cmd, terminal
}

func TestALongRunShowsProgressAndCtrlCKeepsItsResults(t *testing.T) {
	binary, err := filepath.Abs("testdata/kernels/bad.hsaco")
	if err != nil {
		t.Fatal(err)
	}
	for _, mode := range []string{"timing", "functional"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			dir := writeFiles(t, map[string]string{"run.toml": "binary = '" + binary + `'
				buffers.x = {type = "u64", count = 1}
				launch = [{kernel = "fine", grid = 1, block = 1, args = ["x"]}, {kernel = "endless", grid = 1, block = 1, args = ["x"]}]`})
			output := filepath.Join(dir, "result.json")
			cmd, terminal := onTerminal(t, "run", filepath.Join(dir, "run.toml"), "--mode", mode, "--json", output)

			screen := bufio.NewReader(terminal)
			for line := ""; !strings.HasPrefix(line, "endless, launch 2:"); {
				var err error
				if line, err = screen.ReadString('\r'); err != nil {
					t.Fatalf("no progress was shown: %q, %v", line, err)
				}
			}
			if _, err := terminal.WriteString("\x03"); err != nil {
				t.Fatal(err)
			}
			rest, _ := io.ReadAll(screen) // Linux ends a terminal with an error
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || !strings.Contains(string(rest), "Incomplete") {
				t.Errorf("%v\n%s", err, rest)
			}
			wantInterrupted(t, output)
		})
	}
}

func wantInterrupted(t *testing.T, path string) {
	var result struct {
		Complete bool
		Kernels  []struct {
			Complete     bool
			Instructions int
		}
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &result)
	}
	if k := result.Kernels; err != nil || result.Complete || len(k) != 2 || !k[0].Complete || k[1].Complete || k[1].Instructions == 0 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestTheDebuggerEditsLinesAndIsInterrupted(t *testing.T) {
	binary, err := filepath.Abs("testdata/kernels/bad.hsaco")
	if err != nil {
		t.Fatal(err)
	}
	dir := writeFiles(t, map[string]string{"run.toml": "binary = '" + binary + `'
		buffers.x = {type = "u64", count = 1}
		launch = [{kernel = "endless", grid = 1, block = 1, args = ["x"]}]`})
	cmd, terminal := onTerminal(t, "debug", filepath.Join(dir, "run.toml"))
	screen := bufio.NewReader(terminal)
	await := func(want string) {
		t.Helper()
		for seen := ""; !strings.HasSuffix(seen, want); {
			b, err := screen.ReadByte()
			if seen += string(b); err != nil {
				t.Fatalf("%q never came: %v\n%s", want, err, seen)
			}
		}
	}
	press := func(keys, want string) {
		t.Helper()
		if _, err := terminal.WriteString(keys); err != nil {
			t.Fatal(err)
		}
		await(want)
	}
	const prompt, up, left = "(lockstep) ", "\x1b[A", "\x1b[D"
	await(prompt)
	for _, step := range [][2]string{
		{"nonsense\r", "unknown command"}, {"p 12" + left + "+\r", "1+2 = 3"}, {up + "0\r", "1+20 = 21"},
		{"quit\x03cycle 5\r", "cycle 5:"}, {"\r", "cycle 10:"},
	} {
		press(step[0], step[1])
		await(prompt)
	}
	press("continue\r", "continue\r\n")
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	await("Interrupted.")
	await(prompt)
	press("\x04", "")
	if rest, _ := io.ReadAll(screen); cmd.Wait() != nil {
		t.Errorf("%v\n%s", cmd.ProcessState, rest)
	}
}
