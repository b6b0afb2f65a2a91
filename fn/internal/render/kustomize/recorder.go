package kustomize

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"hash/crc32"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"berth.fn/berth/fn/internal/render/files"
)

// This file records what kustomize reads during one run, so that the cache can tell later whether
// another run would read the same. A kustomization in app that lists web.yaml gives calls such as:
//
//	CleanedAbs  app
//	ReadFile    app/kustomization.yaml
//	ReadFile    app/web.yaml

// call is one call of kustomize to the file system. Its fields are exported for encoding/gob.
type call struct {
	// Path is relative to the top of the checkout, or absolute if it lies outside.
	Path string
	// Reads says that the call is to ReadFile, and not to CleanedAbs.
	Reads bool
	// Checksum is the CRC of the content if the call reads a kustomization, and otherwise 0. It only
	// lets recorder.repeat stop early. The digest decides whether two runs are equal.
	Checksum uint32
}

// recorder is a file system that notes kustomize's calls, and hashes them with their answers.
//
// kustomize's loader uses only CleanedAbs and ReadFile, so no other method needs to be recorded.
// Remote bases, Helm and plugins bypass the file system, and isHermetic rules those out.
type recorder struct {
	filesys.FileSystem
	request
	calls []call
	hash  hash.Hash
	// served holds the files that were read, in order.
	served []servedFile
}

type servedFile struct {
	path string
	data []byte
}

func newRecorder(fs filesys.FileSystem, req request) *recorder {
	r := &recorder{FileSystem: fs, request: req, hash: sha256.New()}
	r.hash.Write(req.key[:])
	return r
}

func (r *recorder) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	dir, name, err := r.FileSystem.CleanedAbs(path)
	answer := relativeTo(r.top, string(dir)) + "\x00" + name
	r.record(call{Path: relativeTo(r.top, path)}, []byte(answer), err)
	return dir, name, err
}

func (r *recorder) ReadFile(path string) ([]byte, error) {
	data, err := r.FileSystem.ReadFile(path)
	c := call{Path: relativeTo(r.top, path), Reads: true}
	if files.IsKustomizationFile(path) {
		c.Checksum = crc32.ChecksumIEEE(data)
	}
	r.record(c, data, err)
	if err == nil {
		r.served = append(r.served, servedFile{path: path, data: data})
	}
	return data, err
}

// record adds a call to the recording. It hashes whether there was an error, but not the error's text.
// kustomize goes on in the same way after any error, and the text has absolute paths.
func (r *recorder) record(c call, answer []byte, err error) {
	r.calls = append(r.calls, c)
	fmt.Fprintf(r.hash, "%t %t %d %d %s", c.Reads, err == nil, len(c.Path), len(answer), c.Path)
	r.hash.Write(answer)
}

// repeat makes the calls of another recording, and reports whether it got to their end. It stops
// at a kustomization that has changed. The calls after it may be for folders that are no longer
// part of the build, and reading their kustomizations could start a download.
func (r *recorder) repeat(calls []call) bool {
	for _, c := range calls {
		path := c.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.top, path)
		}
		// The answers, and the errors too, go into the digest.
		if c.Reads {
			_, _ = r.ReadFile(path)
		} else {
			_, _, _ = r.CleanedAbs(path)
		}
		repeated := r.calls[len(r.calls)-1] // Either method has just recorded a call.
		if repeated.Checksum != c.Checksum {
			return false
		}
	}
	return true
}

// digest returns the hash of the request, and of all calls so far with their answers.
func (r *recorder) digest() digest { return digest(r.hash.Sum(nil)) }

// relativeTo makes a clean, absolute path relative to a folder. A path outside the folder stays absolute.
func relativeTo(top, path string) string {
	if path == top {
		return "."
	}
	return strings.TrimPrefix(path, top+string(filepath.Separator))
}
