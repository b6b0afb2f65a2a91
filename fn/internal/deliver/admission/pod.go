package admission

// This file knows which resources lead to Pods, and how a Pod shows which one it comes from.

import (
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

type groupKind struct{ group, kind string }

var inTemplate = []string{"spec", "template", "spec"}

// podSpecs has the way to the pod spec of each kind whose Pods the CEL can recognise.
var podSpecs = map[groupKind][]string{
	{"", "Pod"}:                   {"spec"},
	{"", "ReplicationController"}: inTemplate,
	{"apps", "Deployment"}:        inTemplate,
	{"apps", "ReplicaSet"}:        inTemplate,
	{"apps", "StatefulSet"}:       inTemplate,
	{"apps", "DaemonSet"}:         inTemplate,
	{"batch", "Job"}:              inTemplate,
	{"batch", "CronJob"}:          {"spec", "jobTemplate", "spec", "template", "spec"},
	{"argoproj.io", "Rollout"}:    inTemplate,
}

// podSpecIn returns the pod spec in some version of a resource, or nil if that is no workload.
func podSpecIn(r *resource.Resource, version *yamledit.Node) *fieldpath.Path {
	keys := podSpecs[groupKind{r.Group, r.Kind}]
	if keys == nil {
		return nil
	}
	at := fieldpath.Root(version)
	for _, key := range keys {
		at = at.Key(key)
	}
	return at
}

// Slot is a container or an image volume of a pod.
type Slot struct {
	// Name is the container's, or volume/NAME.
	Name       string
	Image      *fieldpath.Path
	pullPolicy *fieldpath.Path
}

// SlotsOf returns those of a workload, and none for any other resource.
func SlotsOf(r *resource.Resource) []Slot { return slotsIn(podSpecIn(r, r.Node)) }

// VolumeSlot returns the name of the slot of an image volume.
func VolumeSlot(name string) string { return "volume/" + name }

func slotsIn(spec *fieldpath.Path) []Slot {
	if spec == nil {
		return nil
	}
	var slots []Slot
	for _, c := range slices.Concat(spec.Key("initContainers").Items(), spec.Key("containers").Items()) {
		slots = append(slots, Slot{Name: fieldpath.NameOf(c.Node), Image: c.Key("image"), pullPolicy: c.Key("imagePullPolicy")})
	}
	for _, volume := range spec.Key("volumes").Items() {
		if source := volume.Key("image"); source.IsSet() {
			slots = append(slots, Slot{Name: VolumeSlot(fieldpath.NameOf(volume.Node)), Image: source.Key("reference"), pullPolicy: source.Key("pullPolicy")})
		}
	}
	return slots
}

// effectivePullPolicy returns the one that a Pod has when it is admitted, where it is never empty.
func (s Slot) effectivePullPolicy() string {
	if written := fieldpath.Text(s.pullPolicy.Node); written != "" {
		return written
	}
	ref, err := imageref.Parse(s.Image.Node.Text())
	if err != nil {
		return "IfNotPresent" // The API server finds no tag in a reference that is not valid.
	}
	return ref.DefaultPullPolicy()
}

// isCompared reports whether a deployer compares a Pod with its manifest, as it does unless that is a hook.
// It would take an edit for drift.
func isCompared(r *resource.Resource) bool {
	return r.Group == "" && r.Kind == "Pod" && !r.Annotations.Has("helm.sh/hook") && !r.Annotations.Has("argocd.argoproj.io/hook")
}

// hasMarkedPods reports whether the template of a workload has the marker that exempts a Pod.
func hasMarkedPods(r *resource.Resource) bool {
	spec := podSpecIn(r, r.Node)
	if spec == nil {
		return false
	}
	template := resource.New(spec.Parent().Node)
	return template.Annotations.Get(resource.EnabledMarker) == "false" || template.Labels.Get(resource.EnabledMarker) == "false"
}

// variable matches a part of a name that only the cluster knows.
var variable = memo.Regexp(`\$\{[^}]*\}`)

// KeysOf returns the keys of a workload in the table, such as shop/Deployment/web. There may be one for each
// cluster. A key that starts with ^ is a regular expression, for a workload whose name or namespace is not known.
func KeysOf(r *resource.Resource) []string {
	if r.Applied == nil {
		return []string{keyOf(r)}
	}
	var keys []string
	for _, applied := range r.Applied {
		keys = append(keys, keyOf(applied))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func keyOf(r *resource.Resource) string {
	namespace, name := r.Namespace, r.Name
	if namespace == "" {
		namespace = resource.Unknown
	}
	if r.Node.Get("metadata").Get("name") == nil {
		name += resource.Unknown // It is a generateName.
	}
	key := namespace + "/" + r.Kind + "/" + name
	known := variable().Split(key, -1)
	if len(known) == 1 {
		return key
	}
	for i, part := range known {
		known[i] = regexp.QuoteMeta(part)
	}
	return "^" + strings.Join(known, "[^/]*") + "$"
}

// IsPattern reports whether a key is a regular expression.
func IsPattern(key string) bool { return strings.HasPrefix(key, "^") }

// NewWorkload returns one of a kind, or else a Pod, with a pod spec.
func NewWorkload(kind string, metadata, podSpec *yamledit.Node) *resource.Resource {
	of := groupKind{kind: "Pod"}
	for known := range podSpecs {
		if known.kind == kind {
			of = known
		}
	}
	node := podSpec
	for _, key := range slices.Backward(podSpecs[of]) {
		node = yamledit.Map().With(key, node)
	}
	node = node.With("apiVersion", yamledit.String(strings.TrimPrefix(of.group+"/v1", "/"))).With("kind", yamledit.String(of.kind))
	return resource.New(node.With("metadata", metadata))
}
