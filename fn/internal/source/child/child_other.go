//go:build !linux

package child

import "os/exec"

// Run runs a command. This system can neither bound its memory nor tie it to berth's life.
func Run(cmd *exec.Cmd) error { return cmd.Run() }

// Helm returns the program to name to a library that starts helm by itself.
func Helm() string { return "helm" }
