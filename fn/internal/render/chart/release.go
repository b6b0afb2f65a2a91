package chart

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Release is all that decides what a chart renders to.
type Release struct {
	// Name and Namespace are those of the Helm release.
	Name, Namespace string
	Source          Source
	Values          Values
	// ValuesFrom holds the IDs of the resources that some of the values were read from.
	ValuesFrom []string
	// PostRenderers run on what Helm has rendered, in order.
	PostRenderers []PostRenderer
	Strategy      Strategy
	// Runs says for each of Helm's actions, such as install, whether the deployer runs its hooks.
	Runs map[string]bool
	// Template is nil if the deployer installs the chart, as Flux does.
	Template *Template

	// LacksValues says that the cluster has values that berth cannot read.
	LacksValues bool
	// Floats are the reasons why the cluster may render something else than berth did.
	Floats []*problem.Error
	// Unseen are the reasons why it may run images or pods that berth cannot tell.
	Unseen []*Error
	// Hazards are set by the Renderer.
	Hazards Hazards

	// Secrets is nil unless some values come from a Secret. [Release.AddSecrets] sets it.
	Secrets *resource.Secrets
}

// Template is for a deployer that applies what `helm template` prints, as Argo CD does. The chart is then
// never packaged and never upgraded, and lookup finds nothing.
type Template struct {
	// Capabilities are those that the deployer states in the place of the cluster's.
	Capabilities
	// Set and SetString are the arguments of --set and --set-string.
	Set, SetString []string
	SkipsCRDs      bool
}

// RunOnSync returns the Runs of Argo CD. It runs the hooks of an install and of an upgrade on every sync,
// and no test.
func RunOnSync() map[string]bool {
	return map[string]bool{"install": true, "upgrade": true, "delete": true}
}

// Capabilities are what a chart is told of the cluster. Either field may be empty.
type Capabilities struct {
	KubeVersion string
	APIVersions []string
}

// PostRenderer is a step that edits the rendered resources.
type PostRenderer struct {
	// Kustomize may be nil.
	Kustomize *Kustomization
}

// Kustomization has only the fields of a post-renderer that may reach kustomize. kustomize knows
// more, such as the path of a patch, which it would fetch if it were a URL.
type Kustomization struct {
	Patches []Patch
	Images  []Image
}

// Patch is an entry of a kustomization's patches.
type Patch struct {
	Patch  string            `json:"patch"`
	Target map[string]string `json:"target"`
}

// Image is an entry of a kustomization's images.
type Image struct {
	Name    string `json:"name"`
	NewName string `json:"newName"`
	NewTag  string `json:"newTag"`
	Digest  string `json:"digest"`
}

// Strategy says how hooks reach post-renderers.
type Strategy string

// The strategies.
const (
	Combined Strategy = "combined" // in one stream with the other resources
	Separate Strategy = "separate" // in a stream of their own
	NoHooks  Strategy = "nohooks"  // not at all
)

// Reaches reports whether post-renderers get a resource of the release.
func (r *Release) Reaches(rendered *resource.Resource) bool {
	return r.Strategy != NoHooks || !IsHook(rendered)
}

// Applies reports whether the deployer ever applies a resource of the release.
func (r *Release) Applies(rendered *resource.Resource) bool {
	if events, ok := rendered.Annotations.Lookup(argoHookAnnotation); ok && r.Template != nil {
		return events != "Skip"
	}
	if !IsHook(rendered) {
		return true
	}
	// An event names its action, as pre-install and test-success do.
	events := strings.ToLower(rendered.Annotations.Get(hookAnnotation))
	for action, runs := range r.Runs {
		if runs && strings.Contains(events, action) {
			return true
		}
	}
	return false
}

// Lacks notes that the cluster has values that berth has not, and why.
func (r *Release) Lacks(why *problem.Error) {
	r.LacksValues = true
	r.Unseen = append(r.Unseen, Errorf(report.UnknownValues, "it may run other images than berth has seen, since %v", why))
}

// MayHaveMoreSettings reports whether values that berth cannot read may give a resource of the
// release a setting, such as a toleration or a pull secret.
func (r *Release) MayHaveMoreSettings(rendered *resource.Resource) bool {
	return r.LacksValues && (rendered.Kind != "ServiceAccount" || slices.Contains(r.Hazards.OpenAccounts, rendered.Name))
}
