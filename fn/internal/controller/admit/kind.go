package admit

import (
	"slices"

	"berth.fn/berth/fn/internal/oci/imageref"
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
	// Scheduled says that a new template reaches the pods, so that the schedule
	// has a reason to move its pins.
	Scheduled bool

	// keys lead to the pods' spec.
	keys      []string
	immutable bool
	// revisioned says that the kind's history is kept in ControllerRevisions.
	revisioned bool
}

var template = []string{"spec", "template", "spec"}

// Kinds lists the built-in kinds.
var Kinds = []Kind{
	{APIVersion: "apps/v1", Kind: "Deployment", Resource: "deployments", keys: template, Scheduled: true},
	{APIVersion: "apps/v1", Kind: "StatefulSet", Resource: "statefulsets", keys: template, Scheduled: true, revisioned: true},
	{APIVersion: "apps/v1", Kind: "DaemonSet", Resource: "daemonsets", keys: template, Scheduled: true, revisioned: true},
	{APIVersion: "apps/v1", Kind: "ReplicaSet", Resource: "replicasets", keys: template},
	{APIVersion: "batch/v1", Kind: "CronJob", Resource: "cronjobs", keys: append([]string{"spec", "jobTemplate"}, template...), Scheduled: true},
	{APIVersion: "batch/v1", Kind: "Job", Resource: "jobs", keys: template, immutable: true},
	{APIVersion: "v1", Kind: "ReplicationController", Resource: "replicationcontrollers", keys: template},
	{APIVersion: "v1", Kind: "Pod", Resource: "pods", keys: []string{"spec"}, immutable: true},
}

// KindOf returns the kind of an object.
func KindOf(r *resource.Resource) Kind {
	if i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.Kind == r.Kind && k.APIVersion == r.APIVersion }); i >= 0 {
		return Kinds[i]
	}
	return Kind{}
}

// IsBuiltIn reports whether k is one of Kinds.
func (k Kind) IsBuiltIn() bool { return k.keys != nil }

// podSpec returns the place of the pods' spec, or nil if k is not built in.
func (k Kind) podSpec(object *yamledit.Node) *fieldpath.Path {
	if !k.IsBuiltIn() {
		return nil
	}
	return follow(fieldpath.Root(object), k.keys...)
}

// ServiceAccount returns the name of the account that an object's pods run as,
// or "" if that is unknown.
func ServiceAccount(r *resource.Resource) string {
	spec := KindOf(r).podSpec(r.Node)
	if spec == nil {
		return ""
	}
	if name := fieldpath.Text(spec.Node.Get("serviceAccountName")); name != "" {
		return name
	}
	return "default"
}

// container is an element of a pod's spec that has an image: a container, or a
// volume made from an image.
type container struct {
	at *fieldpath.Path
	// image and pullPolicy are the keys that lead from at to these fields.
	image, pullPolicy []string
}

// imageLists are the fields of a pod's spec whose elements can have an image.
var imageLists = []string{"initContainers", "containers", "ephemeralContainers", "volumes"}

func (k Kind) containers(object *yamledit.Node) []container {
	spec := k.podSpec(object)
	if spec == nil {
		return nil
	}
	var found []container
	for _, list := range imageLists {
		for _, at := range spec.Key(list).Items() {
			if list != "volumes" {
				found = append(found, container{at, []string{"image"}, []string{"imagePullPolicy"}})
			} else if at.Key("image").IsSet() {
				found = append(found, container{at, []string{"image", "reference"}, []string{"image", "pullPolicy"}})
			}
		}
	}
	return found
}

func (c container) imageText() string { return fieldpath.Text(follow(c.at, c.image...).Node) }

func (c container) hasDigest() bool { return imageref.Split(c.imageText()).Digest != "" }

func follow(at *fieldpath.Path, keys ...string) *fieldpath.Path {
	for _, key := range keys {
		at = at.Key(key)
	}
	return at
}
