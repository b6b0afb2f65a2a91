// Package resource reads the kind, name and labels of a Kubernetes resource, and which file it
// came from.
package resource

import (
	"cmp"
	"iter"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Group and APIVersion are those of berth's own kinds.
const (
	Group      = "berth.fn"
	APIVersion = Group + "/v1"
)

// ListKind is the kind of a function's input and output.
const ListKind = "ResourceList"

// LocalConfig is the annotation that keeps a resource out of the cluster.
const LocalConfig = "config.kubernetes.io/local-config"

// The annotations in which kustomize keeps a resource's earlier identities,
// oldest first and separated by commas.
const (
	PreviousNames      = "internal.config.kubernetes.io/previousNames"
	PreviousNamespaces = "internal.config.kubernetes.io/previousNamespaces"
)

const defaultNamespace = "default"

// Origin is the place of a document in a file. The zero value is unknown.
type Origin struct {
	File  string
	Index int
}

// Resource is a document, with the fields that identify it.
type Resource struct {
	Node *yamledit.Node
	Origin

	APIVersion, Group, Version, Kind string
	// Name is the generateName of a resource that has no name.
	Name, Namespace     string
	Labels, Annotations Strings
	Former              Former
	// Encrypted says that sops has encrypted the document, so that it must not change.
	Encrypted bool
	// Patch says that a kustomization is known to use the resource's file as a patch.
	Patch bool
	// Release is the HelmRelease whose chart rendered the resource, if one did.
	Release *Resource
}

// Former holds the names and namespaces that a resource had before kustomize
// changed them.
type Former struct {
	Names      []string `json:"formerNames,omitempty"`
	Namespaces []string `json:"formerNamespaces,omitempty"`
}

// New reads a document. Whatever is missing or malformed reads as empty. The
// origin is the one that kpt's annotations give.
func New(n *yamledit.Node) *Resource {
	meta := n.Get("metadata")
	r := &Resource{
		Node:        n,
		APIVersion:  fieldpath.Text(n.Get("apiVersion")),
		Kind:        fieldpath.Text(n.Get("kind")),
		Name:        cmp.Or(fieldpath.NameOf(meta), fieldpath.Text(meta.Get("generateName"))),
		Namespace:   fieldpath.Text(meta.Get("namespace")),
		Labels:      Strings{meta.Get("labels")},
		Annotations: Strings{meta.Get("annotations")},
		Encrypted:   n.Get("sops").Kind() == yamledit.Mapping,
	}
	r.Version = r.APIVersion
	if group, version, ok := strings.Cut(r.APIVersion, "/"); ok {
		r.Group, r.Version = group, version
	}
	r.File = cmp.Or(r.Annotations.Get("internal.config.kubernetes.io/path"), r.Annotations.Get("config.kubernetes.io/path"))
	if r.File != "" {
		r.Index, _ = strconv.Atoi(cmp.Or(r.Annotations.Get("internal.config.kubernetes.io/index"), r.Annotations.Get("config.kubernetes.io/index")))
	}
	r.Former = FormerOf(r.Annotations.Get(PreviousNames), r.Annotations.Get(PreviousNamespaces), r.Name, r.Namespace)
	return r
}

// FormerOf reads the values of kustomize's annotations, for a resource that has
// the given name and namespace now.
func FormerOf(names, namespaces, name, namespace string) Former {
	return Former{Names: others(names, name), Namespaces: others(namespaces, cmp.Or(namespace, defaultNamespace))}
}

func others(list, current string) []string {
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		if name != "" && name != current && name != "_non_namespaceable_" && (names == nil || name != names[len(names)-1]) {
			names = append(names, name)
		}
	}
	return names
}

// EffectiveNamespace returns the namespace, which is "default" if none is given.
func (r *Resource) EffectiveNamespace() string { return cmp.Or(r.Namespace, defaultNamespace) }

// MayBeIn reports whether the resource may end up in the namespace that another one states.
// Either may have none, and get it as it is applied.
func (r *Resource) MayBeIn(namespace string) bool {
	return r.Namespace == namespace || r.Namespace == "" || namespace == ""
}

// Names returns the name, then the former ones.
func (r *Resource) Names() []string { return append([]string{r.Name}, r.Former.Names...) }

// IsKRM reports whether the document has an apiVersion and a kind.
func (r *Resource) IsKRM() bool { return r.APIVersion != "" && r.Kind != "" }

// IsList reports whether the document only wraps other resources.
func (r *Resource) IsList() bool {
	return strings.HasSuffix(r.Kind, "List") && r.Node.Get("items") != nil
}

// Members returns the items of a List. The API server prints a typed list, such as a PodList,
// without a kind on its items, so they take it from the list.
func (r *Resource) Members() []*Resource {
	items := r.Node.Get("items").Items()
	members := make([]*Resource, len(items))
	for i, n := range items {
		m := New(n)
		m.Encrypted, m.Patch = m.Encrypted || r.Encrypted, r.Patch
		if m.File == "" {
			m.Origin = r.Origin
		}
		if m.APIVersion == "" && m.Kind == "" && r.Kind != ListKind {
			m.APIVersion, m.Group, m.Version, m.Kind = r.APIVersion, r.Group, r.Version, strings.TrimSuffix(r.Kind, "List")
		}
		members[i] = m
	}
	return members
}

// As returns a copy of r whose Node is n. Its name and other fields are not read again.
func (r *Resource) As(n *yamledit.Node) *Resource {
	other := *r
	other.Node = n
	return &other
}

// Reread is As for a node with other metadata.
func (r *Resource) Reread(n *yamledit.Node) *Resource {
	other, read := r.As(n), New(n)
	other.Name, other.Namespace, other.Labels, other.Annotations = read.Name, read.Namespace, read.Labels, read.Annotations
	return other
}

// IsLocal reports whether the resource configures a tool and never reaches a
// cluster.
func (r *Resource) IsLocal() bool {
	switch r.Group {
	case Group, "kpt.dev", "kustomize.config.k8s.io":
		return true
	}
	return r.IsMarkedLocal()
}

// IsMarkedLocal reports whether the LocalConfig annotation makes kustomize leave the
// resource out of its output.
func (r *Resource) IsMarkedLocal() bool {
	local, ok := r.Annotations.Lookup(LocalConfig)
	return ok && local != "false"
}

// Marker returns the annotation with the given key or, failing that, the label. A chart's
// resource falls back to its release.
func (r *Resource) Marker(key string) (string, bool) {
	if value, ok := r.Annotations.Lookup(key); ok {
		return value, true
	}
	if value, ok := r.Labels.Lookup(key); ok || r.Release == nil {
		return value, ok
	}
	return r.Release.Marker(key)
}

// String returns Kind/name, or Kind/namespace/name.
func (r *Resource) String() string {
	s := cmp.Or(r.Kind, "document")
	for _, part := range []string{r.Namespace, r.Name} {
		if part != "" {
			s += "/" + part
		}
	}
	return s
}

// Strings is a map of labels or annotations. It implements apimachinery's
// labels.Labels.
type Strings struct{ node *yamledit.Node }

// Lookup returns a value and whether it is there.
func (s Strings) Lookup(key string) (string, bool) {
	n := s.node.Get(key)
	return fieldpath.Text(n), n != nil
}

// Has reports whether the key is there.
func (s Strings) Has(key string) bool { return s.node.Get(key) != nil }

// Get returns a value, or "".
func (s Strings) Get(key string) string { return fieldpath.Text(s.node.Get(key)) }

// All yields each key with its value.
func (s Strings) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for key, value := range s.node.Fields() {
			if !yield(key, fieldpath.Text(value)) {
				return
			}
		}
	}
}
