package kustomize

import (
	"crypto/rand"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"berth.fn/berth/fn/internal/resource"
	"berth.fn/berth/fn/internal/yamledit"
)

// kustomize strips its record of earlier names from its output, so the build
// copies it to these annotations first.
const (
	keptNames      = "berth.fn/previousNames"
	keptNamespaces = "berth.fn/previousNamespaces"
)

// A patch's target also matches the name and namespace that a resource first had,
// which a canary shares with its original. While berth's patches run, these
// annotations hold the present ones.
const (
	presentName      = "berth.fn/name"
	presentNamespace = "berth.fn/namespace"
)

func annotation(key string) string { return child("/metadata/annotations", key) }

func copyOp(from, key string) *yamledit.Node {
	return textMap("op", "copy", "from", from, "path", annotation(key))
}

func removeOp(path string) *yamledit.Node { return textMap("op", "remove", "path", path) }

func patchAll(ops ...*yamledit.Node) *yamledit.Node { return patch(textMap("kind", ".*"), ops...) }

// keepNames relies on a JSON patch to note the current name before it runs,
// so that there is something to copy in every resource.
func keepNames() *yamledit.Node {
	return patchAll(copyOp(annotation(resource.PreviousNames), keptNames), copyOp(annotation(resource.PreviousNamespaces), keptNamespaces))
}

// identified surrounds the results of patchTo with what their targets need.
func identified(patches []*yamledit.Node) []*yamledit.Node {
	if patches == nil {
		return nil
	}
	mark := patchAll(copyOp("/metadata/name", presentName), copyOp("/metadata/namespace", presentNamespace))
	unmark := patchAll(removeOp(annotation(presentName)), removeOp(annotation(presentNamespace)))
	return append(append([]*yamledit.Node{mark}, patches...), unmark)
}

// patchTo returns the transformer that gives a resource new content.
func patchTo(r *resource.Resource, name string, after *yamledit.Node) *yamledit.Node {
	// A value that no selector can hold, such as ${placeholder}, goes by its pattern alone.
	var selector []string
	namespace := ""
	switch {
	case r.Namespace == "":
		selector = append(selector, presentNamespace+" in (null,)") // as an absent one is copied
	case validation.IsValidLabelValue(r.Namespace) == nil:
		selector = append(selector, presentNamespace+"="+r.Namespace)
	default:
		namespace = regexp.QuoteMeta(r.Namespace) + "|_non_namespaceable_"
	}
	if validation.IsValidLabelValue(name) == nil {
		selector = append(selector, presentName+"="+name)
	}
	// An empty pattern would match every group.
	target := textMap("group", "("+regexp.QuoteMeta(r.Group)+")", "version", r.Version, "kind", r.Kind,
		"name", regexp.QuoteMeta(name), "namespace", namespace, "annotationSelector", strings.Join(selector, ","))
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
		ops = append(ops, removeOp(path))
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
