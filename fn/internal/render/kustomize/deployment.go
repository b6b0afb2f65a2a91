package kustomize

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Deployment says how a deployer, such as Flux or Argo CD, builds a folder, where that differs from
// `kustomize build`. It is filled in from one object, such as a Flux Kustomization or an Application.
// Only Object and Tool are required.
//
// A nil *Deployment stands for a plain `kustomize build`. All methods accept it.
type Deployment struct {
	// Object is the resource that asks for the deployment.
	Object *resource.Resource
	// Tool is the deployer's name, for messages.
	Tool string

	// Edit changes the folder's kustomization before the build. So the kustomization's own
	// transformers, berth's among them, run after whatever the deployer adds.
	Edit func(k *Kustomization)
	// Scan is set if the deployer also builds a folder that has no kustomization. It returns what
	// the deployer takes from such a folder: single manifests, and folders with a kustomization.
	Scan func(dir string) (manifests, kustomizations []string, err error)
	// ScanRemedy says how to keep a file out of that.
	ScanRemedy problem.Words
	// Omits says why the deployer's copy of the repository lacks a file, or returns nil if it has it.
	Omits func(path string) *problem.Error
	// Filter stands for the settings that leave files out. Deployments with the same Tool, Root and
	// Filter must give the same answers in Scan: see Cache.Scan.
	Filter string
	// Root is set if the deployer lifts kustomize's load restriction. The build may then read any
	// file below this folder, and no other. It is a path as files.Resolve returns it.
	Root string
	// AcceptsEmpty says that a kustomization without any field builds, and gives nothing.
	AcceptsEmpty bool
	// ExtendsSchema says that a kustomization's "openapi" field adds to the built-in schema.
	// Otherwise the field replaces the schema.
	ExtendsSchema bool

	// Capabilities is set if the deployer tells the helmCharts of the cluster. It has what the object
	// states in the place of that.
	Capabilities *chart.Capabilities

	// Override returns the name of the setting with which the deployer overwrites a field of
	// every resource after the build, or "" if it leaves the field alone.
	Override func(at *fieldpath.Path) string
	// Force says that the deployer deletes and recreates a resource that cannot be changed.
	Force bool
	// Check returns warnings about how the deployer's settings combine with a kustomization.
	Check func(k *yamledit.Node) []*problem.Error
	// BuildMetadata says why the deployer sets the field of that name in a kustomization, and how to
	// avoid that. It returns nil if the deployer does not. k is nil for a folder without a kustomization.
	BuildMetadata func(k *yamledit.Node) *problem.Error
	// Unknown is set if the deployer does more than this Deployment describes, and says what.
	// The build is then only berth's best guess.
	Unknown *problem.Error
}

// String names the object that asks for the deployment.
func (d *Deployment) String() string {
	if d == nil {
		return "`kustomize build`"
	}
	return d.Object.String()
}

// Scans reports whether the deployer builds a folder that has no kustomization.
func (d *Deployment) Scans() bool { return d != nil && d.Scan != nil }

// WhyOmitted says why the deployer does not get a file, or returns nil if it does. The path is as
// files.Resolve returns it.
func (d *Deployment) WhyOmitted(path string) *problem.Error {
	if d == nil || d.Omits == nil {
		return nil
	}
	return d.Omits(path)
}

// Recreates reports whether the deployer recreates a resource that cannot be changed.
func (d *Deployment) Recreates() bool { return d != nil && d.Force }

// Overrides returns the setting that overwrites a field after the build, or "".
func (d *Deployment) Overrides(at *fieldpath.Path) string {
	if d == nil || d.Override == nil {
		return ""
	}
	return d.Override(at)
}

// Warnings returns what Check says about a kustomization.
func (d *Deployment) Warnings(k *yamledit.Node) []*problem.Error {
	if d == nil || d.Check == nil {
		return nil
	}
	return d.Check(WithDocumentedNames(k))
}

// WhyBuildMetadata says why a kustomization is built with buildMetadata, or returns nil if it is not.
func (d *Deployment) WhyBuildMetadata(k *yamledit.Node) *problem.Error {
	k = WithDocumentedNames(k)
	if k.Get("buildMetadata").Len() > 0 {
		return problem.Errorf("the kustomization has buildMetadata").Fix("remove that field")
	}
	if d == nil || d.BuildMetadata == nil {
		return nil
	}
	return d.BuildMetadata(k)
}

func (d *Deployment) hasRoot() bool       { return d != nil && d.Root != "" }
func (d *Deployment) acceptsEmpty() bool  { return d != nil && d.AcceptsEmpty }
func (d *Deployment) extendsSchema() bool { return d != nil && d.ExtendsSchema }

func (d *Deployment) capabilities() *chart.Capabilities {
	if d == nil {
		return nil
	}
	return d.Capabilities
}

// edit returns the kustomization in a folder as the deployer would build it.
func (d *Deployment) edit(dir string, k *yamledit.Node) *yamledit.Node {
	if d == nil || d.Edit == nil {
		return k
	}
	edited := Kustomization{Dir: dir, Node: k}
	d.Edit(&edited)
	return edited.Node
}

// Scanned is what a Deployment's Scan returns.
type Scanned struct {
	Manifests, Kustomizations []string
	Err                       error
}

type scanKey struct{ tool, root, filter, dir string }

// Scan calls d.Scan once for each tool and folder, because the folder may be the whole repository.
// The caller must not change the result. The Cache may be nil.
func (c *Cache) Scan(d *Deployment, dir string) Scanned {
	scan := func() Scanned {
		manifests, kustomizations, err := d.Scan(dir)
		return Scanned{Manifests: manifests, Kustomizations: kustomizations, Err: err}
	}
	if c == nil {
		return scan()
	}
	return c.scans.Get(scanKey{tool: d.Tool, root: d.Root, filter: d.Filter, dir: dir}, scan)
}

// generate returns the kustomization that the deployer writes for a folder without one.
func (b *builder) generate(dir string) ([]byte, error) {
	found := b.cache.Scan(b.Deployment, dir)
	if found.Err != nil {
		return nil, found.Err
	}
	paths := slices.Concat(found.Manifests, found.Kustomizations)
	slices.Sort(paths)
	var entries []*yamledit.Node
	for _, path := range paths {
		entries = append(entries, yamledit.String("."+filepath.ToSlash(strings.TrimPrefix(path, dir))))
	}
	return yamledit.Encode(yamledit.Map().With("resources", yamledit.List(entries...))), nil
}

// withScanRemedy adds to a build's error how to leave a file out, if the user has no kustomization that lists it.
func (b *builder) withScanRemedy(err error) error {
	failure, ok := errors.AsType[*problem.Error](err)
	if !ok || !b.Deployment.Scans() || files.IsKustomization(b.policyAt.root) {
		return err
	}
	return failure.FixAlso("%s", b.Deployment.ScanRemedy)
}

// Kustomization is a kustomization that a deployer is editing.
type Kustomization struct {
	Dir  string
	Node *yamledit.Node
}

// Set sets a field such as "namespace", unless the value is missing or empty.
func (k *Kustomization) Set(field string, value *yamledit.Node) {
	if fieldpath.Text(value) != "" {
		k.Node = k.Node.With(field, value)
	}
}

// Entries returns the entries of a list such as "images".
func (k *Kustomization) Entries(list string) []*yamledit.Node { return k.Node.Get(list).Items() }

// SetEntries replaces the entries of a list.
func (k *Kustomization) SetEntries(list string, entries []*yamledit.Node) {
	k.Node = withEntries(k.Node, list, entries)
}

// Add appends entries to a list.
func (k *Kustomization) Add(list string, entries ...*yamledit.Node) {
	k.SetEntries(list, slices.Concat(k.Entries(list), entries))
}

// Existing returns the paths that exist on disk. The paths are relative to the kustomization.
func (k *Kustomization) Existing(paths []*yamledit.Node) []*yamledit.Node {
	var existing []*yamledit.Node
	for _, path := range paths {
		if files.Exists(filepath.Join(k.Dir, path.Text())) {
			existing = append(existing, path)
		}
	}
	return existing
}
