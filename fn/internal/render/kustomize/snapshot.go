package kustomize

import (
	"errors"
	"fmt"

	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// snapshot holds the resources as they are at a position in a build, which is just before one of the
// transformers or after the last.
type snapshot struct {
	*files.File
	findings
	// printed[i] has the text and the former names of File.Resources[i].
	printed []resourceText
	// unprinted holds the local config, which kustomize drops from its output. lacksLocalConfig says
	// that some of it could not be read.
	unprinted        []patch.Change
	lacksLocalConfig bool
	// stopped says that berth made the run fail, and not kustomize.
	stopped bool
}

// snapshot returns the resources at a position. Even on an error, it returns a snapshot with the findings.
//
// It tries again with other settings, which then hold for the rest of the build, if a kustomization
// turns out to replace the schema, or if a run with downloaded manifests fails.
func (b *builder) snapshot(at position) (*snapshot, error) {
	s, err := b.recallOrRun(at)
	// A nested run cannot take another lock on the schema, so it leaves that to the outermost run.
	if errors.Is(err, errOwnSchema) && !b.holdsSchema() {
		b.ownSchema = true
		s, err = b.recallOrRun(at)
	}
	if err != nil && s.hasDownloads && !s.stopped {
		// The error may be about a downloaded file, and has to name its entry in the kustomization.
		b.keepURLs = true
		return b.recallOrRun(at)
	}
	return s, err
}

// recallOrRun takes kustomize's output from the cache, or else runs kustomize.
func (b *builder) recallOrRun(at position) (*snapshot, error) {
	req := b.newRequest(at)

	// Repeating the recorded calls leaves the same findings in fs as a run would.
	fs := b.newReplay(at)
	traced := &trace{FileSystem: fs, reader: b.reader}
	out := b.cache.recall(req, traced)
	if out != nil && fs.err == nil {
		b.refusal = fs.refusal
		out.repeatWarnings()
		return b.newSnapshot(fs.findings, out, traced)
	}

	fs = b.newRewriter(at)
	traced = &trace{FileSystem: fs, reader: b.reader}
	recording := newRecorder(traced, req)
	out = b.run(recording, at.root)
	if fs.err != nil {
		// kustomize would only say that it found no kustomization.
		return &snapshot{findings: fs.findings, stopped: true}, fs.err
	}
	// A replay cannot call Options.Run, so a run that has called it is not kept.
	if !fs.ranTransformer {
		out.Warnings = recording.deprecations()
		b.cache.keep(recording, out)
	}
	return b.newSnapshot(fs.findings, out, traced)
}

// newSnapshot parses kustomize's output, or explains its failure.
func (b *builder) newSnapshot(found findings, out *output, traced *trace) (*snapshot, error) {
	s := &snapshot{findings: found, printed: out.Printed, lacksLocalConfig: out.LacksLocalConfig}
	if out.failure != nil {
		return s, traced.explain(out.failure)
	}
	var err error
	s.File, err = b.cache.texts.parse(out.Printed)
	if err != nil {
		return s, err
	}
	for i, r := range s.Resources {
		h := out.Printed[i].History
		// A generated Secret keeps the hash in its name, because imagePullSecrets refer to it by that name.
		if r.Kind != "Secret" {
			r.Name = h.unhashed(r)
		}
		r.Former = resource.FormerOf(h.Names, h.Namespaces, r.Name, r.Namespace)
	}
	for _, local := range out.Unprinted {
		s.addUnprinted(local)
	}
	return s, nil
}

// changes returns, for each resource, the edits that turn it into the node of edited with the same index.
func (s *snapshot) changes(edited []*yamledit.Node) []patch.Change {
	changes := make([]patch.Change, len(s.Resources))
	for i, r := range s.Resources {
		h := s.printed[i].History
		c := patch.Change{Resource: r.As(r.Node), Edits: patch.Diff(r.Node, edited[i])}
		c.Resource.Name = h.unhashed(r)
		c.FirstName, c.FirstNamespace = h.first(r)
		changes[i] = c
	}
	return changes
}

// patchesTo returns the configs of transformers that give the resources new content.
func (s *snapshot) patchesTo(edited []*yamledit.Node, at position) ([]*yamledit.Node, error) {
	configs, refusals := patch.Untested(s.changes(edited), fmt.Sprintf("berth.%d.", at.step))
	if refusals != nil {
		first := refusals[0]
		return nil, problem.Errorf("berth cannot follow the build of %s, because %s", s.Resources[first.Change], first.Reason).Fix("rename it")
	}
	return configs, nil
}
