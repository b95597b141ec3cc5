package insts

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// WriteListing disassembles a function's code from the offset start on, one
// instruction a line: the offset in hexadecimal, a colon, the control bits in
// brackets, and the text. What does not decode is written as .byte, with the reason.
func WriteListing(w io.Writer, target Target, code []byte, start int) error {
	out := bufio.NewWriter(w)
	for at := start; at < len(code); at += target.Size() {
		if target.Schedules(code, at) {
			continue
		}
		if _, err := fmt.Fprintf(out, "%8x:  %s\n", at, listingLine(target, code, at)); err != nil {
			return err
		}
	}
	return out.Flush()
}

func listingLine(target Target, code []byte, at int) string {
	in, err := DecodeAt(target, code, at)
	if err == nil {
		control := in.Control.String
		if target == SM35 {
			control = in.Control.keplerText
		}
		return fmt.Sprintf("[%s]  %s", control(), in.Text(uint64(at)))
	}
	reason := err.Error()
	if named, ok := errors.AsType[*UnsupportedError](err); ok {
		reason = named.Name
	}
	return fmt.Sprintf(".byte % #x // %s", code[at:min(at+target.Size(), len(code))], reason)
}
