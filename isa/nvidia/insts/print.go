package insts

import (
	"fmt"
	"math/bits"
	"strings"
)

// String returns the text of the instruction as if it were at address 0.
func (in Inst) String() string { return in.Text(0) }

// Text returns the instruction as nvdisasm prints it, less padding and the
// semicolon. Its address gives those of branch targets.
func (in Inst) Text(address uint64) string {
	var text strings.Builder
	if !in.Guard.isTrue() {
		text.WriteString("@" + in.Guard.String() + " ")
	}
	text.WriteString(in.mnemonic())
	for _, s := range in.suffixes {
		if s != "" {
			text.WriteString("." + s)
		}
	}
	separator := " "
	for i, o := range in.operands[:in.count] {
		if o.implied {
			continue
		}
		if o.notation == asOrigin || o.notation == asDistance {
			separator = " "
		}
		// With a yield another warp may take the cache, and the text omits the flag.
		o.Reuse = o.Reuse && !in.Control.Yield
		text.WriteString(separator + o.text(address+uint64(in.Target.Size())))
		if i == 0 && in.SetsCC {
			text.WriteString(".CC")
		}
		separator = ", "
	}
	return text.String()
}

func (in *Inst) mnemonic() string {
	switch {
	case in.Target != SM35:
		return in.Name + in.alias()
	case in.long:
		return in.Name + "32I"
	case in.Name == "FRND":
		return "F2F"
	}
	return in.Name
}

// alias returns the suffix by which the text marks an IMAD that only moves, adds or shifts.
func (in *Inst) alias() string {
	if in.Name != "IMAD" || in.Has(Wide) || in.Has(Hi) || in.Has(Carry) {
		return ""
	}
	x, y, z := in.Src()[0], in.Src()[1], in.Src()[2]
	if y.Kind == UniformRegister || z.Kind == UniformRegister {
		return ""
	}
	known := y.Kind == Immediate
	switch {
	case x.isZero() || y.isZero() || known && (y.Bits == 0 || y.Bits == 1 && z.isZero()):
		return ".MOV"
	case known && y.Bits == 1:
		return ".IADD"
	case known && bits.OnesCount64(y.Bits) == 1 && y.Bits != 1<<16 && y.Bits != 1<<31 && z.isZero():
		return ".SHL"
	}
	return ""
}

// String returns the control bits as in "B0-2---:R-:W1:Y:S04": the scoreboards
// waited for, those held while reading and writing, the yield, and the stall.
func (c Control) String() string {
	wait, yield := []byte("012345"), "-"
	for i := range wait {
		if c.Wait>>i&1 == 0 {
			wait[i] = '-'
		}
	}
	if c.Yield {
		yield = "Y"
	}
	return fmt.Sprintf("B%s:R%v:W%v:%s:S%02d", wait, c.Read, c.Write, yield, c.Stall)
}

// keplerText returns a scheduling byte and what it means, as in "28:S09", or "04:D--" for dual issue.
func (c Control) keplerText() string {
	if c.Dual {
		return fmt.Sprintf("%02x:D--", c.Byte)
	}
	return fmt.Sprintf("%02x:S%02d", c.Byte, c.Stall)
}

// String returns the scoreboard's number, or "-" for none.
func (s Scoreboard) String() string {
	if s == NoScoreboard {
		return "-"
	}
	return fmt.Sprint(uint8(s))
}
