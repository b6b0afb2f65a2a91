package kustomize

import (
	"bytes"
	"fmt"
	"slices"

	kresource "sigs.k8s.io/kustomize/api/resource"

	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// After the last transformer, kustomize drops the local config, points references at renamed
// resources and fills in vars. So a transformer meets other resources than those that are printed.

// keptLocal marks a resource that kustomize would have dropped.
const keptLocal = "berth.fn/local"

// keepLocal holds the transformer that keeps the local config in the output, under that mark.
// It is no JSON patch, since local config need not be expressible in JSON.
var keepLocal = fmt.Sprintf(`apiVersion: builtin
kind: ReplacementTransformer
metadata: {name: berth.keep-local}
replacements:
- sourceValue: kept
  targets:
  - select: {annotationSelector: "%[1]s,%[1]s!=false"}
    fieldPaths: ["metadata.annotations.[%[2]s]"]
    options: {create: true}
- sourceValue: "false"
  targets:
  - select: {annotationSelector: %[2]q}
    fieldPaths: ["metadata.annotations.[%[1]s]"]
`, resource.LocalConfig, keptLocal)

// readUnprinted takes over a resource that keepLocal has kept. One that berth cannot read is
// no reason to fail, since it is never edited.
func (s *snapshot) readUnprinted(r *kresource.Resource, h history) {
	text, err := r.RNode.String()
	if err != nil {
		s.hasUnread = true
		return
	}
	f, err := files.Parse("", []byte(text))
	if err != nil {
		s.hasUnread = true
		return
	}
	for _, local := range f.Resources {
		local.Name = h.unhashed(local)
		c := patch.Change{Resource: local, Unprinted: true}
		c.FirstName, c.FirstNamespace = h.first(local)
		s.unprinted = append(s.unprinted, c)
	}
}

// Unprinted returns a change without edits for each resource that the transformers meet, and
// that kustomize then drops.
func (r *Result) Unprinted() []patch.Change { return r.input.unprinted }

// ShowsInputOf reports whether File and Unprinted show all that some transformers depend on, if
// those run last. If not, only a build with them tells whether they work.
func (r *Result) ShowsInputOf(transformers []byte) bool {
	if r.input.inspectsOutput || r.input.hasUnread {
		return false
	}
	return !slices.ContainsFunc(r.File.Resources, func(built *resource.Resource) bool {
		isRenamed := built.Former.Names != nil || hasHash(built)
		return isRenamed && bytes.Contains(transformers, []byte(built.Node.Get("metadata").Get("name").Text()))
	})
}
