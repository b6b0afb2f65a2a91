//go:build !unix

package files

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a new file takes its folder's permissions.
func keepOwner(*os.File, fs.FileInfo) {}
