// Package site finds sites: the places in a resource that hold an image or can take a setting.
// It never changes a resource.
//
// Its knowledge of kinds is data: the files in catalog/, and the policy's kinds and embedded.
// search.run lists the steps of a search.
package site

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Workload is what was found in one resource. The resource may be embedded as text in another,
// such as a ConfigMap. All paths start at the outermost resource.
type Workload struct {
	Resource *resource.Resource
	At       *fieldpath.Path
	// Kinds are the entries of the policy or the catalog that describe the resource.
	Kinds []*config.Kind

	Pods       []*Pod
	Containers []*Container
	Images     []*Image
	Uneditable []UneditableImage
	Invalid    []InvalidValue

	// Withheld says why nothing may be written to the resource, if so.
	Withheld string

	// Undescribed says that discover had to infer the kind's sites, and found signs of pods.
	Undescribed bool
	// UnreadCRD says why the kind's CRD was of no use to discover, if so.
	UnreadCRD error

	// cutShort says that the search stopped at maxSites.
	cutShort bool
}

// Pod is anything that takes pod settings: a pod spec, a custom resource with fields such as
// spec.tolerations, or one of its parts.
type Pod struct {
	At *fieldpath.Path
	// Part is the pod's name for selectors, and Spec its description. Only parts
	// have them.
	Part string
	Spec *config.Part
	// Fields says where each pod setting goes.
	Fields config.PerPodSetting[Field]
	// Parent is the Pod of the resource that a part belongs to, if it has one.
	Parent *Pod
	// Callers are the parts that this one inherits from, in preference to Parent.
	Callers []*Pod
	// Defaults name the other resources that this one inherits from. Parts have none.
	Defaults []config.Default

	Containers []*Container

	// isPodSpec says that At is a Kubernetes PodSpec.
	isPodSpec bool
	// accountAt leads from At to the name of the ServiceAccount, if the description says where.
	accountAt fieldpath.Pattern
}

// Owner returns the pod to which a setting for p is written. That is p, or its parent if p has
// no field for the setting.
func (p *Pod) Owner(setting config.Setting) *Pod {
	if p.Fields.Of(setting).At == nil && p.Parent != nil {
		return p.Parent
	}
	return p
}

// Field is where a setting goes.
type Field struct {
	// At is nil where the kind has no such field.
	At *fieldpath.Path
	// Withheld says why the setting must not be written, if so. OnlyValue
	// narrows this to one value.
	Withheld, OnlyValue string
	// OnlyNames says that the list holds plain names in place of {name} entries.
	OnlyNames bool
	// BuiltIn are the tolerations that the operator gives the pod while this list is empty.
	// They also end once ReplacedBy, if there is such a pod, has a list.
	BuiltIn    []config.Toleration
	ReplacedBy *Pod
}

// Container is anything with an image and perhaps a pull policy: a Kubernetes container, an
// image volume, or an image field of a custom resource.
type Container struct {
	Name string
	Pod  *Pod
	At   *fieldpath.Path
	// Images are those that the pull policy applies to. Only a list of images to
	// pull has more than one.
	Images     []*Image
	PullPolicy Field
	// Template is the container from which this one inherits image and pull policy.
	Template *Container
	// HasDefault says that the container runs an image even if it names none.
	HasDefault bool
	IsVolume   bool

	variables, flags []value // during the search only
}

// Runs reports whether the container has an image, be it its own, an inherited one or a
// default. A container without one only patches another.
func (c *Container) Runs() bool {
	return len(c.Images) > 0 || c.HasDefault || c.Template != nil && len(c.Template.Images) > 0
}

// Image is an image reference. It may be part of a longer string, as in --image=nginx.
type Image struct {
	At *fieldpath.Path
	imageref.Word
	// Container runs the image, or names it in a variable or flag. It is nil for
	// other strings.
	Container *Container
	// Withheld says why the image must not be changed, if so. With OneColon, it
	// may be renamed as long as its only colon is the tag's.
	Withheld string
	OneColon bool
	// PinHarms says that Withheld is no mere doubt: a pin is known to mislead the operator.
	PinHarms bool
	// form is what the program that reads the image demands of a pin, if anything.
	form *pinForm
	// onlyPinWithheld says that Withheld is about a digest, and not about the name or the tag.
	onlyPinWithheld bool
	// Repeats is the image of the same pod that this flag or variable names, if any.
	Repeats *Image
	FoundBy FoundBy
}

// IsRun reports whether the image's container runs it.
func (i *Image) IsRun() bool { return i.Container != nil && slices.Contains(i.Container.Images, i) }

// UneditableImage is an image that berth knows of but cannot edit. It leads to an Uncovered or
// an ImplicitImage warning.
type UneditableImage struct {
	At        *fieldpath.Path
	Container *Container // may be nil
	// Image is the reference, as far as it is known.
	Image string
	// Config is what to add to the policy's spec so that berth edits the image. It is empty if
	// no single string holds the image, and then Why is the warning. Otherwise Why may say why
	// discover leaves the image.
	Config, Why string
	// Discoverable says that discover, which is off, would edit the image.
	Discoverable bool
	// OverriddenBy names an environment variable that replaces the image. If any container in
	// the input sets it, there is no warning.
	OverriddenBy string
}

// InvalidValue is a value of the wrong YAML kind, such as a string where containers should be
// a list, or embedded text that exceeds a limit on input.
type InvalidValue struct {
	At    *fieldpath.Path
	Want  yamledit.Kind
	Limit error
	// Wrapped says that the value is in a resource inside another, which may be a template.
	Wrapped bool
}

// Texts returns the scalars that a pattern leads to. The zero pattern leads to none.
func Texts(p fieldpath.Pattern, from *fieldpath.Path) []string {
	if p.IsZero() {
		return nil
	}
	var texts []string
	for _, at := range p.Find(from, nil) {
		texts = append(texts, fieldpath.Text(at.Node))
	}
	return texts
}

// Applies reports whether a caveat applies to the workload.
func (w *Workload) Applies(c config.Caveat) bool {
	return c.When.IsZero() || slices.ContainsFunc(c.When.Find(w.At, nil), (*fieldpath.Path).IsSet)
}

// RunsImages reports whether the resource is known to lead to pods, even if it has none that
// berth can edit, as a HelmRelease has not.
func (w *Workload) RunsImages() bool {
	return w.Uneditable != nil || w.Kinds != nil && !isOpaque(w.Kinds) && w.Resource.Kind != "ConfigMap"
}
