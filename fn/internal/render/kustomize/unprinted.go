package kustomize

import (
	"bytes"
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// This file keeps the local config, which is the resources that are annotated with
// config.kubernetes.io/local-config. kustomize passes those to each transformer, and then drops them
// from its output. berth has to know them, since the target of a generated patch may match them too.

// keptLocal marks a resource that kustomize would have dropped.
const keptLocal = "berth.fn/local"

// keepLocal holds the transformer that keeps the local config in the output, under that mark.
// It is not a JSON patch, since local config need not be expressible in JSON.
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

// addUnprinted parses a resource that keepLocal has kept, and adds it to the snapshot. A resource that
// does not parse is no reason to fail, since local config is never edited.
func (s *snapshot) addUnprinted(d resourceText) {
	f, err := files.Parse("", []byte(d.Text))
	if err != nil {
		s.lacksLocalConfig = true
		return
	}
	for _, local := range f.Resources {
		local.Name = d.History.unhashed(local)
		c := patch.Change{Resource: local, Unprinted: true}
		c.FirstName, c.FirstNamespace = d.History.first(local)
		s.unprinted = append(s.unprinted, c)
	}
}

// Unprinted returns a change without edits for each resource that the transformers meet, and
// that kustomize then drops.
func (r *Result) Unprinted() []patch.Change { return r.input.unprinted }

// ShowsInputOf reports whether File and Unprinted show all that some transformers depend on, if those
// run last. If not, only a build with the transformers tells whether they work.
//
// After the last transformer, kustomize fills in "vars" and points references at renamed resources.
// So where the transformers mention the final name of a renamed resource, they may meet another name.
func (r *Result) ShowsInputOf(transformers []byte) bool {
	if r.input.inspectsOutput || r.input.lacksLocalConfig {
		return false
	}
	return !slices.ContainsFunc(r.File.Resources, func(built *resource.Resource) bool {
		isRenamed := built.Former.Names != nil || hasHash(built)
		return isRenamed && bytes.Contains(transformers, []byte(built.Node.Get("metadata").Get("name").Text()))
	})
}
