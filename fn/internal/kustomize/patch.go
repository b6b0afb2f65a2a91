package kustomize

import (
	"crypto/rand"
	"regexp"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// kustomize strips its record of earlier names from its output, so the build
// copies it to these annotations first.
const (
	keptNames      = "berth.fn/previousNames"
	keptNamespaces = "berth.fn/previousNamespaces"
)

// keepNames relies on a JSON patch to note the current name before it runs,
// so that there is something to copy in every resource.
func keepNames() *yamledit.Node {
	copyOf := func(from, to string) *yamledit.Node {
		return textMap("op", "copy", "from", child("/metadata/annotations", from), "path", child("/metadata/annotations", to))
	}
	return patch(textMap("kind", ".*"), copyOf(resource.PreviousNames, keptNames), copyOf(resource.PreviousNamespaces, keptNamespaces))
}

// patchTo returns the transformer that gives a resource new content.
func patchTo(r *resource.Resource, name string, after *yamledit.Node) *yamledit.Node {
	target := textMap("group", regexp.QuoteMeta(r.Group), "kind", r.Kind, "name", regexp.QuoteMeta(name), "namespace", r.Namespace)
	before := r.Node
	if meta := before.Get("metadata"); meta.Get("annotations") == nil {
		// Inside the build it has kustomize's own, which must survive.
		before = before.With("metadata", meta.With("annotations", yamledit.Map()))
	}
	return patch(target, diff("", before, after)...)
}

// diff returns the JSON patch operations that lead from one value to another.
func diff(path string, before, after *yamledit.Node) []*yamledit.Node {
	var ops []*yamledit.Node
	switch {
	case yamledit.Equal(before, after), after == nil && before.Kind() == yamledit.Mapping && before.Len() == 0:
	case after == nil:
		ops = append(ops, textMap("op", "remove", "path", path))
	case before == nil:
		ops = append(ops, textMap("op", "add", "path", path).With("value", after))
	case before.Kind() == yamledit.Mapping && after.Kind() == yamledit.Mapping:
		for key, value := range before.Fields() {
			ops = append(ops, diff(child(path, key), value, after.Get(key))...)
		}
		for key, value := range after.Fields() {
			if before.Get(key) == nil {
				ops = append(ops, diff(child(path, key), nil, value)...)
			}
		}
	case before.Kind() == yamledit.Sequence && len(before.Items()) == len(after.Items()):
		for i, item := range before.Items() {
			ops = append(ops, diff(child(path, strconv.Itoa(i)), item, after.Items()[i])...)
		}
	default:
		ops = append(ops, textMap("op", "replace", "path", path).With("value", after))
	}
	return ops
}

func child(pointer, key string) string {
	return pointer + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
}

func patch(target *yamledit.Node, ops ...*yamledit.Node) *yamledit.Node {
	// Transformers are resources too, and so need different names.
	return inline(textMap("apiVersion", "builtin", "kind", "PatchTransformer", "patch", yamledit.List(ops...).JSON()).
		With("metadata", textMap("name", "berth-"+rand.Text())).With("target", target))
}

// inline returns a config as an entry of a kustomization's transformers.
func inline(config *yamledit.Node) *yamledit.Node {
	return yamledit.String(string(yamledit.Encode(config)))
}

// textMap returns a map of alternating keys and values.
func textMap(pairs ...string) *yamledit.Node {
	n := yamledit.Map()
	for i := 0; i < len(pairs); i += 2 {
		n = n.With(pairs[i], yamledit.String(pairs[i+1]))
	}
	return n
}
