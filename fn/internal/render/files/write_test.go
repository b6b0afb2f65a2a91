package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// tree maps the paths of files to their content.
type tree map[string]string

// enter changes to a new folder that holds these files.
func (files tree) enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

// check fails unless the current folder holds these files and no others.
func (files tree) check(t *testing.T) {
	t.Helper()
	got := tree{}
	must(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		got[filepath.ToSlash(path)] = string(data)
		return err
	}))
	if diff := cmp.Diff(files, got); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) *File {
	t.Helper()
	f, err := Read(path)
	must(t, err)
	return f
}

// set gives the first document of a file a key with the value 2.
func set(f *File, key string) *File {
	f.Replace(f.Resources[0], f.Nodes()[0].With(key, yamledit.Int(2)))
	return f
}

func removed(f *File) *File {
	f.Remove()
	return f
}

func save(ctx context.Context, files []*File) ([]string, error) {
	set, err := Stage(ctx, files)
	if err != nil {
		return nil, err
	}
	return set.Commit()
}

func TestSave(t *testing.T) {
	tree{"edit": "a: 1 # c\r\n", "keep": "a: 2\n", "old": "a: 1\n", "unread": "x", "replace": "x", "same": "x"}.enter(t)
	lock, err := New("new", "", yamledit.Map(yamledit.Field{Key: "a", Value: yamledit.Int(1)}))
	must(t, err)
	written, err := save(t.Context(), []*File{
		lock, set(read(t, "edit"), "a"), set(read(t, "keep"), "a"),
		removed(read(t, "old")), removed(Create("unread", nil)), removed(Create("absent", nil)),
		Create("replace", []byte("y")), Create("same", []byte("x")), Create("deep/down/empty", nil),
	})
	must(t, err)
	if want := []string{"new", "edit", "old", "unread", "replace", "deep/down/empty"}; !slices.Equal(written, want) {
		t.Errorf("wrote %v, want %v", written, want)
	}
	tree{"new": "a: 1\n", "edit": "a: 2 # c\r\n", "keep": "a: 2\n", "replace": "y", "same": "x", "deep/down/empty": ""}.check(t)
}

func TestSaveIsAllOrNothing(t *testing.T) {
	before := tree{"edit": "a: 1\n", "old": "a: 1\n", "other": "a: 1\n", "folder/file": ""}
	stale := func(t *testing.T) *File {
		must(t, os.WriteFile("other", []byte("a: 0\n"), 0o644))
		defer func() { must(t, os.WriteFile("other", []byte(before["other"]), 0o644)) }()
		return read(t, "other")
	}
	for name, last := range map[string]func(*testing.T) []*File{
		"an edited file has changed": func(t *testing.T) []*File { return []*File{set(stale(t), "a")} },
		"a removed file has changed": func(t *testing.T) []*File { return []*File{removed(stale(t))} },
		"a folder is in the way":     func(*testing.T) []*File { return []*File{Create("folder", nil)} },
		"a rename fails":             func(*testing.T) []*File { return []*File{Create("x", nil), Create("x/y", nil)} },
	} {
		t.Run(name, func(t *testing.T) {
			before.enter(t)
			all := append([]*File{set(read(t, "edit"), "a"), removed(read(t, "old")), Create("new", nil)}, last(t)...)
			written, err := save(t.Context(), all)
			if e, ok := errors.AsType[*Error](err); !ok || e.Path != all[len(all)-1].Path || written != nil {
				t.Errorf("got %v, %v", written, err)
			}
			before.check(t)
		})
	}
	t.Run("cancelled", func(t *testing.T) {
		before.enter(t)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := save(ctx, []*File{set(read(t, "edit"), "a")}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		before.check(t)
	})
}

func TestSaveFollowsLinksButRemoveDoesNot(t *testing.T) {
	tree{"target": "a: 1\n"}.enter(t)
	must(t, errors.Join(os.Symlink("target", "edited"), os.Symlink("target", "removed")))
	_, err := save(t.Context(), []*File{set(read(t, "edited"), "a"), removed(read(t, "removed"))})
	must(t, err)
	tree{"target": "a: 2\n", "edited": "a: 2\n"}.check(t)
}

func TestShutdownBlocksRenames(t *testing.T) {
	tree{}.enter(t)
	Shutdown()
	var saving errgroup.Group
	saving.Go(func() error {
		_, err := save(t.Context(), []*File{Create("new", nil)})
		return err
	})
	time.Sleep(50 * time.Millisecond)
	if Exists("new") {
		t.Error("a file was renamed after Shutdown")
	}
	renaming.Unlock()
	must(t, saving.Wait())
}

func TestLockLosesNoUpdate(t *testing.T) {
	const runs = 16
	tree{"a/file": "a: 1\n", "b/file": ""}.enter(t)
	var group errgroup.Group
	for i := range runs {
		group.Go(func() error {
			paths := []string{"a/file", "b/file", "./a/../a/file"}
			unlock, err := Lock(t.Context(), paths[i%2:i%2+2]...) // The order differs between runs.
			if err != nil {
				return err
			}
			defer unlock()
			f, err := Read("a/file")
			if err == nil {
				_, err = save(t.Context(), []*File{set(f, "k"+strconv.Itoa(i))})
			}
			return err
		})
	}
	must(t, group.Wait())
	if got := read(t, "a/file").Nodes()[0]; got.Len() != 1+runs {
		t.Errorf("got %s", got.JSON())
	}
}

func TestLockRemovesOnlyTheLeftoversOfDeadRuns(t *testing.T) {
	tree{".berth-1.tmp": "", "notes.tmp": ""}.enter(t)
	unlock, err := Lock(t.Context(), "not/yet/there")
	must(t, err)
	defer unlock()
	must(t, os.WriteFile(".berth-2.tmp", nil, 0o644))

	ctx, cancel := context.WithTimeout(t.Context(), 3*lockRetry)
	defer cancel()
	if _, err := Lock(ctx, "file"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second Lock gave %v", err)
	}
	tree{".berth-2.tmp": "", "notes.tmp": ""}.check(t)
}
