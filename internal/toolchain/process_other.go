//go:build !unix

package toolchain

import "os/exec"

// cancelChildren does nothing where there are no process groups.
func cancelChildren(*exec.Cmd) {}
