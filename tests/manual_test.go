package tests

import (
	"flag"
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/toolchain"
	"github.com/lockstep/lockstep/samples"
)

var update = flag.Bool("update", false, "rewrite the simulator's figures in docs/labs and docs/extending.md")

func TestLabs(t *testing.T) {
	t.Parallel()
	checkPage(t, "../docs/labs/README.md", "")
	for _, lab := range samples.Labs() {
		name := strings.TrimPrefix(lab.Name, samples.LabPrefix)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := runIn(t, ".", "lockstep", "labs", name)
			if !strings.Contains(text, paperHeading) || !strings.Contains(runIn(t, ".", "lockstep", "labs"), "("+name+".md)") {
				t.Error("it has no calculation, or the introduction leaves it out")
			}
			checkPage(t, "../docs/labs/"+name+".md", runIn(t, ".", "lockstep", "labs", name, "--source"))
		})
	}
}

func TestExtendingFromAnotherModule(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../examples/extending/*") // only a malformed pattern fails
	var source strings.Builder
	for _, path := range paths {
		source.WriteString(readText(t, path))
	}
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	checkPage(t, "../docs/extending.md", source.String(), "LOCKSTEP="+checkout, "GOPROXY=off", "GOWORK=off")
}

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A page is a part of the manual whose claims can be checked:
//
//   - In a console block, what follows "$ " is run in a folder that starts empty, and
//     what follows the debugger's prompt is its input. The lines below a command are
//     some of those that it prints, in order.
//   - The lines of any other block are in the source.
//   - A table under paperHeading has the cycles of each kernel's latest runs, in order.
//
// Its methods correct the simulator's figures in the lines that they are given.
type page struct {
	*testing.T
	dir    string
	env    []string
	cycles map[string][]string
}

const (
	paperHeading = "| Kernel | Working | On paper | Simulated |"
	// paperTolerance is what the introduction to the labs promises.
	paperTolerance = 0.1
	prompt         = "(lockstep) "
)

func checkPage(t *testing.T, path, source string, env ...string) {
	toolchain.Need(t, "sh")
	p := page{T: t, dir: t.TempDir(), env: env, cycles: map[string][]string{}}
	written := strings.Split(readText(t, path), "\n")
	lines := slices.Clone(written)
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if line == paperHeading {
			p.checkTable(upTo(lines[i+2:], func(s string) bool { return s == "" }))
		} else if language, fenced := strings.CutPrefix(line, "```"); fenced {
			block := upTo(lines[i+1:], func(s string) bool { return s == "```" })
			if indent := strings.TrimSuffix(lines[i], line); language == "console" {
				p.checkConsole(block, indent)
			} else {
				p.checkExcerpt(block, source)
			}
			i += len(block) + 1
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for i, line := range lines {
		if line != written[i] {
			t.Errorf("%s:%d is out of date; run this test with -update, and read the text around it\nhas  %s\nwant %s", path, i+1, written[i], line)
		}
	}
}

// upTo returns the lines before the first that, without its indent, is an end.
func upTo(lines []string, isEnd func(string) bool) []string {
	if n := slices.IndexFunc(lines, func(line string) bool { return isEnd(strings.TrimSpace(line)) }); n >= 0 {
		return lines[:n]
	}
	return lines
}

func (p *page) checkExcerpt(block []string, source string) {
	for _, line := range block {
		var found bool
		if _, source, found = strings.Cut(source, line); !found {
			p.Fatalf("the source does not go on with %q", line)
		}
	}
}

var kernelTime = regexp.MustCompile(`(?m)^(\w+)\n  Launches .*\n  Time .*\(([\d,]+) cycles\)`)

func (p *page) checkConsole(block []string, indent string) {
	for len(block) > 0 {
		command := strings.TrimPrefix(block[0], indent+"$ ")
		quoted := upTo(block[1:], func(s string) bool { return strings.HasPrefix(s, "$ ") })
		block = block[1+len(quoted):]

		var input strings.Builder
		for _, line := range quoted {
			if typed, ok := strings.CutPrefix(line, indent+prompt); ok {
				input.WriteString(typed + "\n")
			}
		}
		cmd := exec.CommandContext(p.Context(), "sh", "-c", command)
		cmd.Dir, cmd.Env, cmd.Stdin = p.dir, append(os.Environ(), p.env...), strings.NewReader(input.String())
		output, err := cmd.CombinedOutput()
		if err != nil {
			p.Fatalf("%s: %v\n%s", command, err, output)
		}
		for _, match := range kernelTime.FindAllStringSubmatch(string(output), -1) {
			p.cycles[match[1]] = append(p.cycles[match[1]], match[2])
		}
		printed := strings.Split(indent+strings.ReplaceAll(string(output), "\n", "\n"+indent), "\n")
		found := findInOrder(quoted, printed, strings.Clone)
		if len(found) < len(quoted) {
			found = findInOrder(quoted, printed, withoutFigures)
		}
		if n := copy(quoted, found); n < len(quoted) {
			p.Errorf("%s prints nothing like %q:\n%s", command, quoted[n], output)
		}
	}
}

// findInOrder returns the printed line that has the key of each quoted one, as far as there is one.
func findInOrder(quoted, printed []string, key func(string) string) (found []string) {
	for _, line := range printed {
		if len(found) < len(quoted) && key(line) == key(quoted[len(found)]) {
			found = append(found, line)
		}
	}
	return found
}

var figure = regexp.MustCompile(`\b\d[\d,.]*( [num]?s\b| [kMGT]?B/s)?| -$|\s`)

func withoutFigures(line string) string { return figure.ReplaceAllString(line, "") }

var paperRow = regexp.MustCompile("^( *\\| `(\\w+)`[^|]*\\| ([^|]+) \\| ([\\d,]+) \\| )[\\d,]+ \\|$")

func (p *page) checkTable(rows []string) {
	for i, row := range slices.Backward(rows) {
		match := paperRow.FindStringSubmatch(row)
		if match == nil || len(p.cycles[match[2]]) == 0 {
			p.Fatalf("no kernel has run for the row %s", row)
		}
		start, kernel, working, paper := match[1], match[2], p.evaluate(match[3]), p.evaluate(match[4])
		last := len(p.cycles[kernel]) - 1
		simulated := p.cycles[kernel][last]
		p.cycles[kernel] = p.cycles[kernel][:last]
		rows[i] = start + simulated + " |"
		if ratio := p.evaluate(simulated) / paper; working != paper || ratio < 1-paperTolerance || ratio > 1+paperTolerance {
			p.Errorf("the working comes to %.0f, and the simulator takes %.2f times the figure on paper, in %s", working, ratio, rows[i])
		}
	}
	clear(p.cycles)
}

// evaluate does arithmetic on whole numbers, as a page writes it.
func (p *page) evaluate(text string) float64 {
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, strings.NewReplacer(",", "", "×", "*", "÷", "/").Replace(text))
	if err != nil {
		p.Fatal(err)
	}
	value, _ := constant.Float64Val(result.Value)
	return value
}
