package kustomize

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"sigs.k8s.io/kustomize/api/konfig"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// reader reads files from disk, and remembers them as they were when it first looked. The
// builds of a repository share most of their bases, so each file is resolved, read and
// parsed once for all of them. The zero value is ready to use.
type reader struct {
	locations memo.Map[string, location]
	contents  memo.Map[string, content]
	documents memo.Map[string, []*resource.Resource]
}

// namesAreExact says that resolving a path that has no links leaves it as it is. Windows
// also corrects its case, and expands short names.
const namesAreExact = runtime.GOOS != "windows"

// location is where a path leads.
type location struct {
	// path is as files.Resolve returns it.
	path          string
	exists, isDir bool
}

// content is what reading a file gave.
type content struct {
	data []byte
	err  error
}

// resolve is like files.Resolve, but remembers its answers.
func (rd *reader) resolve(path string) string { return rd.locate(path).path }

// locate follows the links in a path, and tells what is there.
func (rd *reader) locate(path string) location {
	return rd.locations.Get(path, func() location {
		parent := filepath.Dir(path)
		if filepath.IsAbs(path) && parent != path && path == filepath.Clean(path) {
			// The parent is usually resolved already, so one Lstat is enough unless the last element is a link.
			joined := filepath.Join(rd.resolve(parent), filepath.Base(path))
			info, err := os.Lstat(joined)
			if err != nil {
				return location{path: joined}
			}
			if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 && namesAreExact {
				return location{path: joined, exists: true, isDir: info.IsDir()}
			}
		}
		resolved := files.Resolve(path)
		info, err := os.Stat(resolved)
		return location{path: resolved, exists: err == nil, isDir: err == nil && info.IsDir()}
	})
}

// read returns a file's content, which the caller must not change.
func (rd *reader) read(path string) ([]byte, error) {
	c := rd.contents.Get(path, func() content {
		data, err := os.ReadFile(path)
		if side := sideOfOwnFile(files.FindConflict(path, data)); side != nil {
			data, err = files.Join([]*files.File{side})
		}
		return content{data: data, err: err}
	})
	return c.data, c.err
}

// documentsIn returns the documents of a file, which the caller must not change. It returns
// nothing for a file that cannot be read, since kustomize reports that.
func (rd *reader) documentsIn(path string) []*resource.Resource {
	return rd.documents.Get(path, func() []*resource.Resource {
		f, err := files.Read(path)
		if err != nil {
			f = sideOfOwnFile(files.ReadConflict(path))
		}
		if f == nil {
			return nil
		}
		return f.Resources
	})
}

// sideOfOwnFile returns one side of a merge conflict in a lock or an admission policy, and nil for any other
// file. Either side gives the build that is needed to resolve the conflict.
func sideOfOwnFile(conflict *files.Conflict) *files.File {
	if conflict == nil {
		return nil
	}
	isLock := func(f *files.File) bool { return len(f.Resources) == 1 && lock.Is(f.Resources[0]) }
	ours, theirs, ok := conflict.Sides()
	if !ok || !isLock(ours) || !isLock(theirs) {
		return conflict.SideOfAdmission()
	}
	return ours
}

// kustomizationIn returns the kustomization in a folder with the documented names for its fields, or nil.
func (rd *reader) kustomizationIn(dir string) *yamledit.Node {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		documents := rd.documentsIn(filepath.Join(dir, name))
		if len(documents) > 0 && documents[0].Node.Kind() == yamledit.Mapping {
			return WithDocumentedNames(documents[0].Node)
		}
	}
	return nil
}
