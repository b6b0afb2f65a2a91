// Package config reads a WorkloadPolicy, or the ConfigMap that is its short form.
//
// The types here are the policy's schema. Their comments and tags become the
// JSON Schema, and the same tags drive the strict decoder.
package config

import (
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// WorkloadPolicy says which images berth pins, and which settings it gives to
// which workloads.
type WorkloadPolicy struct {
	APIVersion string `json:"apiVersion" jsonschema:"required,enum=berth.fn/v1"`
	Kind       string `json:"kind" jsonschema:"required,enum=WorkloadPolicy"`
	// Metadata names the policy. The name marks the edits that it owns, so
	// policies that work on the same resources need different names.
	Metadata strict.Metadata `json:"metadata" jsonschema:"required"`
	Spec     Spec            `json:"spec"`

	source *resource.Resource
	// parent is the policy that this one extends. Its spec is merged into Spec.
	parent *WorkloadPolicy
	// shortFormSettings lists the settings that a short form names, of which there is at least one.
	// It is nil for a full policy.
	shortFormSettings []Setting
	// impliesPin says that the short form gave no setting, so "pin" defaulted to "*".
	impliesPin bool
}

// Spec holds the settings for all workloads, and how a run behaves.
type Spec struct {
	// Extends is the name of a WorkloadPolicy to build on. Commands look for it in the
	// berth.yaml files of the folders above, and the function among its items. Lists add up,
	// with this policy's entries first. For any other field, this policy's value wins.
	Extends string `json:"extends"`
	Settings
	// Components give settings to some workloads. For each workload, the components that select it
	// are consulted in order, and then the settings of the spec itself.
	Components []Component `json:"components"`
	// Mode is "apply" by default. "update" also replaces the digest of each scheduled pin whose tag
	// points to another one. "check" changes nothing, and gives an error for each change that
	// "apply" would make.
	Mode Mode `json:"mode" jsonschema:"enum=apply,enum=update,enum=check"`
	// Offline opens no connection. An image with no known digest is an error.
	Offline bool `json:"offline"`
	// Discover also edits the places that berth infers: from CRDs, in kinds that
	// nobody described, and from the names of keys, variables and flags.
	Discover bool `json:"discover"`
	// OptIn handles only resources annotated or labelled berth.fn/enabled: "true".
	OptIn bool `json:"optIn"`
	// Strict turns warnings into errors.
	Strict bool `json:"strict"`
	// Ignore lists warnings that are not to be reported.
	Ignore []Ignore `json:"ignore"`
	// Record writes the berth.fn/applied annotation, and is true by default.
	// If it is false, later runs cannot tell berth's edits from the author's.
	Record *bool `json:"record"`
	// Timeout limits the total time spent on registries. The default is 60s.
	Timeout Duration `json:"timeout"`
	// Registries configures hosts, and the mirrors that stand in for them.
	Registries Registries `json:"registries"`
	// Verify demands signatures. An image must satisfy every entry that matches it.
	Verify []Verify `json:"verify"`
	// Kinds describes where resources keep their images and pods. The entries
	// for a kind add up, and together replace berth's own.
	Kinds []Kind `json:"kinds"`
	// Embedded names variables, flags and other strings that hold images.
	Embedded []Embedded `json:"embedded"`
	// Charts says whether and how the charts of HelmReleases and Applications are rendered.
	Charts Charts `json:"charts"`
	// Repository describes the GitOps repository. Only that of the topmost berth.yaml is read.
	Repository *Repository `json:"repository"`
	// Admission also delivers the edits through an admission policy. It is not inherited through extends.
	Admission *Admission `json:"admission"`
}

// Settings are what berth gives to workloads. An absent setting does nothing.
type Settings struct {
	// Images are rules, of which the first that matches decides. An image that
	// matches none is left alone.
	Images []ImageRule `json:"images"`
	// PullPolicy is written for containers and image volumes that state none.
	PullPolicy string `json:"pullPolicy" jsonschema:"enum=Always,enum=IfNotPresent,enum=Never"`
	// ForcePullPolicy makes pullPolicy also replace the values that containers state.
	ForcePullPolicy bool `json:"forcePullPolicy"`
	// Tolerations are appended to a pod's, unless it already has an equal one.
	Tolerations []Toleration `json:"tolerations"`
	// NodeSelector adds the labels that a pod's node selector lacks.
	NodeSelector map[string]strict.Scalar `json:"nodeSelector"`
	// ImagePullSecrets are appended to a pod's, unless it already has that name.
	ImagePullSecrets []SecretName `json:"imagePullSecrets"`
}

// Mode is what a run does.
type Mode string

// The modes.
const (
	Apply  Mode = "apply"
	Update Mode = "update"
	Check  Mode = "check"
)

// Component gives settings to the workloads that it selects.
type Component struct {
	// Name identifies the component in messages, and is unique in the policy.
	Name string `json:"name" jsonschema:"required"`
	// Select chooses the workloads. Without it, all are chosen.
	Select *Selector `json:"select"`
	// Exclude takes workloads, containers or parts out of the selection.
	Exclude *Selector `json:"exclude"`
	// Optional allows the component to select nothing, which is otherwise an error.
	Optional bool `json:"optional"`
	Settings
}

// ImageRule says what happens to the images that it matches.
type ImageRule struct {
	// Match is matched against the normalised repository and repository:tag of the
	// authored image. A * stands for any characters, slashes too.
	Match imageref.Pattern `json:"match" jsonschema:"required"`
	// Pin adds the digest, and is true by default. NewName and newTag apply even if it is
	// false.
	Pin *bool `json:"pin"`
	// NewName replaces the repository.
	NewName string `json:"newName"`
	// NewTag replaces the tag. If the tag changes, the image's old digest is dropped.
	NewTag string `json:"newTag"`
	// Digest is written instead of looking one up.
	Digest string `json:"digest"`
	// Adopt makes berth treat a digest that somebody else wrote beside a tag as a pin of its own.
	// The digest stays as it is until berth update replaces it. By default berth never changes
	// such a digest.
	Adopt bool `json:"adopt"`
	// Form is "tagAndDigest" by default. "digestOnly" drops the tag, for container runtimes that
	// refuse a reference with both.
	Form string `json:"form" jsonschema:"enum=tagAndDigest,enum=digestOnly"`
	// Platform, as os/arch or os/arch/variant, pins that platform's manifest
	// instead of the multi-platform index.
	Platform string `json:"platform"`
	// Update says when the digest is looked up again. With "scheduled", the default, that is by
	// berth update or in update mode. With "manual", it is only when berth update --image names the
	// image. With "everyRun", it is on each run.
	// The annotation or label berth.fn/update on a resource overrides it.
	Update UpdatePolicy `json:"update" jsonschema:"enum=scheduled,enum=manual,enum=everyRun"`
	// OnError is "fail" by default. "warn" leaves an image that cannot be looked up
	// as it is.
	OnError string `json:"onError" jsonschema:"enum=fail,enum=warn"`
}

// Pins reports whether the rule adds digests. A nil rule does not.
func (r *ImageRule) Pins() bool { return r != nil && (r.Pin == nil || *r.Pin) }

// DropsTag reports whether a pin is written without its tag.
func (r *ImageRule) DropsTag() bool { return r.Pins() && r.Form == DigestOnly }

// DigestOnly is the form of a pin that has no tag.
const DigestOnly = "digestOnly"

// Tolerant reports whether a failed look-up is only a warning.
func (r *ImageRule) Tolerant() bool { return r.OnError == "warn" }

// UpdatePolicy says when the digest of a pinned tag is looked up again.
type UpdatePolicy string

// The update policies.
const (
	Scheduled UpdatePolicy = "scheduled"
	Manual    UpdatePolicy = "manual"
	EveryRun  UpdatePolicy = "everyRun"
)

// SecretName names a pull Secret in the pod's namespace.
type SecretName struct {
	Name string `json:"name" jsonschema:"required"`
}

// Verify demands a signature by one signer. It takes "publicKey" or "keyless".
type Verify struct {
	// Match is matched against the image as authored, as renamed and as written.
	Match imageref.Pattern `json:"match" jsonschema:"required"`
	// PublicKey is the signer's key, in PEM.
	PublicKey string `json:"publicKey"`
	// Keyless is the signer's identity.
	Keyless *Keyless `json:"keyless"`
}

// Keyless is an identity that Sigstore certifies. It takes "subject" or "subjectRegexp".
type Keyless struct {
	// Issuer is the URL of the OIDC provider.
	Issuer string `json:"issuer" jsonschema:"required"`
	// Subject is the exact identity, such as an email address or a workflow's URL.
	Subject string `json:"subject"`
	// SubjectRegexp must match the whole identity.
	SubjectRegexp string `json:"subjectRegexp"`
	// SourceRepository is the exact URL of the repository whose build got the
	// certificate. Set it if a reusable workflow signs, as any repository can call one.
	SourceRepository string `json:"sourceRepository"`
	// TrustedRoot is the text of a trusted_root.json. The default is Sigstore's
	// public one.
	TrustedRoot string `json:"trustedRoot"`
}
