package kustomize

import (
	"cmp"
	"fmt"
	"strings"

	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// kustomize notes a resource's former names in annotations, but removes those from
// its output. So the build first copies them to these.
const (
	keptNames      = "berth.fn/previousNames"
	keptNamespaces = "berth.fn/previousNamespaces"
)

// keepNames holds the transformers that do so, for each resource that has been
// renamed or is about to get a hash.
var keepNames = copyNames("renamed", resource.PreviousNames) + "---\n" +
	copyNames("hashed", "internal.config.kubernetes.io/needsHashSuffix,!"+keptNames)

// copyNames relies on kustomize to add the current name to the former ones before
// it runs a JSON patch.
//
// The target's kind matches all but CustomResourceDefinition, by its length and first
// letter. A JSON patch rounds integers above 2^53, and CRDs are where those occur.
func copyNames(name, selector string) string {
	pointer := func(key string) string { return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1") }
	return fmt.Sprintf(`apiVersion: builtin
kind: PatchTransformer
metadata: {name: berth.keep-names.%s}
target: {kind: ".{0,23}|[^C].*|.{25,}", annotationSelector: %q}
patch: '[{"op": "copy", "from": %q, "path": %q}, {"op": "copy", "from": %q, "path": %q}]'
`, name, selector, pointer(resource.PreviousNames), pointer(keptNames), pointer(resource.PreviousNamespaces), pointer(keptNamespaces))
}

// history holds the values of those annotations for one resource.
type history struct{ names, namespaces string }

// first returns the name and the namespace that a resource has in its file.
func (h history) first(r *resource.Resource) (name, namespace string) {
	name, _, _ = strings.Cut(h.names, ",")
	namespace, _, _ = strings.Cut(h.namespaces, ",")
	return cmp.Or(name, r.Name), cmp.Or(namespace, r.EffectiveNamespace())
}

// unhashed returns a resource's name without the hash that a generator appends.
func (h history) unhashed(r *resource.Resource) string {
	return cmp.Or(h.names[strings.LastIndexByte(h.names, ',')+1:], r.Name)
}

// Lists returns the paths that the kustomizations in the build have under resources.
func (r *Result) Lists() []string { return r.input.resourceFiles }

// Origins returns the file that each of File's resources comes from. It is the zero
// value for a generated resource, and where several files could be meant.
func (r *Result) Origins() []resource.Origin {
	type id struct{ group, kind, name, namespace string }
	found := map[id]resource.Origin{}
	for _, path := range r.input.resourceFiles {
		for _, doc := range documentsIn(files.Relative(path)) {
			members := []*resource.Resource{doc}
			if doc.IsList() {
				members = doc.Members()
			}
			for _, m := range members {
				key := id{m.Group, m.Kind, m.Name, m.EffectiveNamespace()}
				if other, taken := found[key]; taken && other != doc.Origin {
					found[key] = resource.Origin{}
				} else {
					found[key] = doc.Origin
				}
			}
		}
	}
	origins := make([]resource.Origin, len(r.File.Resources))
	for i, built := range r.File.Resources {
		name, namespace := r.input.histories[i].first(built)
		origins[i] = cmp.Or(found[id{built.Group, built.Kind, name, namespace}], found[id{built.Group, built.Kind, name, built.EffectiveNamespace()}])
	}
	return origins
}
