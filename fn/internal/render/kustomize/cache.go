package kustomize

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/render/files"
)

// This file lets a build skip kustomize if kustomize has had the same input before.
//
// kustomize gets its input by calling the file system, and equal answers lead it to equal
// calls and to equal output. So each run is recorded, and its output is kept under a digest of
// all its calls and their answers. A later build makes the recorded calls again, without
// kustomize. If the digest comes out the same, so would the output.
//
// berth rewrites each kustomization while kustomize reads it, and the recording has the rewritten
// text. So the digest covers the deployment, the overlay and the other options without naming them.
// Repeating the calls also repeats the rewriting, and so collects the same findings as a run.
//
// Finding an output takes two look-ups:
//
//	request (folder, options, kustomization)  gives  the calls of the last such run
//	digest of those calls and their answers   gives  the output
//
// The first look-up is only a guess. If it gives the wrong calls, the second finds nothing.

// Cache holds what the builds of one command share: the files that they have read or downloaded,
// and the output of kustomize. It is safe for concurrent use. It sees each file as it was when
// it was first read, so make a new one after writing files.
type Cache struct {
	reader    reader
	texts     texts
	downloads downloads
	commits   commits
	unpacked  *unpacked
	scans     memo.Map[scanKey, Scanned]
	// secrets holds the answers of secretsIn.
	secrets memo.Map[string, secrets]
	// store keeps runs for later commands. It is nil if there is no place for them.
	store *store

	mu      sync.Mutex
	calls   map[memoryKey][]call
	outputs map[memoryKey]*output
}

// memoryKey identifies the calls or the output of a run in memory. Unlike a key of the store, it
// includes the top of the checkout, because memory also holds runs that are not hermetic.
type memoryKey struct {
	top string
	key digest
}

// digest is a SHA-256 hash.
type digest [sha256.Size]byte

// NewCache returns the cache for one command. It keeps builds in the user's cache folder, if
// there is one, and finds those of earlier commands there.
func NewCache() *Cache {
	return newCache(userStore())
}

func newCache(s *store) *Cache {
	return &Cache{store: s, unpacked: &unpacked{}, calls: map[memoryKey][]call{}, outputs: map[memoryKey]*output{}}
}

// request identifies a run of kustomize, as far as that is possible before it starts.
type request struct {
	// top is the folder to which the recorded paths are relative, so that another checkout can use them.
	top string
	key digest
}

func (r request) memoryKey() memoryKey { return memoryKey(r) }

// newRequest describes the run of kustomize up to a position.
func (b *builder) newRequest(at position) request {
	top := b.reader.topOf(at.root)
	hash := sha256.New()

	// These options reach kustomize by other ways than the file system, so the recording misses them.
	fmt.Fprintln(hash, b.EnableHelm, b.EnableAlphaPlugins, b.EnableExec, b.Unrestricted, b.ownSchema, b.Deployment.extendsSchema())
	fmt.Fprintf(hash, "%q\n", relativeTo(top, at.root))

	// The recording covers the rest. It is in the key so that each way of building a folder keeps
	// its own list of calls.
	fmt.Fprintln(hash, b.Uncompiled, b.keepGenerated, b.keepURLs)
	for _, path := range slices.Sorted(maps.Keys(b.Overlay)) {
		fmt.Fprintf(hash, "%q\n", relativeTo(top, path))
	}
	fs := b.newReplay(at)
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		data, _ := fs.ReadFile(filepath.Join(at.root, name)) // The run reports an error.
		hash.Write(data)
	}
	return request{top: top, key: digest(hash.Sum(nil))}
}

// topOf returns the top of the git repository that dir lies in. If there is no such repository, it
// returns the nearest folder that holds both dir and the current folder.
func (rd *reader) topOf(dir string) string {
	for up := dir; up != filepath.Dir(up); up = filepath.Dir(up) {
		if rd.locate(filepath.Join(up, ".git")).exists {
			return up
		}
	}
	top := rd.resolve(".")
	for !files.IsWithin(dir, top) && top != filepath.Dir(top) {
		top = filepath.Dir(top)
	}
	return top
}

// recall returns the output of an earlier run that got the answers which fs gives now, or nil.
// It reads from fs even if it returns nil, so a run of kustomize needs a fresh fs.
func (c *Cache) recall(req request, fs *trace) *output {
	calls := c.callsOf(req.memoryKey())
	if calls == nil {
		return nil
	}
	replay := newRecorder(fs, req)
	if !replay.repeat(calls) {
		return nil
	}
	return c.outputOf(replay)
}

// callsOf returns the calls of the last run for a request, from memory or the store, or nil.
func (c *Cache) callsOf(id memoryKey) []call {
	c.mu.Lock()
	calls := c.calls[id]
	c.mu.Unlock()
	if calls == nil && !c.store.load(id.key, &calls) {
		return nil
	}
	return calls
}

// outputOf returns the output of the run that made the same calls and got the same answers, or nil.
func (c *Cache) outputOf(replay *recorder) *output {
	id := memoryKey{top: replay.top, key: replay.digest()}
	c.mu.Lock()
	out := c.outputs[id]
	c.mu.Unlock()
	if out != nil {
		return out
	}
	var stored storedOutput
	if !c.store.load(id.key, &stored) {
		return nil
	}
	out = stored.fillGaps(replay.served)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outputs[id] = out
	return out
}

// keep holds the output of a run in memory for the rest of the command. It also stores the output for
// later commands if the run succeeded, is hermetic, and the values of its Secrets can be cut out.
func (c *Cache) keep(run *recorder, out *output) {
	input := run.digest()
	c.mu.Lock()
	c.calls[run.memoryKey()] = run.calls
	c.outputs[memoryKey{top: run.top, key: input}] = out
	c.mu.Unlock()

	if c.store == nil || out.failure != nil {
		return
	}
	if out.hadStraySchema || !run.isHermetic() {
		return
	}
	stored := c.withoutSecrets(run, out)
	if stored != nil {
		c.store.save(input, stored)
		c.store.save(run.key, run.calls)
	}
}
