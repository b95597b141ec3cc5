package gpu

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/lockstep/lockstep/internal/printable"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/isa/amd/insts"
)

// Disassemble lists the code that a binary has for a target such as "gfx942" or
// "sm_80", with the addresses that faults and results give. The binary is any
// that [Device.Load] takes.
func Disassemble(ctx context.Context, w io.Writer, binary []byte, target string) error {
	out := listing{bufio.NewWriter(w)}
	var err error
	if isNVIDIA(binary) {
		err = out.nvidia(ctx, binary, target)
	} else {
		err = out.amd(binary, target)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// A listing keeps the first error of writing until it is flushed.
type listing struct{ *bufio.Writer }

func (l listing) line(format string, args ...any) {
	_, _ = l.WriteString(printable.Line(fmt.Sprintf(format, args...)) + "\n")
}

// heading starts a function. Resources may be empty.
func (l listing) heading(symbol, resources string) {
	l.line("")
	if name := signature(symbol); name != symbol {
		l.line("// %s", name)
	}
	if resources != "" {
		l.line("// %s", resources)
	}
	l.line("%s:", symbol)
}

func (l listing) amd(binary []byte, target string) error {
	set, ok := insts.TargetNamed(target)
	if !ok {
		if _, err := codeobject.Open(binary); err != nil {
			return err
		}
		return fmt.Errorf("cannot disassemble AMD code for %q, only for %v", target, insts.Targets())
	}
	objects, err := openAMD(binary, target)
	if err != nil {
		return err
	}
	for _, object := range objects {
		l.line("// %v, code object version %d", object.Target, object.Version)
		for _, section := range object.Text {
			if err := l.section(set, object, section); err != nil {
				return err
			}
		}
	}
	return nil
}

// section lists a section's instructions under the names of their functions.
func (l listing) section(set insts.Target, object *codeobject.Object, text codeobject.Section) error {
	resources := map[uint64]string{}
	for _, k := range object.Kernels {
		d := k.Descriptor
		resources[k.Entry] = fmt.Sprintf("kernel: %d vector registers, %d scalar registers, %d B shared, %d B scratch",
			d.VGPRs, d.SGPRs, d.GroupSegmentSize, d.PrivateSegmentSize)
	}
	code, at := text.Data, text.Addr
	for _, function := range object.Functions {
		if function.Addr < at || function.Addr-at >= uint64(len(code)) {
			continue
		}
		if err := insts.WriteListing(l, set, code[:function.Addr-at], at); err != nil {
			return err
		}
		code, at = code[function.Addr-at:], function.Addr
		l.heading(function.Name, resources[at])
	}
	return insts.WriteListing(l, set, code, at)
}
