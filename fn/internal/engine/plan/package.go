package plan

import (
	"fmt"
	"path"
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Package is a Planner with the resources of one run, which are its items. The plan for one
// resource can depend on another, as a pod's pull secrets do on its ServiceAccount. A Package is
// safe for concurrent use.
type Package struct {
	*Planner
	// Outside finds the resources that are not among the items.
	Outside Outside
	// Stored returns an item with the edits that a generated file or a post-renderer holds for it,
	// or nil if there are none. The field is nil if this run does not deliver edits in that way.
	Stored func(item *resource.Resource) *yamledit.Node
	// Forced says that the items' deployer recreates a resource whose change a cluster refuses.
	Forced bool
	// RepeatsHooks says that the deployer runs Helm's install hooks on every deployment.
	RepeatsHooks bool
	// Guesses says that the plans are to have their field of that name.
	Guesses bool
	// Unsure has the resources of charts to which values that berth cannot read may give settings.
	// It maps each to the resource with the edits that are deployed at present.
	Unsure map[*resource.Resource]*yamledit.Node

	// crds are those among the items, and then the others.
	crds *crd.Set
	// finder is the planner's, with the CRDs of this run.
	finder *site.Finder
	items  []*resource.Resource
	// byName indexes the items. It is built on first use, as streams and laterPolicies are.
	byName func() map[kindAndName][]*resource.Resource
	// patchFiles are the files that kustomizations among the items use as patches.
	patchFiles map[string]bool
	// streams returns the OpenShift ImageStreams among the items.
	streams func() site.ImageStreams
	// laterPolicies returns the names of the policies that are known to run after this one.
	laterPolicies func() []string
	// variables is the cache of setsVariable.
	variables memo.Map[string, bool]
	// validity is the cache of parse.
	validity memo.Map[string, error]
}

type kindAndName struct{ kind, name string }

// Outside finds what a resource refers to and the items lack, such as a ServiceAccount in another
// folder of the repository. Its functions may be nil.
type Outside struct {
	// Find returns the resources that a reference may mean.
	Find func(group, kind, namespace, name string) []*resource.Resource
	// AccountSecrets returns the names of the pull secrets of a ServiceAccount that Find does not find.
	AccountSecrets func(namespace, name string) []string
}

// Package prepares to plan the given resources, which are as their authors wrote them. With
// discover: true, berth infers fields from the CRDs among the items, and then from otherCRDs,
// which may be nil.
func (p *Planner) Package(items []*resource.Resource, otherCRDs *crd.Set) *Package {
	crds := crd.NewSet(func() []*resource.Resource { return items }, otherCRDs)
	return &Package{
		Planner:       p,
		crds:          crds,
		finder:        p.finder.WithCRDs(crds),
		items:         items,
		byName:        sync.OnceValue(func() map[kindAndName][]*resource.Resource { return indexByName(items) }),
		patchFiles:    patchFiles(items),
		streams:       sync.OnceValue(func() site.ImageStreams { return site.FindImageStreams(items) }),
		laterPolicies: sync.OnceValue(func() []string { return policiesAfter(p.policy.Documents()[0], items) }),
	}
}

// indexByName lists each resource under its name, and under those from before kustomize renamed it.
// A generated ConfigMap also has a name with a hash, which is the one that references to it get.
func indexByName(items []*resource.Resource) map[kindAndName][]*resource.Resource {
	index := map[kindAndName][]*resource.Resource{}
	for _, r := range items {
		names := r.Names()
		if withHash := fieldpath.NameOf(r.Node.Get("metadata")); withHash != "" && !slices.Contains(names, withHash) {
			names = append(names, withHash)
		}
		for _, name := range names {
			key := kindAndName{kind: r.Kind, name: name}
			index[key] = append(index[key], r)
		}
	}
	return index
}

// parse is imageref.Parse with a cache, since validation is slow and images repeat.
func (p *Package) parse(image string) (imageref.Ref, error) {
	err := p.validity.Get(image, func() error {
		_, err := imageref.Parse(image)
		return err
	})
	return imageref.Split(image), err
}

// Named returns the items of a kind that have, or had, a name.
func (p *Package) Named(kind, name string) []*resource.Resource {
	return p.byName()[kindAndName{kind: kind, name: name}]
}

// referenced returns the resources that a reference from one resource to another may mean. It looks
// among the items, and only if none matches asks p.Outside. An empty namespace matches any.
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

// setsVariable reports whether a container in the pod template of any item sets an environment variable.
func (p *Package) setsVariable(name string) bool {
	return p.variables.Get(name, func() bool {
		pattern, err := fieldpath.Parse(fmt.Sprintf("spec.template.spec.containers[].env[name=%q]", name))
		if err != nil {
			return false
		}
		return slices.ContainsFunc(p.items, func(r *resource.Resource) bool {
			return pattern.Find(fieldpath.Root(r.Node), nil) != nil
		})
	})
}

// isPatch reports whether a resource only patches another, and so is not deployed as it stands.
func (p *Package) isPatch(r *resource.Resource) bool { return r.Patch || p.patchFiles[r.File] }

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
