// Package hip is HIP's binary interface, versions 5 and 6, on top of package
// runtime: its functions, structures and error codes. docs/hip.md lists the calls.
//
// To add a call, write a method of thread whose parameters are those of the C
// function, enter it in calls.go, and run go generate.
package hip

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/gpu/runtime/forward"
	"github.com/lockstep/lockstep/gpu/runtime/program"
)

//go:generate go run ./internal/gen

// built is the forwarder, under the newer soname.
//
//go:embed libamdhip64.so
var built []byte

const (
	linkName           = "libamdhip64.so"
	oldMajor, newMajor = 5, 6
)

func soname(major int) string { return fmt.Sprint(linkName, ".", major) }

// Library returns the forwarder as libamdhip64.so.5 or .so.6, for linux/amd64.
// Programs can be linked against it.
func Library(major int) []byte { return forward.Rename(built, soname(newMajor), soname(major)) }

// API returns what [program.Command] needs to run HIP programs.
func API() program.API {
	return program.API{
		Libraries: [][]byte{built, Library(oldMajor), forward.Rename(built, soname(newMajor), linkName)},
		Serve:     serve,
	}
}

// compilerCall passes a call of hipRTC on to the real one, which needs no GPU
// and which the forwarder would otherwise hide. None has over eight arguments.
const compilerCall = `u64 %[1]s(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h) {
	typeof(%[1]s) *real = find_in("libhiprtc.so.6", %[1]q) ?: find_in("libhiprtc.so.5", %[1]q);
	return real ? real(a, b, c, d, e, f, g, h) : lockstep_forward(%[1]q, &a, 0); }`

// Forwarder describes the library, for go generate to build.
func Forwarder() *forward.Library {
	l := &forward.Library{Soname: soname(newMajor), OldSoname: soname(oldMajor), Refused: uint64(errNotSupported)}
	for _, group := range exported {
		for name := range strings.FieldsSeq(group.names) {
			c, _ := find(name)
			if strings.HasPrefix(name, "hiprtc") {
				c.local = fmt.Sprintf(compilerCall, name)
			}
			l.Functions = append(l.Functions, forward.Function{Name: name, Version: group.version, Handler: c.handler, Local: c.local})
		}
	}
	return l
}
