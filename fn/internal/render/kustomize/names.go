package kustomize

import (
	"cmp"
	"fmt"
	"strings"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// This file recovers the names that a resource had before kustomize renamed it.
//
// kustomize notes the former names in annotations, but removes those from its output. So each run
// ends with transformers that copy the annotations. A ConfigMap "env" that gets the prefix "prod-"
// and a hash is printed as "prod-env-5f7k…", with the former names "env,prod-env".

// These annotations hold the copies, as lists with commas, oldest first.
const (
	keptNames      = "berth.fn/previousNames"
	keptNamespaces = "berth.fn/previousNamespaces"
)

// keepNames holds the transformers that copy the annotations, for each resource that has been
// renamed or is about to get a hash.
var keepNames = copyNames("renamed", resource.PreviousNames) + "---\n" +
	copyNames("hashed", "internal.config.kubernetes.io/needsHashSuffix,!"+keptNames)

// copyNames returns a transformer that copies the annotations of the resources that match a selector.
// kustomize adds the current name to the former names before it runs a JSON patch, so the copy ends
// with the name that the resource has before its hash.
//
// A JSON patch rounds integers above 2^53, which occur in CRDs. So the target's kind is a regular
// expression for all kinds but CustomResourceDefinition, which has 24 letters and starts with C.
func copyNames(name, selector string) string {
	pointer := func(key string) string { return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1") }
	return fmt.Sprintf(`apiVersion: builtin
kind: PatchTransformer
metadata: {name: berth.keep-names.%s}
target: {kind: ".{0,23}|[^C].*|.{25,}", annotationSelector: %q}
patch: '[{"op": "copy", "from": %q, "path": %q}, {"op": "copy", "from": %q, "path": %q}]'
`, name, selector, pointer(resource.PreviousNames), pointer(keptNames), pointer(resource.PreviousNamespaces), pointer(keptNamespaces))
}

// history holds the values of keptNames and keptNamespaces for one resource. Both are empty if the
// resource has never been renamed.
type history struct{ Names, Namespaces string }

// first returns the name and the namespace that a resource has in its file.
func (h history) first(r *resource.Resource) (name, namespace string) {
	name, _, _ = strings.Cut(h.Names, ",")
	namespace, _, _ = strings.Cut(h.Namespaces, ",")
	return cmp.Or(name, r.Name), cmp.Or(namespace, r.EffectiveNamespace())
}

// unhashed returns a resource's name without the hash that a generator appends.
func (h history) unhashed(r *resource.Resource) string {
	last := h.Names[strings.LastIndexByte(h.Names, ',')+1:] // Without a comma, this is all of Names.
	return cmp.Or(last, r.Name)
}

// Lists returns the paths that the kustomizations in the build have under "resources".
func (r *Result) Lists() []string { return r.input.resourceFiles }

// Origins returns the file that each of File's resources comes from. It is the zero
// value for a generated resource, and where several files could be meant.
func (r *Result) Origins() []resource.Origin {
	found := r.originsByID()
	origins := make([]resource.Origin, len(r.File.Resources))
	for i, built := range r.File.Resources {
		name, namespace := r.input.printed[i].History.first(built)
		inFirstNamespace := originID{group: built.Group, kind: built.Kind, name: name, namespace: namespace}
		inFinalNamespace := inFirstNamespace
		inFinalNamespace.namespace = built.EffectiveNamespace()
		origins[i] = cmp.Or(found[inFirstNamespace], found[inFinalNamespace])
	}
	return origins
}

// originID identifies a resource as it stands in its file.
type originID struct{ group, kind, name, namespace string }

// originsByID reads the files that the build lists, and returns the origin of each resource in them.
// The origin is the zero value if two documents have the same ID.
func (r *Result) originsByID() map[originID]resource.Origin {
	found := map[originID]resource.Origin{}
	for _, path := range r.input.resourceFiles {
		for _, doc := range r.builder.reader.documentsIn(files.Relative(path)) {
			members := []*resource.Resource{doc}
			if doc.IsList() {
				members = doc.Members()
			}
			for _, m := range members {
				id := originID{group: m.Group, kind: m.Kind, name: m.Name, namespace: m.EffectiveNamespace()}
				other, isTaken := found[id]
				isSameDocument := other.File == doc.File && other.Index == doc.Index
				if isTaken && !isSameDocument {
					found[id] = resource.Origin{}
				} else {
					found[id] = resource.Origin{File: doc.File, Index: doc.Index, Document: m.Document}
				}
			}
		}
	}
	return found
}
