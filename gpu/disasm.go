package gpu

import (
	"bufio"
	"fmt"
	"io"

	"github.com/lockstep/lockstep/internal/printable"
	"github.com/lockstep/lockstep/isa/amd/codeobject"
	"github.com/lockstep/lockstep/isa/amd/insts"
)

// Disassemble lists the code that a binary has for a target such as "gfx942",
// with the addresses that faults and results give. The binary is any that
// [Device.Load] takes.
func Disassemble(w io.Writer, binary []byte, target string) error {
	set, ok := insts.TargetNamed(target)
	if !ok {
		return fmt.Errorf("cannot disassemble for %q, only for %v", target, insts.Targets())
	}
	objects, err := loadObjects(binary, target)
	if err != nil {
		return err
	}
	out := listing{bufio.NewWriter(w), set}
	for _, object := range objects {
		out.line("// %v, code object version %d", object.Target, object.Version)
		for _, section := range object.Text {
			if err := out.section(object, section); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

// A listing keeps the first error of writing until it is flushed.
type listing struct {
	*bufio.Writer
	target insts.Target
}

func (l listing) line(format string, args ...any) {
	_, _ = l.WriteString(printable.Line(fmt.Sprintf(format, args...)) + "\n")
}

// section lists a section's instructions under the names of their functions.
func (l listing) section(object *codeobject.Object, text codeobject.Section) error {
	kernels := map[uint64]*codeobject.Kernel{}
	for _, k := range object.Kernels {
		kernels[k.Entry] = k
	}
	code, at := text.Data, text.Addr
	for _, function := range object.Functions {
		if function.Addr < at || function.Addr-at >= uint64(len(code)) {
			continue
		}
		if err := insts.WriteListing(l, l.target, code[:function.Addr-at], at); err != nil {
			return err
		}
		code, at = code[function.Addr-at:], function.Addr
		l.heading(function.Name, kernels[at])
	}
	return insts.WriteListing(l, l.target, code, at)
}

func (l listing) heading(symbol string, kernel *codeobject.Kernel) {
	l.line("")
	if name := signature(symbol); name != symbol {
		l.line("// %s", name)
	}
	if kernel != nil {
		d := kernel.Descriptor
		l.line("// kernel: %d vector registers, %d scalar registers, %d B shared, %d B scratch",
			d.VGPRs, d.SGPRs, d.GroupSegmentSize, d.PrivateSegmentSize)
	}
	l.line("%s:", symbol)
}
