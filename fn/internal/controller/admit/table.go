package admit

import (
	"slices"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Request is an object on its way into the cluster.
type Request struct {
	Object *resource.Resource
	// Old is the stored object that it replaces, or nil if it is being created.
	Old *resource.Resource
	// FieldManager is the one that the client has named, if any.
	FieldManager string
}

// Action is what a request gets.
type Action string

// The actions. Their names appear in logs and metrics.
const (
	// Skip leaves an object to the controller that owns it. That controller would
	// otherwise see a difference from its template, and make copies without end.
	Skip Action = "skip"
	// Restore gives a Job or a Pod the edits that it had, since most of its spec
	// is immutable.
	Restore Action = "restore"
	// Refresh applies the policy, and moves the scheduled pins.
	Refresh Action = "refresh"
	// Keep changes nothing, so that labelling or scaling never restarts a pod.
	Keep Action = "keep"
	// Apply applies the policy. A tag that the old object had keeps its digest.
	Apply Action = "apply"
)

// Action returns what the request gets.
func (r Request) Action() Action {
	switch {
	case ControllerOf(r.Object) != nil:
		return Skip
	case r.Old == nil:
		return Apply
	case KindOf(r.Object).immutable:
		return Restore
	case r.changesPods():
		return Apply
	}
	if value := r.Object.Annotations.Get(RefreshAnnotation); value != "" && value != r.Old.Annotations.Get(RefreshAnnotation) {
		return Refresh
	}
	return Keep
}

// changesPods reports whether an update changes the pods' spec. In a kind that
// is not built in, anything outside metadata and status may be part of that.
func (r Request) changesPods() bool {
	pods := func(n *yamledit.Node) *yamledit.Node {
		if spec := KindOf(r.Object).podSpec(n); spec != nil {
			return spec.Node
		}
		return n.With("metadata", nil).With("status", nil)
	}
	return !yamledit.Equal(pods(r.Object.Node), pods(r.Old.Node))
}

// withNewImages returns the containers of an update that are new or have another image.
func (r Request) withNewImages() []container {
	kind := KindOf(r.Object)
	old := kind.containers(r.Old.Node)
	return slices.DeleteFunc(kind.containers(r.Object.Node), func(c container) bool {
		return slices.ContainsFunc(old, func(o container) bool { return o.imageText() == c.imageText() && o.at.String() == c.at.String() })
	})
}

// ControllerOf returns the type and name of the object that controls r, or nil.
func ControllerOf(r *resource.Resource) *resource.Resource {
	for _, ref := range r.Node.Get("metadata").Get("ownerReferences").Items() {
		if fieldpath.Text(ref.Get("controller")) == "true" {
			owner := resource.New(ref)
			owner.Name, owner.Namespace = fieldpath.NameOf(ref), r.Namespace
			return owner
		}
	}
	return nil
}
