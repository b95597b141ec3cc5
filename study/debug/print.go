package debug

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/lockstep/lockstep/configs"
	"github.com/lockstep/lockstep/mem/space"
)

// format is gdb's /NFU: how many units to show, in which way, and of how many bytes.
// What is not given is zero.
type format struct {
	count, bytes int
	letter       rune
}

// maxUnits is the most that one command shows.
const maxUnits = 1 << 16

var formatSyntax = regexp.MustCompile(`^/(\d*)(\S*) ?`)

// parseFormat takes the format, if there is one, from the start of some arguments.
func parseFormat(args string) (f format, rest string, err error) {
	parts := formatSyntax.FindStringSubmatch(args)
	if parts == nil {
		return f, args, nil
	}
	if parts[1] != "" {
		if f.count, err = strconv.Atoi(parts[1]); err != nil || f.count < 1 || f.count > maxUnits {
			return f, "", fmt.Errorf("a count must be from 1 to %d", maxUnits)
		}
	}
	for _, letter := range parts[2] {
		if size := strings.IndexRune("bhwg", letter); size >= 0 {
			f.bytes = 1 << size
		} else if f.letter = letter; !strings.ContainsRune("duxtfi", letter) {
			return f, "", fmt.Errorf("unknown format %q; use d, u, x, t or f, and for a size b, h, w or g", letter)
		}
	}
	if f.letter == 'f' && f.bytes == 1 {
		return f, "", errors.New("a float has size h, w or g")
	}
	return f, args[len(parts[0]):], nil
}

// spell writes the low bytes of a number.
func (f format) spell(n uint64) string {
	spare := 64 - 8*f.bytes
	n = n << spare >> spare
	switch {
	case f.letter == 'x':
		return fmt.Sprintf("%#x", n)
	case f.letter == 'u':
		return strconv.FormatUint(n, 10)
	case f.letter == 't':
		return fmt.Sprintf("%0*b", 8*f.bytes, n)
	case f.letter != 'f':
		return strconv.FormatInt(int64(n<<spare)>>spare, 10)
	case f.bytes == 2:
		return fmt.Sprint(float16.Frombits(uint16(n)).Float32())
	case f.bytes == 4:
		return fmt.Sprint(math.Float32frombits(uint32(n)))
	}
	return fmt.Sprint(math.Float64frombits(n))
}

// lanesPerRow is how many lanes are shown side by side.
const lanesPerRow = 8

// show writes a value under a name. Lanes that are not active are in parentheses.
func (s *Session) show(v view, name string, x value, f format) {
	if x.mask {
		f.bytes = cmp.Or(f.bytes, v.Config.Lanes()/8)
	}
	f.bytes = cmp.Or(f.bytes, x.width/8, 8)
	if f.letter == 0 && x.width == 64 {
		f.letter = 'x'
	}
	first := x.bits(0)
	switch {
	case len(x.lanes) > 1 && slices.Min(x.lanes) != slices.Max(x.lanes):
	case len(x.lanes) > 1:
		s.printf("%s = %s in every lane\n", name, f.spell(first))
		return
	case x.mask:
		s.printf("%s = %s (%s)\n", name, f.spell(first), spellLanes(first))
		return
	default:
		s.printf("%s = %s%s\n", name, f.spell(first), v.label(first))
		return
	}
	s.printf("%s =\n", name)
	var rows [][]string
	for lane := range x.lanes {
		if lane%lanesPerRow == 0 {
			rows = append(rows, []string{fmt.Sprintf("  [%d]", lane)})
		}
		cell := f.spell(x.bits(lane))
		if v.active()>>lane&1 == 0 {
			cell = "(" + cell + ")"
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], cell)
	}
	s.table(rows)
}

// label names the buffer that an address lies in, if any.
func (v view) label(addr uint64) string {
	if _, _, ok := v.Memory.Find(space.Addr(addr)); !ok {
		return ""
	}
	return " <" + v.Memory.Describe(space.Addr(addr)) + ">"
}

// spellLanes lists a mask's lanes: "lanes 0-7, 12".
func spellLanes(mask uint64) string {
	var runs []string
	first := 0
	for lane := range space.Active(mask) {
		if mask<<1>>lane&1 == 0 {
			first = lane
		}
		if mask>>1>>lane&1 == 0 && first == lane {
			runs = append(runs, strconv.Itoa(lane))
		} else if mask>>1>>lane&1 == 0 {
			runs = append(runs, fmt.Sprintf("%d-%d", first, lane))
		}
	}
	if runs == nil {
		return "no lane"
	}
	return "lanes " + strings.Join(runs, ", ")
}

func (s *Session) print(args string) error {
	f, text, err := parseFormat(args)
	if err != nil {
		return err
	}
	if f.count != 0 || f.letter == 'i' {
		return errors.New("a count and the format i are for `x`")
	}
	v := s.view()
	x, err := v.compute(text)
	if err == nil {
		s.show(v, text, x, f)
	}
	return err
}

func (s *Session) display(args string) error {
	err := s.print(args)
	if err == nil {
		s.displays = append(s.displays, args)
	}
	return err
}

func (s *Session) undisplay(string) error {
	s.displays = nil
	return nil
}

// showDisplays passes over those that mean nothing here, as in another kernel.
func (s *Session) showDisplays() {
	for _, args := range s.displays {
		_ = s.print(args)
	}
}

func (s *Session) showRegisters(args string) error {
	v := s.view()
	if err := v.needWave(); err != nil {
		return err
	}
	for name := range strings.FieldsSeq(args) {
		x, err := v.compute(name)
		if err != nil {
			return err
		}
		s.show(v, strings.TrimPrefix(name, "$"), x, format{letter: 'x'})
	}
	if args != "" {
		return nil
	}
	lane := v.chosenLane()
	rows := [][]string{{"pc", fmt.Sprintf("%#x", v.Offset(v.wave.Next())), ""}}
	for _, r := range v.wave.Inspect().Values() {
		x := valueOf(r)
		meaning := strconv.FormatInt(x.at(lane, 32), 10)
		if x.mask {
			meaning = spellLanes(r.Bits)
		} else if slices.Min(x.lanes) != slices.Max(x.lanes) {
			meaning += fmt.Sprintf(" in lane %d; others differ", lane)
		}
		rows = append(rows, []string{r.Name, fmt.Sprintf("%#x", x.bits(lane)), meaning})
	}
	s.table(rows)
	return nil
}

// bytesPerRow is how much memory is shown side by side.
const bytesPerRow = 16

func (s *Session) examine(args string) error {
	f, text, err := parseFormat(args)
	if err != nil {
		return err
	}
	f.count, f.bytes, f.letter = cmp.Or(f.count, 1), cmp.Or(f.bytes, 4), cmp.Or(f.letter, 'x')
	if f.letter == 'i' {
		return s.showCode(text, 0, f.count)
	}
	v := s.view()
	memory, address, ok := strings.Cut(text, "#")
	if !ok {
		memory, address = "global", text
	}
	addr, err := v.single(address)
	if err != nil {
		return err
	}
	data, err := v.read(strings.TrimSpace(memory), addr, uint64(f.count*f.bytes))
	if err != nil {
		return err
	}
	var rows [][]string
	for at := 0; at < len(data); at += f.bytes {
		if at%bytesPerRow == 0 {
			rows = append(rows, []string{fmt.Sprintf("%#x%s:", addr+uint64(at), v.label(addr+uint64(at)))})
		}
		var unit uint64
		for _, b := range slices.Backward(data[at : at+f.bytes]) {
			unit = unit<<8 | uint64(b)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], f.spell(unit))
	}
	s.table(rows)
	return nil
}

// read returns some bytes of one kind of memory.
func (v view) read(memory string, addr, size uint64) ([]byte, error) {
	// Each vendor means something else by local.
	if memory == "local" {
		memory = map[configs.Vendor]string{configs.AMD: "shared", configs.NVIDIA: "private"}[v.Config.Vendor()]
	}
	switch err := v.needWave(); {
	case memory == "global":
		return v.readGlobal(space.Addr(addr), size)
	case !slices.Contains([]string{"shared", "lds", "private", "scratch"}, memory):
		return nil, fmt.Errorf("unknown memory %q; use global#, shared# or private#", memory)
	case err != nil:
		return nil, err
	case memory == "shared" || memory == "lds":
		return cut(v.wave.Group().Shared(), 0, addr, size, "the shared memory of this "+v.words.Group)
	}
	first, data := v.wave.Inspect().PrivateMemory(v.chosenLane())
	return cut(data, uint64(first), addr, size, "the private memory of a lane")
}

// cut returns part of a memory whose bytes begin at address first.
func cut(data []byte, first, addr, size uint64, name string) ([]byte, error) {
	if addr-first > uint64(len(data)) || size > uint64(len(data))-(addr-first) {
		return nil, fmt.Errorf("cannot read %d bytes at %#x: %s has %d, from %#x", size, addr, name, len(data), first)
	}
	return data[addr-first:][:size], nil
}

func (v view) readGlobal(addr space.Addr, size uint64) ([]byte, error) {
	data := make([]byte, size)
	if err := v.Memory.Read(addr, data); err != nil || v.wave == nil {
		return data, err
	}
	// The wave's die may have stored what the others cannot see yet.
	const piece = 4 << 10
	for part := range slices.Chunk(data, piece) {
		_ = v.wave.Group().Memory().LoadScalar(addr, part) // it is all allocated
		addr += piece
	}
	return data, nil
}

func (s *Session) showBuffers(string) error {
	rows := [][]string{{"Address", "Bytes", "Name"}}
	for _, b := range s.launch.Memory.Buffers() {
		rows = append(rows, []string{fmt.Sprintf("%#x", uint64(b.Addr)), strconv.FormatUint(b.Size, 10), b.Name})
	}
	s.table(rows)
	return nil
}
