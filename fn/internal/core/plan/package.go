package plan

import (
	"fmt"
	"path"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/core/crd"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Package is a Planner with the resources of one run, since the plan for one
// resource can depend on another. It is safe for concurrent use.
type Package struct {
	*Planner
	Outside Outside
	// Stored returns one of the items as a generated file or a post-renderer deploys it at
	// present, or nil if there is none. It may be nil itself.
	Stored func(item *resource.Resource) *yamledit.Node
	// Forced says that the items' deployer recreates a resource whose change a cluster refuses.
	Forced bool

	// finder is the planner's, with the CRDs of this run.
	finder     *site.Finder
	items      []*resource.Resource
	byName     func() map[[2]string][]*resource.Resource
	patchFiles map[string]bool
	streams    func() site.ImageStreams
	// laterPolicies returns the names of the policies that are known to run after this one.
	laterPolicies func() []string
	variables     sync.Map // from a variable's name to whether any container sets it
	valid         sync.Map // the images known to be valid
}

// Outside leads to what a resource refers to and the items lack. Its functions may be nil.
type Outside struct {
	// Find returns the resources that a reference may mean.
	Find func(group, kind, namespace, name string) []*resource.Resource
	// AccountSecrets returns the names of the pull secrets of a ServiceAccount that Find lacks too.
	AccountSecrets func(namespace, name string) []string
}

// Package prepares to plan the given resources, which are as their authors wrote them.
// discover infers from the CRDs among them, and then from otherCRDs, which may be nil.
func (p *Planner) Package(items []*resource.Resource, otherCRDs *crd.Set) *Package {
	byName := sync.OnceValue(func() map[[2]string][]*resource.Resource {
		index := map[[2]string][]*resource.Resource{}
		for _, r := range items {
			for _, name := range r.Names() {
				index[[2]string{r.Kind, name}] = append(index[[2]string{r.Kind, name}], r)
			}
		}
		return index
	})
	streams := sync.OnceValue(func() site.ImageStreams { return site.FindImageStreams(items) })
	finder := p.finder.WithCRDs(crd.NewSet(func() []*resource.Resource { return items }, otherCRDs))
	later := sync.OnceValue(func() []string { return policiesAfter(p.policy.Documents()[0], items) })
	return &Package{Planner: p, finder: finder, items: items, byName: byName, streams: streams, patchFiles: patchFiles(items), laterPolicies: later}
}

// parse is imageref.Parse with a cache, since validation is slow and images repeat.
func (p *Package) parse(image string) (imageref.Ref, error) {
	if _, ok := p.valid.Load(image); ok {
		return imageref.Split(image), nil
	}
	ref, err := imageref.Parse(image)
	if err == nil {
		p.valid.Store(image, true)
	}
	return ref, err
}

// Named returns the items of a kind that have, or had, a name.
func (p *Package) Named(kind, name string) []*resource.Resource {
	return p.byName()[[2]string{kind, name}]
}

// referenced returns the resources that a reference may mean: the items, or else those outside.
func (p *Package) referenced(group, kind, namespace, name string) []*resource.Resource {
	var found []*resource.Resource
	for _, r := range p.Named(kind, name) {
		if r.Group == group && !r.IsLocal() && r.MayBeIn(namespace) {
			found = append(found, r)
		}
	}
	if found == nil && p.Outside.Find != nil {
		return p.Outside.Find(group, kind, namespace, name)
	}
	return found
}

// setsVariable reports whether any container among the items sets a variable.
func (p *Package) setsVariable(name string) bool {
	if set, ok := p.variables.Load(name); ok {
		return set == true
	}
	pattern, err := fieldpath.Parse(fmt.Sprintf("spec.template.spec.containers[].env[name=%q]", name))
	set := err == nil && slices.ContainsFunc(p.items, func(r *resource.Resource) bool {
		return pattern.Find(fieldpath.Root(r.Node), nil) != nil
	})
	p.variables.Store(name, set)
	return set
}

// patchFiles returns the files that kustomizations among the items use as patches.
func patchFiles(items []*resource.Resource) map[string]bool {
	files := map[string]bool{}
	for _, r := range items {
		if r.Group != "kustomize.config.k8s.io" || r.File == "" {
			continue
		}
		for _, patch := range slices.Concat(r.Node.Get("patches").Items(), r.Node.Get("patchesStrategicMerge").Items()) {
			if patch.Kind() == yamledit.Mapping {
				patch = patch.Get("path")
			}
			files[path.Join(path.Dir(r.File), fieldpath.Text(patch))] = true
		}
	}
	return files
}
