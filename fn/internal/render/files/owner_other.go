//go:build !unix

package files

import (
	"io/fs"
	"os"
)

// keepOwner does nothing on Windows, where a new file inherits its folder's permissions.
func keepOwner(*os.File, fs.FileInfo) {}
