package config

import "berth.fn/berth/fn/internal/yaml/fieldpath"

// Kind says where one kind of resource keeps its images and pods.
type Kind struct {
	// Group is the API group, empty for Kubernetes' core group. A * is a wildcard.
	Group string `json:"group"`
	// Kind is the name of the kind. A * is a wildcard.
	Kind string `json:"kind" jsonschema:"required"`
	// Versions limits the description to these API versions. Without it, all versions are meant.
	Versions []string `json:"versions"`
	// PodSpecs are the paths of Kubernetes pod specs, such as spec.template.spec.
	PodSpecs []fieldpath.Pattern `json:"podSpecs"`
	// Fields are the paths that belong to the resource itself, and to none of its parts.
	Fields
	// Parts are the separately configured pieces of the resource, such as an operator's API
	// server and its workers. A selector's "part" chooses among them.
	Parts []Part `json:"parts"`
	// ContainerDefaults names containers that pass their image and pull policy
	// on to others.
	ContainerDefaults []ContainerDefault `json:"containerDefaults"`
	// Defaults names other resources whose tolerations, node selector or pull secrets apply as long
	// as this resource has none. When berth creates such a field, it copies the inherited values.
	Defaults []Default `json:"defaults"`
	// LookAlikes are the paths of values that look like images but are not. Nothing at or
	// below them is reported as Uncovered.
	LookAlikes []fieldpath.Pattern `json:"lookAlikes"`
	// Opaque says that nothing in the kind is an image to pin, whatever it
	// looks like.
	Opaque bool `json:"opaque"`
	// Implicit is the message of an ImplicitImage warning, for a kind that runs images which
	// its manifest does not name, such as a HelmRelease.
	Implicit string `json:"implicit"`
	// Replicas is the path of the number of pods that run at once.
	Replicas fieldpath.Pattern `json:"replicas"`
	// EveryNode says that the resource runs a pod on each node.
	EveryNode bool `json:"everyNode"`
	// Immutable says that the API server refuses changes to an existing resource of this kind,
	// as for a Job. A change then gives an Immutable warning.
	Immutable *Immutability `json:"immutable"`
}

// Immutability says which changes a cluster refuses.
type Immutability struct {
	Caveat
	// Except are the paths of the values that may change, and of the lists that may gain
	// entries.
	Except []fieldpath.Pattern `json:"except"`
}

// Fields are the paths at which settings are written. A path that is left out
// means that there is no such field.
type Fields struct {
	// Containers are the paths of containers that stand outside a pod spec.
	Containers []fieldpath.Pattern `json:"containers"`
	// Volumes are the paths of volumes that stand outside a pod spec. Image volumes among
	// them are pinned.
	Volumes []fieldpath.Pattern `json:"volumes"`
	// Image is the path of a string that is an image, or of several.
	Image fieldpath.Pattern `json:"image"`
	// PullPolicy is the path of the pull policy of Image.
	PullPolicy fieldpath.Pattern `json:"pullPolicy"`
	// Tolerations is the path of a list of tolerations.
	Tolerations fieldpath.Pattern `json:"tolerations"`
	// NodeSelector is the path of a map of node labels.
	NodeSelector fieldpath.Pattern `json:"nodeSelector"`
	// ImagePullSecrets is the path of a list of {name} entries.
	ImagePullSecrets fieldpath.Pattern `json:"imagePullSecrets"`
	// PullSecretNames takes the place of imagePullSecrets for a list of plain names.
	PullSecretNames fieldpath.Pattern `json:"pullSecretNames"`
	// ServiceAccountName is the path of the name of the pods' ServiceAccount. If that field is
	// absent, the account is "default". When berth creates a list of pull secrets, it copies the
	// account's pull secrets into it.
	ServiceAccountName fieldpath.Pattern `json:"serviceAccountName"`
	// DefaultImage is the image that runs where Image is absent.
	DefaultImage string `json:"defaultImage"`
	// Withhold lists edits that would do harm. They are reported instead.
	Withhold []Withhold `json:"withhold"`
}

// Paths returns the paths of the image, the pull policy and each pod setting.
func (f *Fields) Paths() []*fieldpath.Pattern {
	paths := []*fieldpath.Pattern{&f.Image, &f.PullPolicy, &f.PullSecretNames}
	for _, s := range PodSettings {
		paths = append(paths, s.Path(f))
	}
	return paths
}

// Part is a named piece of a custom resource. If it has no path for a pod setting, the setting
// goes to the resource's own field.
type Part struct {
	// Name is what a selector's "part" matches. With "at", it defaults to the "name" field of each
	// map found there.
	Name string `json:"name"`
	// At are the paths of maps, such as spec.templates[]. Each map is one part, and the part's
	// other paths start from it.
	At []fieldpath.Pattern `json:"at"`
	Fields
	// Fallback says that the part uses the resource's tolerations, node selector and pull
	// secrets as long as it has none of its own. Once it has its own, they replace the resource's.
	Fallback bool `json:"fallback"`
	// Calls are the paths at which this part names other parts that it runs, as an Argo
	// template does. Those inherit this part's pod settings before the resource's.
	Calls []fieldpath.Pattern `json:"calls"`
	// SamePodAs names a part that runs in the same pod, and so gets the same pod settings.
	SamePodAs string `json:"samePodAs"`
	// CreatedWithTolerationsOf names the part whose tolerations the operator
	// reads instead of this one's when it first creates the pod.
	CreatedWithTolerationsOf string `json:"createdWithTolerationsOf"`
	// ToleratesEverything says that the pod tolerates every taint by default,
	// and that a list of tolerations replaces this. berth keeps that default,
	// unless the policy ignores DefaultReplaced.
	ToleratesEverything bool `json:"toleratesEverything"`
	// OverriddenBy names an environment variable of the operator that takes precedence over
	// the part's image. If a container in the input sets it, there is no ImplicitImage warning
	// about defaultImage.
	OverriddenBy string `json:"overriddenBy"`
}

// Withhold keeps berth from writing a setting.
type Withhold struct {
	// Setting is the setting to withhold. Without it, all settings are withheld.
	Setting Setting `json:"setting" jsonschema:"enum=images,enum=pullPolicy,enum=tolerations,enum=nodeSelector,enum=imagePullSecrets"`
	// Value narrows a withheld pullPolicy to one value. For images, the value "untagged"
	// narrows the entry to images without a tag, to which the operator may append one.
	Value string `json:"value"`
	// ContainersAt narrows the entry to the containers that are named at this path in
	// the resource.
	ContainersAt fieldpath.Pattern `json:"containersAt"`
	Caveat
}

// Caveat is a warning's message, with the condition under which it is given.
type Caveat struct {
	// When is a path in the resource. If given, the caveat applies only to resources that have
	// a value there.
	When fieldpath.Pattern `json:"when"`
	// Why gives the cause and the remedy.
	Why string `json:"why" jsonschema:"required"`
}

// ContainerDefault names a container from which others inherit their image and pull policy, as
// Tekton's steps do from stepTemplate.
type ContainerDefault struct {
	// Key is the field that the inheriting containers stand in, such as "steps".
	Key string `json:"key" jsonschema:"required"`
	// From is the path of the container that they inherit from, starting at
	// the nearest enclosing map that has it.
	From fieldpath.Pattern `json:"from" jsonschema:"required"`
}

// Default names another resource in the input that holds default pod settings. It takes "name"
// or "nameAt".
type Default struct {
	Kind string `json:"kind" jsonschema:"required"`
	Name string `json:"name"`
	// NameAt is the path of the field in the inheriting resource that names the other resource.
	NameAt fieldpath.Pattern `json:"nameAt"`
	// At is the path, in the named resource, of a map with the fields of a pod spec.
	At fieldpath.Pattern `json:"at" jsonschema:"required"`
}

// Embedded names strings that hold images. It takes one of "env", "arg",
// "configMapKey" and "path".
type Embedded struct {
	// Env is the name of a container's variable, in which * is a wildcard. Every reference in
	// the value is an image.
	Env string `json:"env"`
	// Arg is a flag in a container's args or command, in which * is a wildcard. It finds
	// --flag=value and --flag value.
	Arg string `json:"arg"`
	// ConfigMapKey is a key of a ConfigMap's data, in which * is a wildcard. The value is an
	// image, or resources as YAML or JSON text.
	ConfigMapKey string `json:"configMapKey"`
	// Path leads to strings in any resource. Each holds resources as YAML or
	// JSON text, or else every reference in it is an image.
	Path fieldpath.Pattern `json:"path"`
	// Select narrows the entry to some resources or containers.
	Select *Selector `json:"select"`
}
