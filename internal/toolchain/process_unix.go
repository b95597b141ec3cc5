//go:build unix

package toolchain

import (
	"os/exec"
	"syscall"
)

// cancelChildren makes cancellation reach the processes that cmd starts.
func cancelChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
