//go:build !unix

package registry

import "os/exec"

// killProcessGroupOnCancel does nothing on systems without Unix process groups, such as Windows.
// When a Docker credential helper times out there, os/exec kills that program, but not its child
// processes.
func killProcessGroupOnCancel(*exec.Cmd) {}
