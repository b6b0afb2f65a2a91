package config

import (
	"fmt"
	"path"
	"path/filepath"

	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/imageref"
)

// Admission has `berth compile` write a MutatingAdmissionPolicy, with which the API server gives new
// Pods the edits that no file can hold.
type Admission struct {
	// Path is the file to write, relative to this policy. It must lie in a folder that the cluster deploys.
	Path string `json:"path" jsonschema:"required"`
	// APIVersion is that of the MutatingAdmissionPolicy. The default is "v1", which needs Kubernetes 1.36.
	APIVersion string `json:"apiVersion" jsonschema:"enum=v1,enum=v1beta1"`
	// Enforce says what happens to a Pod with an image that the policy wants pinned, and that has no
	// digest. The default is "Warn". "Deny" refuses it outside kube-system.
	Enforce Enforcement `json:"enforce" jsonschema:"enum=Warn,enum=Deny,enum=None"`
	// Images are locked and pinned too, although no manifest shows them.
	Images []string `json:"images"`
}

// Enforcement is what the API server does about an image that stays without a digest.
type Enforcement string

// The values of Enforce.
const (
	EnforceWarn Enforcement = "Warn"
	EnforceDeny Enforcement = "Deny"
	EnforceNone Enforcement = "None"
)

// Validate checks the path and the images.
func (a *Admission) Validate(mistakes *strict.Mistakes) {
	isYAML := path.Ext(a.Path) == ".yaml" || path.Ext(a.Path) == ".yml"
	if a.Path != "" && (!isYAML || filepath.IsAbs(a.Path)) {
		mistakes.Addf("path", "%q is not the relative path of a YAML file", a.Path).Fix("write it like platform/berth.admission.yaml")
	}
	for i, image := range a.Images {
		if _, err := imageref.Parse(image); err != nil {
			mistakes.Addf(fmt.Sprintf("images[%d]", i), "%s is not a valid image (%v)", imageref.Quote(image), err).Fix("write [host/]name:tag")
		}
	}
}
