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
	// FieldManager is the name that the client has given itself in the options of an update, or "".
	FieldManager string
}

// IsCreate reports whether the request creates the object, and so has no Old.
func (r Request) IsCreate() bool { return r.Old == nil }

// Action is what the webhook does with a request.
type Action string

// The actions. Their names appear in logs and metrics.
const (
	// Skip changes nothing in an object that a controller owns, such as a Deployment's ReplicaSet.
	// That controller would otherwise see a difference from its template, and make copies without end.
	Skip Action = "skip"
	// Restore repeats the earlier edits of a Job or a Pod and makes no new ones, because most of
	// their spec is immutable.
	Restore Action = "restore"
	// Refresh applies the policy, and moves the scheduled pins.
	Refresh Action = "refresh"
	// Keep changes nothing, so that labelling or scaling never restarts a pod.
	Keep Action = "keep"
	// Apply applies the policy. A tag that the old object had keeps its digest.
	Apply Action = "apply"
)

// Action returns what the webhook does with the request.
func (r Request) Action() Action {
	switch {
	case ControllerOf(r.Object) != nil:
		return Skip
	case r.IsCreate():
		return Apply
	case KindOf(r.Object).immutable:
		return Restore
	case r.changesPods():
		return Apply
	case r.asksForRefresh():
		return Refresh
	}
	return Keep
}

// asksForRefresh reports whether an update gives the refresh annotation a new value.
func (r Request) asksForRefresh() bool {
	value := r.Object.Annotations.Get(RefreshAnnotation)
	return value != "" && value != r.Old.Annotations.Get(RefreshAnnotation)
}

// changesPods reports whether an update changes the pods' spec.
func (r Request) changesPods() bool {
	kind := KindOf(r.Object)
	return !yamledit.Equal(kind.podFields(r.Object.Node), kind.podFields(r.Old.Node))
}

// containersWithNewImages returns the containers of an update that are new or have another image.
func (r Request) containersWithNewImages() []container {
	kind := KindOf(r.Object)
	oldContainers := kind.containers(r.Old.Node)
	var changed []container
	for _, c := range kind.containers(r.Object.Node) {
		isSame := func(old container) bool { return old.imageText() == c.imageText() && old.at.String() == c.at.String() }
		if !slices.ContainsFunc(oldContainers, isSame) {
			changed = append(changed, c)
		}
	}
	return changed
}

// ControllerOf returns the owner that r's ownerReferences mark as its controller, or nil. The result
// has only a type, a name and a namespace.
func ControllerOf(r *resource.Resource) *resource.Resource {
	for _, ref := range r.Node.Get("metadata").Get("ownerReferences").Items() {
		if fieldpath.Text(ref.Get("controller")) == "true" {
			owner := resource.New(ref)
			owner.Name = fieldpath.NameOf(ref)
			owner.Namespace = r.Namespace
			return owner
		}
	}
	return nil
}
