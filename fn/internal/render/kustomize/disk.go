package kustomize

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"berth.fn/berth/fn/internal/render/files"
)

// Overlay holds the content of files that are not written yet, by their paths as
// files.Resolve returns them. A nil content stands for a file that is going to be deleted.
type Overlay map[string][]byte

// disk is the file system that kustomize reads: the real one, with an overlay on top.
type disk struct {
	filesys.FileSystem
	files   *reader
	overlay Overlay
	// root, if set, is the folder outside which no file may be read. tool names the deployer
	// that sets this limit.
	root, tool string
}

func (d disk) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if d.overlay[path] != nil {
		return filesys.ConfirmedDir(filepath.Dir(path)), filepath.Base(path), nil
	}
	found := d.files.locate(path)
	switch {
	case !found.exists:
		return d.FileSystem.CleanedAbs(path) // This gives kustomize's own error for a missing path.
	case found.isDir:
		return filesys.ConfirmedDir(found.path), "", nil
	}
	// kustomize reads a file by the path that it gets here, and the rewriter knows a kustomization by
	// its name. So one that is a link keeps the link's path. If the link leads out of its folder,
	// kustomize gets the target's path, and refuses it as it does without berth.
	folder := d.files.resolve(filepath.Dir(path))
	if files.IsKustomizationFile(path) && files.IsWithin(found.path, folder) {
		return filesys.ConfirmedDir(folder), filepath.Base(path), nil
	}
	return filesys.ConfirmedDir(filepath.Dir(found.path)), filepath.Base(found.path), nil
}

func (d disk) ReadFile(path string) ([]byte, error) {
	resolved := d.files.resolve(path)
	if d.isForbidden(resolved) {
		return nil, fmt.Errorf("%s is outside the repository, where %s cannot read it", files.Relative(resolved), d.tool)
	}
	data, overlaid := d.overlay[resolved]
	switch {
	case !overlaid:
		return d.files.read(path)
	case data == nil:
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	default:
		return data, nil
	}
}

// isForbidden reports whether the deployer would refuse to read a file. The clone of a remote base
// lies outside the root, and is allowed.
func (d disk) isForbidden(resolved string) bool {
	return d.root != "" && !files.IsWithin(resolved, d.root) && !d.files.isClone(resolved)
}

// cloneFolder matches the name of a temporary folder of kustomize, such as kustomize-1234.
var cloneFolder = regexp.MustCompile(`^kustomize-\d+$`)

// isClone reports whether a path lies in kustomize's checkout of a remote base.
func (rd *reader) isClone(path string) bool {
	rel, _ := filepath.Rel(rd.resolve(os.TempDir()), path)
	first, _, _ := strings.Cut(rel, string(filepath.Separator))
	return cloneFolder.MatchString(first)
}
