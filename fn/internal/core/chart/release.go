package chart

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Release is a HelmRelease with its references followed.
type Release struct {
	// Name and Namespace are those of the Helm release.
	Name, Namespace string
	Source          Source
	Values          Values
	PostRenderers   []PostRenderer
	Strategy        Strategy
	// Runs says for each of Helm's actions, such as install, whether helm-controller runs its hooks.
	Runs map[string]bool
	// LacksValues says that the cluster has values that berth cannot read.
	LacksValues bool
	Floats      []Float
	// Hazards are set by the Renderer.
	Hazards Hazards
	// secrets are the values that come from a Secret, as a template prints them.
	secrets   []string
	spellings []spelling
}

// PostRenderer is an entry of spec.postRenderers.
type PostRenderer struct {
	// Kustomize may be nil.
	Kustomize *Kustomization
}

// Kustomization has only the fields that Flux hands to kustomize. kustomize knows more,
// such as the path of a patch, which it would fetch if it were a URL.
type Kustomization struct {
	Patches []struct {
		Patch  string            `json:"patch"`
		Target map[string]string `json:"target"`
	}
	Images []struct {
		Name    string `json:"name"`
		NewName string `json:"newName"`
		NewTag  string `json:"newTag"`
		Digest  string `json:"digest"`
	}
	// PatchesStrategicMerge and PatchesJSON6902 exist only in the beta versions of HelmRelease.
	PatchesStrategicMerge, PatchesJSON6902 []json.RawMessage
}

// check returns an error if berth cannot do what Flux does with the entry.
func (p PostRenderer) check() *Error {
	if p.Kustomize == nil {
		return nil
	}
	if len(p.Kustomize.PatchesStrategicMerge)+len(p.Kustomize.PatchesJSON6902) > 0 {
		return Errorf(report.ImplicitImage, "its chart is not rendered, since berth runs neither patchesStrategicMerge nor patchesJson6902, which Flux has removed: move them to patches")
	}
	for _, patch := range p.Kustomize.Patches {
		if patch.Patch == "" {
			return Errorf(report.InvalidResource, "a patch has no text, and Flux reads none from a path: write it into the field patch")
		}
	}
	return nil
}

// Strategy says how hooks reach post-renderers.
type Strategy string

// The values of spec.postRenderStrategy.
const (
	Combined Strategy = "combined" // in one stream with the other resources
	Separate Strategy = "separate" // in a stream of their own
	NoHooks  Strategy = "nohooks"  // not at all
)

// releaseSpec holds the fields of a HelmRelease that decide what is rendered.
type releaseSpec struct {
	ReleaseName, TargetNamespace string
	Chart                        *struct{ Spec chartSpec }
	ChartRef                     *reference
	Values                       map[string]any
	ValuesFrom                   []valuesReference
	PostRenderers                []PostRenderer
	PostRenderStrategy           Strategy
	Install, Upgrade             struct{ DisableHooks bool }
	Rollback, Uninstall          struct{ DisableHooks bool }
	Test                         struct{ Enable bool }
}

var (
	releaseName   = regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`)
	namespaceName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`)
)

// reading holds what Read needs while it fills in a Release.
type reading struct {
	*Release
	Surroundings
	owner     *resource.Resource
	postBuild *variables
}

// Read follows the references of a HelmRelease. layers are post-renderers that
// run after its own.
func Read(r *resource.Resource, layers []*yamledit.Node, around Surroundings) (*Release, *Error) {
	if r.Encrypted {
		return nil, Errorf(report.ImplicitImage, "its chart is not rendered, since berth cannot add a post-renderer to an encrypted file: move the secret values to a Secret in valuesFrom, and decrypt the rest")
	}
	release := &reading{Release: &Release{}, Surroundings: around, postBuild: around.variables()}
	err := release.read(r, layers)
	if err != nil {
		return nil, &Error{Reason: err.Reason, Field: err.Field, Message: release.Hide(err.Message)}
	}
	return release.Release, nil
}

func (r *reading) read(helmRelease *resource.Resource, layers []*yamledit.Node) (err *Error) {
	r.owner, err = r.substituted(helmRelease, true)
	if err != nil {
		return err
	}
	var spec releaseSpec
	if err := decodeSpec(r.owner, &spec); err != nil {
		return err
	}
	for i, entry := range spec.PostRenderers {
		if err := entry.check(); err != nil {
			return err.At(fmt.Sprintf("spec.postRenderers[%d]", i))
		}
	}
	for _, layer := range layers {
		var entry PostRenderer
		_ = json.Unmarshal([]byte(layer.JSON()), &entry) // berth wrote it.
		spec.PostRenderers = append(spec.PostRenderers, entry)
	}
	r.Name, r.Namespace = spec.name(r.owner.Name), cmp.Or(spec.TargetNamespace, r.owner.EffectiveNamespace())
	r.PostRenderers, r.Strategy = spec.PostRenderers, cmp.Or(spec.PostRenderStrategy, Combined)
	r.Runs = map[string]bool{
		"install": !spec.Install.DisableHooks, "upgrade": !spec.Upgrade.DisableHooks,
		"rollback": !spec.Rollback.DisableHooks, "delete": !spec.Uninstall.DisableHooks, "test": spec.Test.Enable,
	}
	switch names := cmp.Or(spec.ReleaseName, r.owner.Name) + r.Namespace; {
	case strings.Contains(names, "${"):
		return unset("the release's name or namespace")
	case !releaseName.MatchString(r.Name) || !namespaceName.MatchString(r.Namespace):
		return Errorf(report.InvalidResource, "Helm refuses the release %q in the namespace %q: use lower-case letters, digits and inner hyphens in both",
			r.Name, r.Namespace)
	case r.Strategy != Combined && r.Strategy != Separate && r.Strategy != NoHooks:
		return Errorf(report.InvalidResource, "%q is no strategy: write combined, separate or nohooks", r.Strategy).At("spec.postRenderStrategy")
	}
	if err := r.readSource(spec); err != nil {
		return err
	}
	return r.readValues(spec)
}

// follow returns the resource that a reference means, as it reaches the cluster. It
// returns none if it is missing, and several if it is ambiguous.
func (r *reading) follow(group string, ref reference) (found []*resource.Resource, err *Error) {
	found, inUnit := r.find(r.owner, group, ref)
	if len(found) == 1 {
		found[0], err = r.substituted(found[0], inUnit)
	}
	return found, err
}

// name returns the name that helm-controller gives the release.
func (s releaseSpec) name(object string) string {
	const longest, hashDigits = 53, 12
	if s.TargetNamespace != "" {
		object = s.TargetNamespace + "-" + object
	}
	name := cmp.Or(s.ReleaseName, object)
	if len(name) <= longest {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return name[:longest-hashDigits-1] + "-" + hex.EncodeToString(sum[:])[:hashDigits]
}

// Reaches reports whether post-renderers get a resource of the release.
func (r *Release) Reaches(rendered *resource.Resource) bool {
	return r.Strategy != NoHooks || !IsHook(rendered)
}

// Applies reports whether helm-controller ever applies a resource of the release.
func (r *Release) Applies(rendered *resource.Resource) bool {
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

// decodeSpec reads the spec of one of Flux's resources.
func decodeSpec(r *resource.Resource, spec any) *Error {
	node := r.Node.Get("spec")
	if node.Kind() != yamledit.Mapping {
		return Errorf(report.InvalidResource, "%s has no spec: add one", r)
	}
	err := json.Unmarshal([]byte(node.JSON()), spec)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kind, _, _ := strings.Cut(mismatch.Value, " ") // The rest quotes the value.
		return Errorf(report.InvalidResource, "Flux refuses a JSON %s in spec.%s of %s: correct it, or put it in quotes if it is text", kind, fieldName(mismatch.Field), r)
	} else if err != nil {
		return Errorf(report.InvalidResource, "the spec of %s has no JSON form: correct it", r)
	}
	return nil
}

var wordStart = regexp.MustCompile(`(^|\.)[A-Z]`)

// fieldName turns a path of Go fields, such as Chart.Spec.Version, into that of the YAML.
func fieldName(path string) string { return wordStart.ReplaceAllStringFunc(path, strings.ToLower) }

// unset reports text that Flux would fill in from variables that berth does not have.
func unset(what string) *Error {
	return Errorf(report.ImplicitImage, "its chart is not rendered, since %s holds a ${variable}: write the value out, or keep it in the repository and run berth with -R", what)
}
