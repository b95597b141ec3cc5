package insts

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// WriteListing disassembles code, which starts at address start, one
// instruction a line: the address in hexadecimal, a colon, the control bits in
// brackets, and the text. What does not decode is written as .byte, with the reason.
func WriteListing(w io.Writer, target Target, code []byte, start uint64) error {
	out := bufio.NewWriter(w)
	for at := 0; at < len(code); at += Size {
		address := start + uint64(at)
		line := listingLine(target, code[at:min(at+Size, len(code))], address)
		if _, err := fmt.Fprintf(out, "%8x:  %s\n", address, line); err != nil {
			return err
		}
	}
	return out.Flush()
}

func listingLine(target Target, code []byte, address uint64) string {
	in, err := Decode(target, code)
	if err == nil {
		return fmt.Sprintf("[%v]  %s", in.Control, in.Text(address))
	}
	reason := err.Error()
	if named, ok := errors.AsType[*UnsupportedError](err); ok {
		reason = named.Name
	}
	return fmt.Sprintf(".byte % #x // %s", code, reason)
}
