//go:build unix

package registry

import (
	"os/exec"
	"syscall"
)

// killProcessGroupOnCancel makes a credential helper's child processes end with it when it times
// out. By default, os/exec kills only the process that it has started. So cmd gets a process group
// of its own, which a negative process ID then addresses as a whole.
func killProcessGroupOnCancel(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
