package gpu

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/isa/nvidia/cubin"
	"github.com/lockstep/lockstep/isa/nvidia/insts"
)

func (l listing) nvidia(ctx context.Context, binary []byte, target string) error {
	set, ok := insts.TargetNamed(target)
	if !ok {
		return fmt.Errorf("cannot disassemble NVIDIA code for %q, only for %v", target, insts.Targets())
	}
	objects, err := openNVIDIA(ctx, binary, target)
	if err != nil {
		return err
	}
	has := namesOf(nvidiaTargets(binary), cubin.Target.String)
	slices.Sort(has)
	l.line("// The binary has code for %s.", strings.Join(slices.Compact(has), ", "))
	for _, object := range objects {
		// The device link adds a cubin without functions to every executable.
		if len(object.Functions) == 0 {
			continue
		}
		if l.line(""); object.Source.PTX {
			l.line("// %v, assembled here by ptxas from %v", object.Target, object.Source)
		} else {
			l.line("// %v", object.Target)
		}
		for _, function := range object.Functions {
			if err := l.function(set, function); err != nil {
				return err
			}
		}
	}
	return nil
}

func resourcesOf(f *cubin.Function) string {
	k := f.Kernel
	if k == nil {
		return ""
	}
	local := fmt.Sprintf("%d B local", uint64(k.StackSize)+k.LocalSize)
	if k.StackSize == cubin.UnknownStack {
		local = "a stack of unknown size"
	}
	return fmt.Sprintf("kernel: %d registers, %d barriers, %d B shared, %s, %d B of parameters",
		f.Registers, f.Barriers, k.SharedSize, local, k.ParamSize)
}

// A remark comes before the instruction at an offset.
type remark struct {
	offset uint64
	write  func()
}

// function lists a function and its subroutines, and says which instructions
// lack an address that only loading supplies.
func (l listing) function(set insts.Target, f *cubin.Function) error {
	remarks := []remark{{0, func() { l.heading(f.Name, resourcesOf(f)) }}}
	for _, s := range f.Subroutines {
		remarks = append(remarks, remark{s.Offset, func() { l.heading(s.Name, "") }})
	}
	for _, r := range f.Code.Relocations {
		remarks = append(remarks, remark{r.Offset, func() { l.line("%11s// next: %v of %s%+#x", "", r.Kind, r.Symbol.Name, int64(r.Addend)) }})
	}
	slices.SortStableFunc(remarks, func(a, b remark) int { return cmp.Compare(a.offset, b.offset) })
	code, at := f.Code.Data, 0
	for _, r := range remarks {
		end := int(r.offset) &^ (set.Size() - 1)
		if err := insts.WriteListing(l, set, code[:end], at); err != nil {
			return err
		}
		at = end
		r.write()
	}
	return insts.WriteListing(l, set, code, at)
}
