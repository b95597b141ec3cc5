package insts

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// String returns the instruction as llvm-objdump prints it.
func (in Inst) String() string {
	op := lookup(in.Target, in.Format, in.Opcode)
	if op == nil || op.name != in.Name {
		return in.Name
	}
	p := printer{Inst: &in, op: op}
	p.text.WriteString(in.Name + p.suffix())
	switch in.Format {
	case SOP1, SOP2, SOPC, SOPK, SOPP:
		p.scalarALU()
	case SMEM:
		p.scalarMemory()
	case DS:
		p.dataShare()
	case Flat, Global, Scratch:
		p.flat()
	case MUBUF, MTBUF:
		p.buffer()
	default:
		p.vectorALU()
	}
	return p.text.String()
}

// printer writes a mnemonic, then operands with commas between, then options.
type printer struct {
	*Inst
	op       *opcode
	text     strings.Builder
	operands int
}

// suffix names the encoding, if the opcode has several.
func (p *printer) suffix() string {
	format, _ := home(p.Format, p.Opcode)
	switch {
	case format != VOP1 && format != VOP2 && format != VOPC, p.op.is(bare), p.op.sources() == 0:
		return ""
	case p.Format == VOP3:
		return "_e64"
	}
	return [...]string{NoExtension: "_e32", WithDPP: "_dpp", WithSDWA: "_sdwa"}[p.Extension]
}

// word adds the text of an operand.
func (p *printer) word(text string) {
	if p.operands > 0 {
		p.text.WriteByte(',')
	}
	p.operands++
	p.text.WriteString(" " + text)
}

// list adds those of the operands that are present.
func (p *printer) list(operands ...Operand) {
	for _, o := range operands {
		if o.Kind != None {
			p.word(o.String())
		}
	}
}

// option adds an option if it is set.
func (p *printer) option(set bool, format string, values ...any) {
	if set {
		fmt.Fprintf(&p.text, " "+format, values...)
	}
}

// String returns the operand as llvm-objdump prints it; "off" if it is absent.
func (o Operand) String() string {
	text := o.unmodified()
	if o.Abs {
		text = "|" + text + "|"
	}
	switch {
	case o.Sext:
		return "sext(" + text + ")"
	case o.Neg && o.IsConstant() && !o.Abs:
		return "neg(" + text + ")"
	case o.Neg:
		return "-" + text
	}
	return text
}

var specialNames = [...]string{
	SharedBase: "src_shared_base", SharedLimit: "src_shared_limit",
	PrivateBase: "src_private_base", PrivateLimit: "src_private_limit",
	PopsExitingWaveID: "src_pops_exiting_wave_id",
	VCCZ:              "src_vccz", ExecZ: "src_execz", SCC: "src_scc", LDSDirect: "src_lds_direct",
}

func (o Operand) unmodified() string {
	switch o.Kind {
	case SGPR:
		return o.scalarName()
	case VGPR:
		return registerRange("v", o.Reg, o.Dwords)
	case AGPR:
		return registerRange("a", o.Reg, o.Dwords)
	case Inline:
		return o.inline()
	case Literal:
		return o.literal()
	case Special:
		return nameAt(specialNames[:], o.Reg)
	}
	return "off"
}

// nameAt returns names[i], or "" beyond the last.
func nameAt(names []string, i uint16) string {
	if int(i) >= len(names) {
		return ""
	}
	return names[i]
}

func registerRange(file string, first uint16, dwords uint8) string {
	if dwords <= 1 {
		return file + strconv.Itoa(int(first))
	}
	return fmt.Sprintf("%s[%d:%d]", file, first, first+uint16(dwords)-1)
}

var pairNames = [...]string{FlatScratch: "flat_scratch", XnackMask: "xnack_mask", VCC: "vcc", Exec: "exec"}

func (o Operand) scalarName() string {
	pair := nameAt(pairNames[:], o.Reg&^1)
	switch {
	case pair != "" && o.Dwords == 2:
		return pair
	case pair != "":
		return pair + [...]string{"_lo", "_hi"}[o.Reg&1]
	case o.Reg == M0:
		return "m0"
	case o.Reg == Null:
		return "null"
	case o.Reg >= TTMP0:
		return registerRange("ttmp", o.Reg-TTMP0, o.Dwords)
	}
	return registerRange("s", o.Reg, o.Dwords)
}

// inlineText returns the text of the inline constant that has these bits in an
// operand of type t, or "" if there is none.
func inlineText(bits uint64, t Type) string {
	n := int64(int32(bits))
	switch t {
	case B64, F64:
		n = int64(bits)
	case F16:
		bits, n = uint64(uint16(bits)), int64(int16(bits))
	}
	if n >= inlineMax-inlineMin && n <= inlineMax-inlineZero {
		return strconv.FormatInt(n, 10)
	}
	for i, f := range inlineFloats {
		switch {
		case bits != inlineFloatBits(i, t):
		case bits == f.double && i == len(inlineFloats)-1:
			return "0.15915494309189532"
		default:
			return f.text
		}
	}
	return ""
}

// number prints an immediate as the inline constant of that value, if any.
func number(bits uint64) string {
	return cmp.Or(inlineText(bits, B32), fmt.Sprintf("%#x", bits))
}

func (o Operand) inline() string {
	if i := int(o.Reg) - inlineFloat; o.Type == B16 && i >= 0 && i < len(inlineFloats) {
		return fmt.Sprintf("%#x", inlineFloats[i].half)
	}
	return inlineText(o.Bits, o.Type)
}

// literal marks a value that the assembler would otherwise encode inline.
func (o Operand) literal() string {
	word := uint64(uint32(o.Bits))
	switch {
	case o.Type == F64:
		return cmp.Or(inlineText(o.Bits, F64), fmt.Sprintf("%#x", o.Bits>>32))
	case inlineText(word, o.Type) != "":
		return fmt.Sprintf("lit(%#x)", word)
	case o.Type == B16, o.Type == F16:
		return fmt.Sprintf("%#x", uint16(word))
	}
	return fmt.Sprintf("%#x", word)
}
