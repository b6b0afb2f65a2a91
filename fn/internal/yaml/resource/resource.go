// Package resource reads the kind, name and labels of a Kubernetes resource, and which file it
// came from.
package resource

import (
	"cmp"
	"strings"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Group and APIVersion are those of berth's own kinds.
const (
	Group      = "berth.fn"
	APIVersion = Group + "/v1"
)

// LocalConfig is the annotation that keeps a resource out of the cluster.
const LocalConfig = "config.kubernetes.io/local-config"

// DefaultNamespace is the namespace of a resource that gets none.
const DefaultNamespace = "default"

// Origin is the place of a document in a file. The zero value is unknown.
type Origin struct {
	File string
	// Index is the document's position in the file, from 0.
	Index int
	// Document is the resource as it stands in the file, whatever kustomize or berth has made of
	// it since. Its lines are the file's. It is nil if berth has not read the file itself.
	Document *yamledit.Node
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
	// Release is the HelmRelease whose chart rendered the resource, or the object that an operator
	// makes it of. It is nil for a resource in a file.
	Release *Resource
	// Set is the ApplicationSet that has made the resource, if one has.
	Set *Resource
	// Secrets is set for a resource that has values from a Secret, such as a HelmRelease and its chart's resources.
	Secrets *Secrets
	// Assumed says that the resource is a stand-in, which the policy gives for one in the cluster.
	Assumed bool
	// Unfilled says why a deployer's ${variables} are still in the resource, if berth lacks their values.
	Unfilled *problem.Error
	// Applied has the resource's metadata for each cluster, if some deployer changes that after the build.
	// Its name and its namespace as built are former ones there.
	Applied []*Resource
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
		Labels:      Strings{node: meta.Get("labels")},
		Annotations: Strings{node: meta.Get("annotations")},
		Encrypted:   n.Get("sops").Kind() == yamledit.Mapping,
	}
	r.Version = r.APIVersion
	if group, version, ok := strings.Cut(r.APIVersion, "/"); ok {
		r.Group, r.Version = group, version
	}
	r.Origin = originInKpt(r.Annotations)
	r.Former = FormerOf(r.Annotations.Get(PreviousNames), r.Annotations.Get(PreviousNamespaces), r.Name, r.Namespace)
	return r
}

// EffectiveNamespace returns the namespace, which is "default" if none is given.
func (r *Resource) EffectiveNamespace() string { return cmp.Or(r.Namespace, DefaultNamespace) }

// MayBeIn reports whether the resource may end up in the namespace that another one states.
// Either may have none, and get it as it is applied.
func (r *Resource) MayBeIn(namespace string) bool {
	return r.Namespace == namespace || r.Namespace == "" || namespace == ""
}

// Names returns the name, then the former ones.
func (r *Resource) Names() []string { return append([]string{r.Name}, r.Former.Names...) }

// IsKptfile reports whether the resource describes a kpt package.
func (r *Resource) IsKptfile() bool { return r.Group == "kpt.dev" && r.Kind == "Kptfile" }

// IsKRM reports whether the document has an apiVersion and a kind.
func (r *Resource) IsKRM() bool { return r.APIVersion != "" && r.Kind != "" }

// As returns a copy of r whose Node is n. Its name and other fields are not read again.
func (r *Resource) As(n *yamledit.Node) *Resource {
	other := *r
	other.Node = n
	return &other
}

// Reread is like As, but takes the name, namespace, labels and annotations from n.
func (r *Resource) Reread(n *yamledit.Node) *Resource {
	read := New(n)
	other := r.As(n)
	other.Name = read.Name
	other.Namespace = read.Namespace
	other.Labels = read.Labels
	other.Annotations = read.Annotations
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

// EnabledMarker excludes a resource if it is "false", and opts it in if it is "true".
const EnabledMarker = "berth.fn/enabled"

// Marker returns the annotation with the given key or, failing that, the label. A chart's
// resource falls back to its release.
func (r *Resource) Marker(key string) (string, bool) {
	if value, ok := r.Annotations.Lookup(key); ok {
		return value, true
	}
	if value, ok := r.Labels.Lookup(key); ok {
		return value, true
	}
	if r.Release == nil {
		return "", false
	}
	return r.Release.Marker(key)
}

// VariesByCluster reports whether the resource, or one that it comes from, has Applied.
func (r *Resource) VariesByCluster() bool {
	return r.Applied != nil || r.Release != nil && r.Release.VariesByCluster()
}

// IsOfChart reports whether a chart has rendered the resource.
func (r *Resource) IsOfChart() bool { return r.Release != nil && r.Release.Kind == "HelmRelease" }

// Outermost returns the resource in a file that this one comes from, which may be itself.
func (r *Resource) Outermost() *Resource {
	if r.Release == nil {
		return r
	}
	return r.Release.Outermost()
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

// ID tells the resource from all others in one build or one cluster. It is not for printing.
func (r *Resource) ID() string { return r.APIVersion + " " + r.String() }
