//go:build !linux

package child

import (
	"context"
	"os/exec"
)

func run(cmd *exec.Cmd, _ context.CancelCauseFunc) error { return cmd.Run() }

// Helm returns the program to name to a library that starts helm by itself.
func Helm() string { return "helm" }
