package cli

import (
	"os"

	"berth.fn/berth/fn/internal/render/files"
)

// Exit ends the process while [Run] may still be running. Unlike os.Exit, it
// first lets a set of files that is being moved into place become complete.
func Exit(status int) {
	files.Shutdown()
	os.Exit(status)
}
