package insts

import (
	"fmt"
	"strconv"
	"strings"
)

func (p *printer) vectorALU() {
	p.list(p.Dst, p.SDst)
	for i, src := range p.Src {
		switch {
		case i == 1 && p.op.is(literalFactor), i == 2 && p.op.is(trailingLiteral):
			p.word(fmt.Sprintf("%#x", src.Bits))
		default:
			p.list(src)
		}
	}
	switch p.Format {
	case VOP3:
		p.option(p.OpSel != 0, "op_sel:%s", p.longOpSel())
	case VOP3P:
		p.packedModifiers()
	case MFMA:
		p.matrixModifiers()
	}
	p.option(p.Clamp, "clamp")
	p.option(p.OMod != 0, "%s", [...]string{"", "mul:2", "mul:4", "div:2"}[p.OMod&3])
	switch p.Extension {
	case WithDPP:
		p.option(true, "%s row_mask:%#x bank_mask:%#x", dppName(p.DPP.Control), p.DPP.RowMask, p.DPP.BankMask)
		p.option(p.DPP.BoundCtrl, "bound_ctrl:1")
	case WithSDWA:
		p.sdwa()
	}
}

// fieldList prints the n lowest fields of a width each, as [1,0,1].
func fieldList(bits uint8, n, width int) string {
	fields := make([]string, n)
	for i := range fields {
		fields[i] = strconv.Itoa(int(bits) >> (i * width) & (1<<width - 1))
	}
	return "[" + strings.Join(fields, ",") + "]"
}

// longOpSel prints a bit for each source, and then that of the destination.
func (p *printer) longOpSel() string {
	if p.op.sources() == 3 || p.op.is(byteSel) {
		return fieldList(p.OpSel, 4, 1)
	}
	return fieldList(p.OpSel&3|p.OpSel>>3<<2, 3, 1)
}

func (p *printer) packedModifiers() {
	n := p.op.sources()
	var usualHi uint8
	if p.op.is(opSel) && !p.op.is(mixed) {
		usualHi = 1<<n - 1
	}
	p.option(p.OpSel != 0, "op_sel:%s", fieldList(p.OpSel, n, 1))
	p.option(p.OpSelHi != usualHi, "op_sel_hi:%s", fieldList(p.OpSelHi, n, 1))
	p.option(p.NegLo != 0, "neg_lo:%s", fieldList(p.NegLo, n, 1))
	p.option(p.NegHi != 0, "neg_hi:%s", fieldList(p.NegHi, n, 1))
}

func (p *printer) matrixModifiers() {
	m := p.Matrix
	p.option(m.CBSZ != 0, "cbsz:%d", m.CBSZ)
	p.option(m.ABID != 0, "abid:%d", m.ABID)
	if p.Dst.Type == F64 && p.Target == GFX942 {
		p.option(m.BLGP != 0, "neg:%s", fieldList(m.BLGP, 3, 1))
	} else {
		p.option(m.BLGP != 0, "blgp:%d", m.BLGP)
	}
}

// dppName returns the text of a DPP control, or "" if it is reserved.
func dppName(control uint16) string {
	row, count := control&^15, control&15
	switch {
	case control < DPPRowShl:
		return "quad_perm:" + fieldList(uint8(control), 4, 2)
	case row == DPPRowNewBcast:
		return fmt.Sprintf("row_newbcast:%d", count)
	case row <= DPPRowRor && count != 0:
		return fmt.Sprintf("row_%s:%d", [...]string{"shl", "shr", "ror"}[row>>4&3], count)
	case row == DPPWaveShl && count%4 == 0:
		return "wave_" + [...]string{"shl", "rol", "shr", "ror"}[count/4] + ":1"
	case row == DPPRowMirror:
		return nameAt([]string{"row_mirror", "row_half_mirror", "row_bcast:15", "row_bcast:31"}, count)
	}
	return ""
}

var (
	selectNames = []string{"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"}
	unusedNames = []string{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"}
)

func (p *printer) sdwa() {
	s := p.SDWA
	p.option(p.Dst.Kind != None && !p.op.is(wholeDst), "dst_sel:%s dst_unused:%s",
		nameAt(selectNames, uint16(s.DstSel)), nameAt(unusedNames, uint16(s.DstUnused)))
	for i, part := range s.SrcSel {
		p.option(p.Src[i].Kind != None, "src%d_sel:%s", i, nameAt(selectNames, uint16(part)))
	}
}
