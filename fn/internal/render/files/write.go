package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"berth.fn/berth/fn/internal/problem"
)

// This file saves several files so that either all of them change or none does. Stage writes the new
// contents to temporary files, and Commit renames those into place.

// temporaryName is hidden and has no manifest's extension, so that neither berth
// nor kubectl reads such a file if a killed run leaves it behind.
const temporaryName = ".berth-*.tmp"

var errChanged = problem.Errorf("changed while berth was running, so nothing is written").Fix("run again")

// renaming lets Shutdown wait for the commits in progress. Each Commit holds it for reading while it
// moves its files into place, and Shutdown takes it for writing and never releases it.
var renaming sync.RWMutex

// Shutdown waits until no Commit is in the middle of its renames, and blocks
// later ones for good. After it the process can exit without leaving half a set.
func Shutdown() { renaming.Lock() }

// A Set is changes to files that take effect together or not at all.
type Set struct{ changes []*change }

// Stage prepares to write, create and remove the files that have changed. It
// fails if one has changed on disk since it was read. The caller must hold [Lock]
// on them until the set is committed or discarded.
//
// New content goes to temporary files, which Commit only has to rename. So a
// full disk changes nothing, and a kill leaves no file half written.
func Stage(ctx context.Context, files []*File) (*Set, error) {
	set := new(Set)
	for _, f := range files {
		if err := cmp.Or(set.add(f), context.Cause(ctx)); err != nil {
			set.Discard()
			return nil, err
		}
	}
	return set, nil
}

func (s *Set) add(f *File) error {
	c, err := f.planChange()
	if err != nil {
		return err
	}
	if c == nil {
		return nil // The file is up to date.
	}
	s.changes = append(s.changes, c)
	if err := c.stage(); err != nil {
		return failure(f.Path, err)
	}
	return nil
}

// Paths returns the paths of the files that Commit will change.
func (s *Set) Paths() []string { return pathsOf(s.changes) }

// Discard removes the temporary files. It does nothing after Commit.
func (s *Set) Discard() {
	for _, c := range s.changes {
		c.discard()
	}
}

// Commit makes the changes, and returns the paths of the files that it changed.
// If one change fails, as for a file that is a mount point, it undoes the others.
func (s *Set) Commit() ([]string, error) {
	defer s.Discard()
	renaming.RLock()
	defer renaming.RUnlock()
	for i, c := range s.changes {
		if err := c.apply(); err != nil {
			notUndone := undoAll(s.changes[:i])
			return pathsOf(notUndone), failure(c.path, errors.Unwrap(err))
		}
	}
	return s.Paths(), nil
}

// undoAll undoes some changes that were applied, and returns those that it could not undo.
func undoAll(applied []*change) (failed []*change) {
	for _, c := range applied {
		if err := c.undo(); err != nil {
			failed = append(failed, c)
		}
	}
	return failed
}

func pathsOf(changes []*change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}

// Write writes a file directly. Unlike Stage and Commit, it works on a pipe or a device.
func Write(path string, data []byte) error {
	if err := os.WriteFile(path, data, 0o644); err != nil {
		return failure(path, err)
	}
	return nil
}

// A change takes one file from one content to another.
type change struct {
	// path is as the user gave it, and target is the same with its links resolved.
	path, target string
	// before and after are the two contents. Nil stands for no file.
	before, after []byte
	// info describes the file that was there, and is nil if there was none.
	info fs.FileInfo
	// temporary is the path of the file that stage has written.
	temporary string
}

// planChange compares f with the disk, and returns what saving it takes, or nil if there is nothing to do.
func (f *File) planChange() (*change, error) {
	if f.Path == "" {
		return nil, nil
	}
	c := &change{path: f.Path, target: Resolve(f.Path)}
	if f.removed {
		// Removing a link must not remove the file that it points to.
		c.target = filepath.Join(Resolve(filepath.Dir(f.Path)), filepath.Base(f.Path))
	} else {
		after, err := f.render()
		if err != nil || sameContent(f.data, after) {
			return nil, err
		}
		c.after = after
	}
	before, err := os.ReadFile(c.target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, failure(f.Path, err)
	}
	c.before = before
	switch {
	case sameContent(c.before, c.after):
		return nil, nil
	case !f.isFromCreate() && !sameContent(c.before, f.data):
		return nil, failure(f.Path, errChanged)
	case !f.isFromCreate() && !IsDir(filepath.Dir(c.target)):
		// Only a file from Create gets its folders made. err says that the file does not exist.
		return nil, failure(f.Path, err)
	}
	c.info, _ = os.Stat(c.target)
	return c, nil
}

// sameContent tells an empty file from a missing one, which bytes.Equal does not.
func sameContent(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// stage writes the new content to a temporary file with the old one's mode and owner.
func (c *change) stage() (err error) {
	if c.after == nil {
		return nil
	}
	out, err := os.CreateTemp(nearestFolder(c.target), temporaryName)
	if err != nil {
		return err
	}
	c.temporary = out.Name()
	defer func() { err = errors.Join(err, out.Close()) }()

	mode := fs.FileMode(0o644)
	if c.info != nil {
		mode = c.info.Mode()
		keepOwner(out, c.info)
	}
	if err := out.Chmod(mode); err != nil {
		return err
	}
	if _, err := out.Write(c.after); err != nil {
		return err
	}
	return out.Sync()
}

func (c *change) discard() {
	if c.temporary != "" {
		_ = os.Remove(c.temporary) // It is gone already if it was renamed.
	}
}

func (c *change) apply() error {
	if c.after == nil {
		return os.Remove(c.target)
	}
	if err := os.MkdirAll(filepath.Dir(c.target), 0o755); err != nil {
		return err
	}
	return os.Rename(c.temporary, c.target)
}

// undo puts the old content back after apply.
func (c *change) undo() error {
	back := &change{target: c.target, after: c.before, info: c.info}
	defer back.discard()
	if err := back.stage(); err != nil {
		return err
	}
	return back.apply()
}
