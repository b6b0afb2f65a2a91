package files

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"berth.fn/berth/fn/internal/problem"
)

const (
	lockTimeout = 10 * time.Minute
	lockRetry   = 10 * time.Millisecond
)

var errLocked = problem.Errorf("another process has kept this folder locked for ten minutes").Fix("run again when it has finished")

// Lock keeps other runs from saving the given files until unlock is called. The
// files need not exist, and empty paths are ignored. A folder stands for the files
// directly in it. Name them all in one call: a second call before unlock would
// wait for the first.
//
// It locks the files' folders, because saving replaces the files themselves, and
// because that leaves nothing behind in the repository. On a file system that
// cannot lock a folder, such as NFS, it goes on without a lock.
func Lock(ctx context.Context, paths ...string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, errLocked)
	defer cancel()
	var held []*flock.Flock
	unlock = func() {
		for _, l := range held {
			_ = l.Unlock() // The end of the process releases it in any case.
		}
	}
	for _, dir := range foldersOf(paths) {
		l := folderLock(dir)
		// An error is either the end of ctx, or says that this file system has no locks.
		isLocked, _ := l.TryLockContext(ctx, lockRetry)
		if isLocked {
			held = append(held, l)
			removeLeftovers(dir)
		} else if ctx.Err() != nil {
			unlock()
			return nil, failure(dir, context.Cause(ctx))
		}
	}
	return unlock, nil
}

// foldersOf returns the folders in which Stage would write. They are sorted so
// that two runs cannot each hold a folder that the other waits for.
func foldersOf(paths []string) []string {
	var dirs []string
	for _, path := range paths {
		if path != "" {
			dirs = append(dirs, nearestFolder(Resolve(path)))
		}
	}
	// On macOS and Windows, App and app are one folder, which must be locked only once.
	// So the order puts names that differ only in case side by side, where they are compared as files.
	slices.SortFunc(dirs, func(a, b string) int {
		return strings.Compare(strings.ToLower(a)+"\x00"+a, strings.ToLower(b)+"\x00"+b)
	})
	return slices.CompactFunc(slices.Compact(dirs), func(a, b string) bool {
		infoA, _ := os.Stat(a)
		infoB, _ := os.Stat(b)
		return os.SameFile(infoA, infoB)
	})
}

// nearestFolder returns the innermost folder on a path that exists.
func nearestFolder(path string) string {
	for !IsDir(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

func folderLock(dir string) *flock.Flock {
	if runtime.GOOS == "windows" {
		// Windows cannot lock a folder, so a file in the temporary folder stands in.
		return flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("berth-%x.lock", sha256.Sum256([]byte(strings.ToLower(dir))))))
	}
	return flock.New(dir, flock.SetFlag(os.O_RDONLY))
}

// removeLeftovers removes the temporary files of killed runs from a locked
// folder. A run that is still saving would hold the lock.
func removeLeftovers(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		isTemporary, _ := filepath.Match(temporaryName, entry.Name()) // The pattern is valid.
		if isTemporary && entry.Type().IsRegular() {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // A leftover that stays does no harm.
		}
	}
}
