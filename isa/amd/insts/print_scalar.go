package insts

import (
	"fmt"
	"strconv"
	"strings"
)

func (p *printer) scalarALU() {
	if p.op.is(immHwreg) && p.Dst.Kind == None {
		p.word(p.hwreg())
		if p.op.is(trailingLiteral) {
			p.word(number(p.Src[0].Bits))
		} else {
			p.list(p.Src[0])
		}
		return
	}
	p.list(p.Dst, p.Src[0], p.Src[1])
	if text := p.immediate(); text != "" {
		p.word(text)
	}
}

func (p *printer) immediate() string {
	switch p.op.traits & anyImm {
	case immNumber:
		return number(uint64(p.Imm))
	case immOptional:
		if p.Imm != 0 {
			return strconv.Itoa(int(p.Imm))
		}
	case immBranch:
		return strconv.Itoa(int(p.Imm))
	case immHex:
		return fmt.Sprintf("%#x", p.Imm)
	case immHwreg:
		return p.hwreg()
	case immWaitcnt:
		return waitcnt(p.Imm)
	case immMessage:
		return message(p.Imm)
	case immIndexMode:
		return indexMode(p.Imm)
	}
	return ""
}

var hwregNames = [...]string{
	1: "MODE", 2: "STATUS", 3: "TRAPSTS", 4: "HW_ID", 5: "GPR_ALLOC", 6: "LDS_ALLOC", 7: "IB_STS",
	15: "SH_MEM_BASES", 16: "TBA_LO", 17: "TBA_HI", 18: "TMA_LO", 19: "TMA_HI", 20: "XCC_ID",
	21: "SQ_PERF_SNAPSHOT_DATA", 22: "SQ_PERF_SNAPSHOT_DATA1",
	23: "SQ_PERF_SNAPSHOT_PC_LO", 24: "SQ_PERF_SNAPSHOT_PC_HI",
}

// firstCDNA3Hwreg is the first of the hardware registers that only gfx942 has.
const firstCDNA3Hwreg = 20

func (p *printer) hwreg() string {
	id, offset, width := p.Imm&63, p.Imm>>6&31, p.Imm>>11+1
	name := strconv.Itoa(int(id))
	if known := nameAt(hwregNames[:], id); known != "" && (id < firstCDNA3Hwreg || p.Target == GFX942) {
		name = "HW_REG_" + known
	}
	if offset == 0 && width == 32 {
		return "hwreg(" + name + ")"
	}
	return fmt.Sprintf("hwreg(%s, %d, %d)", name, offset, width)
}

// waitcnt leaves out the counters that are not waited for, unless all are such.
func waitcnt(imm uint16) string {
	var all, waited []string
	for _, c := range [...]struct {
		name       string
		value, top uint16
	}{{"vmcnt", imm&15 | imm>>14<<4, 63}, {"expcnt", imm >> 4 & 7, 7}, {"lgkmcnt", imm >> 8 & 15, 15}} {
		text := fmt.Sprintf("%s(%d)", c.name, c.value)
		all = append(all, text)
		if c.value != c.top {
			waited = append(waited, text)
		}
	}
	if waited == nil {
		waited = all
	}
	return strings.Join(waited, " ")
}

// messages names each message and its operations.
var messages = [16]struct {
	name       string
	operations []string
	streams    bool
}{
	1:  {name: "MSG_INTERRUPT"},
	2:  {"MSG_GS", []string{1: "GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"}, true},
	3:  {"MSG_GS_DONE", []string{"GS_OP_NOP", "GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"}, true},
	4:  {name: "MSG_SAVEWAVE"},
	5:  {name: "MSG_STALL_WAVE_GEN"},
	6:  {name: "MSG_HALT_WAVES"},
	7:  {name: "MSG_ORDERED_PS_DONE"},
	8:  {name: "MSG_EARLY_PRIM_DEALLOC"},
	9:  {name: "MSG_GS_ALLOC_REQ"},
	10: {name: "MSG_GET_DOORBELL"},
	15: {"MSG_SYSMSG", []string{1: "SYSMSG_OP_ECC_ERR_INTERRUPT", "SYSMSG_OP_REG_RD", 4: "SYSMSG_OP_TTRACE_PC"}, false},
}

func message(imm uint16) string {
	id, op, stream := imm&15, imm>>4&7, imm>>8&3
	m := messages[id]
	operation := nameAt(m.operations, op)
	switch {
	case m.name != "" && m.operations == nil && op == 0 && stream == 0:
		return "sendmsg(" + m.name + ")"
	case operation != "" && m.streams && op != 0:
		return fmt.Sprintf("sendmsg(%s, %s, %d)", m.name, operation, stream)
	case operation != "" && stream == 0:
		return fmt.Sprintf("sendmsg(%s, %s)", m.name, operation)
	case imm == id|op<<4|stream<<8:
		return fmt.Sprintf("sendmsg(%d, %d, %d)", id, op, stream)
	}
	return strconv.Itoa(int(imm))
}

func indexMode(imm uint16) string {
	if imm > 15 {
		return fmt.Sprintf("%#x", imm)
	}
	var indexed []string
	for i, name := range [...]string{"SRC0", "SRC1", "SRC2", "DST"} {
		if imm>>i&1 != 0 {
			indexed = append(indexed, name)
		}
	}
	return "gpr_idx(" + strings.Join(indexed, ",") + ")"
}
