package insts

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// dataOrResult returns the one register range that SMEM and buffer
// instructions name, which an atomic both sends and overwrites.
func (p *printer) dataOrResult() Operand {
	if p.Mem.Data.Kind != None {
		return p.Mem.Data
	}
	return p.Dst
}

func (p *printer) scalarMemory() {
	m := &p.Mem
	if p.op.is(immNumber) {
		p.word(p.immediate())
	}
	p.list(p.dataOrResult(), m.Base, m.SOffset)
	if m.HasOffset && m.SOffset.Kind == None {
		p.word(fmt.Sprintf("%#x", m.Offset))
	} else {
		p.option(m.HasOffset, "offset:%#x", m.Offset)
	}
	p.option(m.SC0, "glc")
}

func (p *printer) dataShare() {
	m := &p.Mem
	p.list(p.Dst, m.Addr, m.Data, m.Data1)
	switch {
	case p.op.is(twoOffsets):
		p.option(m.Offset != 0, "offset0:%d", m.Offset)
		p.option(m.Offset1 != 0, "offset1:%d", m.Offset1)
	case p.op.is(swizzle):
		p.option(m.Offset != 0, "offset:%s", swizzlePattern(uint16(m.Offset)))
	default:
		p.option(m.Offset != 0, "offset:%d", m.Offset)
	}
	p.option(m.GDS, "gds")
}

func swizzlePattern(p uint16) string {
	switch {
	case p >= 0xe000:
		return fmt.Sprintf("swizzle(FFT,%d)", p&31)
	case p >= 0xc000:
		return fmt.Sprintf("swizzle(ROTATE,%d,%d)", p>>10&1, p>>5&31)
	case p >= 0x8100:
		return strconv.Itoa(int(p))
	case p >= 0x8000:
		return fmt.Sprintf("swizzle(QUAD_PERM,%d,%d,%d,%d)", p&3, p>>2&3, p>>4&3, p>>6&3)
	}
	return swizzleMasks(p&31, p>>5&31, p>>10&31)
}

// swizzleMasks names the pattern in which lane i reads lane (i&and | or) ^ xor.
func swizzleMasks(and, or, xor uint16) string {
	onlyXor, group := and == 31 && or == 0, 32-and
	switch {
	case onlyXor && bits.OnesCount16(xor) == 1:
		return fmt.Sprintf("swizzle(SWAP,%d)", xor)
	case onlyXor && xor != 0 && bits.OnesCount16(xor+1) == 1:
		return fmt.Sprintf("swizzle(REVERSE,%d)", xor+1)
	case group > 1 && bits.OnesCount16(group) == 1 && or < group && xor == 0:
		return fmt.Sprintf("swizzle(BROADCAST,%d,%d)", group, or)
	}
	// Each bit of the lane number becomes 0 or 1, or is preserved or inverted.
	fromZero, fromOne := or^xor, (and|or)^xor
	var fates [5]byte
	for i := range fates {
		fates[4-i] = "0pi1"[fromZero>>i&1<<1|fromOne>>i&1]
	}
	return fmt.Sprintf("swizzle(BITMASK_PERM,%q)", fates[:])
}

func (p *printer) cacheOptions() {
	names := [...]string{"glc", "slc", "scc"}
	if p.Target.HasScopeBits() {
		names = [...]string{"sc0", "nt", "sc1"}
	}
	for i, set := range [...]bool{p.Mem.SC0, p.Mem.NT, p.Mem.SC1} {
		p.option(set, "%s", names[i])
	}
}

func (p *printer) flat() {
	m := &p.Mem
	p.list(p.Dst)
	p.word(m.Addr.String())
	p.list(m.Data)
	if p.Format != Flat {
		p.word(m.Base.String())
	}
	p.option(m.Offset != 0, "offset:%d", m.Offset)
	p.cacheOptions()
	p.option(m.LDS && !p.op.is(toLDS), "lds")
}

func (p *printer) buffer() {
	m := &p.Mem
	if p.op.args != (args{}) {
		p.list(p.dataOrResult())
		p.word(m.Addr.String())
	}
	p.list(m.Base, m.SOffset)
	if p.Format == MTBUF {
		format := elementFormat(m.DataFormat, m.NumFormat)
		p.option(format != "", "format:[%s]", format)
	}
	p.option(m.IdxEn, "idxen")
	p.option(m.OffEn, "offen")
	p.option(m.Offset != 0, "offset:%d", m.Offset)
	p.option(p.op.is(fromLDS), "lds")
	p.cacheOptions()
	p.option(m.LDS && !p.op.is(fromLDS), "lds")
	p.option(m.TFE, "tfe")
}

var (
	dataFormatNames = []string{
		"INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10", "10_10_10_2", "2_10_10_10",
		"8_8_8_8", "32_32", "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
	}
	numFormatNames = []string{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"}
)

// elementFormat leaves out the defaults, 8 and UNORM.
func elementFormat(data, num uint8) string {
	var parts []string
	if data != 1 {
		parts = append(parts, "BUF_DATA_FORMAT_"+nameAt(dataFormatNames, uint16(data)))
	}
	if num != 0 {
		parts = append(parts, "BUF_NUM_FORMAT_"+nameAt(numFormatNames, uint16(num)))
	}
	return strings.Join(parts, ",")
}
