package kustomize

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	// storeLimit bounds the bytes in the user's store.
	storeLimit = 128 << 20
	// blockSize is what even the smallest file takes up on a usual disk.
	blockSize = 4096
	// touchAfter is how old a file must be before load renews its time of modification. shrinkTo
	// takes that time for the last use.
	touchAfter = time.Hour
)

// store is the folder in which the cache keeps values for later commands. Each value is a file, and
// its key is the digest of what the value was computed from.
//
// A build's output may have a password outside any Secret. So each value is encrypted with its key,
// and the key is not stored. Only someone who has all of a build's files can read the output.
// A damaged file fails to decrypt, and counts as missing.
//
// No method reports an error, since a value can always be computed again. Loading from a nil store
// finds nothing. Any number of processes can share a folder.
type store struct {
	dir   string
	limit int64
	// program identifies the berth binary. It is part of each key, since another binary may compute
	// another value.
	program func() (string, error)

	mu sync.Mutex
	// size is that of the folder when it was last measured, plus what has been saved since.
	size     int64
	measured bool
}

// userStore returns nil if the user has no cache folder.
func userStore() *store {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	return &store{dir: filepath.Join(dir, "berth", "builds"), limit: storeLimit, program: programChecksum}
}

// programChecksum identifies the running program by its content, since a version number is
// shared by all builds from a working copy. It takes a CRC, which is many times as fast as a hash.
var programChecksum = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	checksum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(checksum, program)
	return fmt.Sprint(size, checksum.Sum32()), err
})

// fileFor returns the path of a key's file, and the cipher for its content.
func (s *store) fileFor(key digest) (path string, aead cipher.AEAD, err error) {
	program, err := s.program()
	if err != nil {
		return "", nil, err
	}
	name := sha256.Sum256(fmt.Appendf(nil, "name %s %x", program, key))
	secret := sha256.Sum256(fmt.Appendf(nil, "secret %s %x", program, key))
	block, err := aes.NewCipher(secret[:])
	if err != nil {
		return "", nil, err
	}
	aead, err = cipher.NewGCMWithRandomNonce(block)
	return filepath.Join(s.dir, fmt.Sprintf("%x", name)), aead, err
}

// load fills in the value that was saved under a key, and reports whether there is one.
func (s *store) load(key digest, value any) bool {
	if s == nil {
		return false
	}
	path, aead, err := s.fileFor(key)
	if err != nil {
		return false
	}
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > s.limit {
		return false
	}
	encrypted, err := os.ReadFile(path)
	if err != nil {
		return false
	}
	data, err := aead.Open(encrypted[:0], nil, encrypted, nil)
	if err != nil {
		return false
	}
	if time.Since(info.ModTime()) > touchAfter {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // At worst, it is removed earlier.
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value) == nil
}

// save keeps a value under a key, if it can.
func (s *store) save(key digest, value any) {
	path, aead, err := s.fileFor(key)
	if err != nil {
		return
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return
	}
	encrypted := aead.Seal(nil, nil, data.Bytes(), nil)
	if s.makeRoom(int64(len(encrypted))) {
		_ = writePrivately(path, encrypted) // The folder may be read-only, or the disk full.
	}
}

// writePrivately replaces a file in one step, so that no other process reads half of it.
func writePrivately(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return err
	}
	_, err = temporary.Write(data)
	err = errors.Join(err, temporary.Close())
	if err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary.Name()))
	}
	return nil
}

// makeRoom counts a new file toward the folder's size, and reports whether the file may be written.
// If the folder would pass its limit, makeRoom first frees a quarter of the limit. It refuses a
// file that is larger than that quarter.
func (s *store) makeRoom(size int64) bool {
	size = max(size, blockSize)
	quarter := s.limit / 4
	if size > quarter {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.measured {
		s.size = s.shrinkTo(s.limit)
		s.measured = true
	}
	if s.size+size > s.limit {
		s.size = s.shrinkTo(s.limit - quarter)
	}
	s.size += size
	return true
}

// shrinkTo removes the files that were used longest ago, until the rest fit into a size. It
// returns the size of the rest.
func (s *store) shrinkTo(limit int64) int64 {
	entries, _ := os.ReadDir(s.dir) // There may be no folder yet.
	var newestFirst []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			newestFirst = append(newestFirst, info)
		}
	}
	slices.SortFunc(newestFirst, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })

	var total, kept int64
	for _, info := range newestFirst {
		total += max(info.Size(), blockSize)
		if total <= limit {
			kept = total
		} else {
			_ = os.Remove(filepath.Join(s.dir, info.Name())) // Another process may have been faster.
		}
	}
	return kept
}
