package admit

// This file knows where Kubernetes' built-in workloads keep their pods' spec and their images.

import (
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Kind is one of Kubernetes' own kinds that run pods. The zero value stands for
// any other kind.
type Kind struct {
	APIVersion, Kind string
	// Resource is the kind's name in the API's paths.
	Resource string
	// Scheduled says that the schedule moves this kind's pins. That is useful only if a changed
	// template leads to new pods.
	Scheduled bool

	// podSpecKeys lead to the pods' spec.
	podSpecKeys []string
	// immutable says that an update cannot change most of that spec.
	immutable bool
	// hasControllerRevisions says that the kind's history is kept in ControllerRevisions.
	hasControllerRevisions bool
}

var (
	inTemplate    = []string{"spec", "template", "spec"}
	inJobTemplate = []string{"spec", "jobTemplate", "spec", "template", "spec"}
)

// Kinds lists the built-in kinds.
var Kinds = []Kind{
	{APIVersion: "apps/v1", Kind: "Deployment", Resource: "deployments", podSpecKeys: inTemplate, Scheduled: true},
	{APIVersion: "apps/v1", Kind: "StatefulSet", Resource: "statefulsets", podSpecKeys: inTemplate, Scheduled: true, hasControllerRevisions: true},
	{APIVersion: "apps/v1", Kind: "DaemonSet", Resource: "daemonsets", podSpecKeys: inTemplate, Scheduled: true, hasControllerRevisions: true},
	{APIVersion: "apps/v1", Kind: "ReplicaSet", Resource: "replicasets", podSpecKeys: inTemplate},
	{APIVersion: "batch/v1", Kind: "CronJob", Resource: "cronjobs", podSpecKeys: inJobTemplate, Scheduled: true},
	{APIVersion: "batch/v1", Kind: "Job", Resource: "jobs", podSpecKeys: inTemplate, immutable: true},
	{APIVersion: "v1", Kind: "ReplicationController", Resource: "replicationcontrollers", podSpecKeys: inTemplate},
	{APIVersion: "v1", Kind: "Pod", Resource: "pods", podSpecKeys: []string{"spec"}, immutable: true},
}

// KindOf returns the kind of an object.
func KindOf(r *resource.Resource) Kind {
	for _, kind := range Kinds {
		if kind.Kind == r.Kind && kind.APIVersion == r.APIVersion {
			return kind
		}
	}
	return Kind{}
}

// IsBuiltIn reports whether k is one of Kinds.
func (k Kind) IsBuiltIn() bool { return k.podSpecKeys != nil }

// podSpec returns the place of the pods' spec, or nil if k is not built in.
func (k Kind) podSpec(object *yamledit.Node) *fieldpath.Path {
	if !k.IsBuiltIn() {
		return nil
	}
	return follow(fieldpath.Root(object), k.podSpecKeys...)
}

// withOnlyPodSpec returns a new object that has nothing but a pod's spec, at the place where k
// keeps it. k must be built in.
func (k Kind) withOnlyPodSpec(spec *yamledit.Node) *yamledit.Node {
	empty := yamledit.Map()
	return withField(empty, k.podSpec(empty), spec)
}

// podFields returns the part of an object that describes its pods. In a kind that is not built
// in, that may be anything outside metadata and status.
func (k Kind) podFields(object *yamledit.Node) *yamledit.Node {
	if k.IsBuiltIn() {
		return k.podSpec(object).Node
	}
	return object.With("metadata", nil).With("status", nil)
}

// ServiceAccount returns the name of the account that an object's pods run as,
// or "" if that is unknown.
func ServiceAccount(r *resource.Resource) string {
	spec := KindOf(r).podSpec(r.Node)
	if spec == nil {
		return ""
	}
	name := fieldpath.Text(spec.Node.Get("serviceAccountName"))
	if name == "" {
		return "default"
	}
	return name
}

// container is an element of a pod's spec that has an image: a container, or a
// volume made from an image.
type container struct {
	at *fieldpath.Path
	// imageKeys and pullPolicyKeys lead from at to the image and to its pull policy.
	imageKeys, pullPolicyKeys []string
}

// imageLists are the fields of a pod's spec whose elements can have an image.
var imageLists = []string{"initContainers", "containers", "ephemeralContainers", "volumes"}

// containers returns the containers and image volumes of an object, or nil if k is not built in.
func (k Kind) containers(object *yamledit.Node) []container {
	spec := k.podSpec(object)
	if spec == nil {
		return nil
	}
	var found []container
	for _, list := range imageLists {
		for _, at := range spec.Key(list).Items() {
			if list != "volumes" {
				found = append(found, container{at: at, imageKeys: []string{"image"}, pullPolicyKeys: []string{"imagePullPolicy"}})
			} else if at.Key("image").IsSet() {
				found = append(found, container{at: at, imageKeys: []string{"image", "reference"}, pullPolicyKeys: []string{"image", "pullPolicy"}})
			}
		}
	}
	return found
}

func (c container) imageText() string { return fieldpath.Text(follow(c.at, c.imageKeys...).Node) }

func (c container) hasDigest() bool { return imageref.Split(c.imageText()).Digest != "" }
