package files

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Save writes the files whose content has changed, and returns their paths.
//
// It first writes each beside its original, and renames them only when all are
// there. So a full disk changes nothing, and a kill leaves every file whole.
func Save(ctx context.Context, files []*File) ([]string, error) {
	var staged []staging
	defer func() {
		for _, s := range staged {
			_ = os.Remove(s.temporary) // Gone already, if all went well.
		}
	}()
	for _, f := range files {
		if f.Path == "" {
			continue
		}
		data, err := f.render()
		if err != nil {
			return nil, err
		}
		if f.data != nil && bytes.Equal(data, f.data) {
			continue
		}
		s, err := stage(f.Path, f.data, data)
		if s.temporary != "" {
			staged = append(staged, s)
		}
		if err != nil {
			return nil, failure(f.Path, err)
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var written []string
	for _, s := range staged {
		if err := os.Rename(s.temporary, s.target); err != nil {
			return written, failure(s.path, errors.Unwrap(err))
		}
		written = append(written, s.path)
	}
	return written, nil
}

// Write writes a file that is berth's own, and may be a pipe or a device.
func Write(path string, data []byte) error {
	if err := os.WriteFile(path, data, 0o644); err != nil {
		return failure(path, err)
	}
	return nil
}

// staging is a file's next content, waiting beside it.
type staging struct{ path, target, temporary string }

var errChanged = errors.New("changed while berth was running, so nothing is written: run again")

// stage writes data beside the file, or beside what it links to. old is nil
// for a new file.
func stage(path string, old, data []byte) (s staging, err error) {
	s = staging{path: path, target: Resolve(path)}
	current, err := os.ReadFile(s.target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	if !bytes.Equal(current, old) {
		return s, errChanged
	}

	// The name hides a leftover from every reader of manifests.
	out, err := os.CreateTemp(filepath.Dir(s.target), ".berth-*.tmp")
	if err != nil {
		return s, err
	}
	s.temporary = out.Name()
	defer func() { err = errors.Join(err, out.Close()) }()

	mode := fs.FileMode(0o644)
	if info, err := os.Stat(s.target); err == nil {
		mode = info.Mode()
		keepOwner(out, info)
	}
	if err := out.Chmod(mode); err != nil {
		return s, err
	}
	if _, err := out.Write(data); err != nil {
		return s, err
	}
	return s, out.Sync()
}
