package repository

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// cluster is the gitops.Cluster of some visits.
type cluster struct {
	search *search
	// visits starts with that of the entry point.
	visits []visit
	// expanded are the objects that deployers make out of others.
	expanded []*resource.Resource
	// lender, if not nil, is asked for the sources that the cluster lacks.
	lender func(gitops.Reference) []*resource.Resource

	byKind  memo.Map[gitops.Kind, map[string][]held]
	objects memo.Map[gitops.Kind, []*resource.Resource]
}

// held is an object as it is built, with the visit that has it.
type held struct {
	object *resource.Resource
	by     visit
}

func (h held) applied() *resource.Resource { return h.by.apply(h.object) }

func (c *cluster) Root() string              { return c.search.Root }
func (c *cluster) Checkout() gitops.Checkout { return c.search.Checkout }

func (c *cluster) HasFolder(path string) bool {
	return c.search.byPath[filepath.Join(c.Root(), path)] != nil
}

func (c *cluster) FS() fs.FS       { return c.search.tree.fs() }
func (c *cluster) Paths() []string { return c.search.tree.paths() }

func (c *cluster) Unlisted(kind gitops.Kind) []*resource.Resource {
	var objects []*resource.Resource
	for _, object := range resource.WithoutLists(c.search.Resources()) {
		if gitops.KindOf(object) == kind && c.search.ListedBy(object.File) == "" {
			objects = append(objects, object)
		}
	}
	return objects
}

func (c *cluster) Objects(kind gitops.Kind) []*resource.Resource {
	return c.objects.Get(kind, func() []*resource.Resource {
		var objects []*resource.Resource
		for h := range c.all {
			if gitops.KindOf(h.object) == kind {
				objects = append(objects, h.applied())
			}
		}
		return objects
	})
}

func (c *cluster) ObjectsAt(server string, kind gitops.Kind) []*resource.Resource {
	var objects []*resource.Resource
	for h := range c.all {
		if gitops.KindOf(h.object) == kind && h.by.server() == server {
			objects = append(objects, h.applied())
		}
	}
	return objects
}

func (c *cluster) Find(ref gitops.Reference) []*resource.Resource {
	found := ref.Among(c.named(ref))
	// Each environment tends to have its own ConfigMaps and Secrets under the same names.
	if found == nil && c.lender != nil && ref.Group != "" {
		return c.lender(ref)
	}
	return found
}

// named returns the objects of a reference's kind and name, in any namespace.
func (c *cluster) named(ref gitops.Reference) []*resource.Resource {
	kind := gitops.Kind{Group: ref.Group, Name: ref.Kind}
	byName := c.byKind.Get(kind, func() map[string][]held { return c.index(kind) })
	var objects []*resource.Resource
	for _, h := range byName[ref.Name] {
		objects = append(objects, h.applied())
	}
	for _, h := range byName[ref.StandInName()] {
		if h.object.Assumed && h.object.Name != ref.Name {
			objects = append(objects, h.object)
		}
	}
	return objects
}

// index returns the objects of a kind by the names under which they are applied.
func (c *cluster) index(kind gitops.Kind) map[string][]held {
	byName := map[string][]held{}
	for h := range c.all {
		if gitops.KindOf(h.object) != kind {
			continue
		}
		// Applying takes time, and most objects are never asked for.
		name := h.object.Name
		if strings.Contains(name, "$") {
			name = h.applied().Name
		}
		byName[name] = append(byName[name], h)
	}
	return byName
}

// all yields every object of the cluster.
func (c *cluster) all(yield func(held) bool) {
	for _, v := range c.visits {
		for _, object := range c.search.contentsOf(v).objects {
			if !yield(held{object: object, by: v}) {
				return
			}
		}
	}
	for _, object := range slices.Concat(c.expanded, c.assumed()) {
		if !yield(held{object: object}) {
			return
		}
	}
}

// nearest is Find for a cluster that has the objects of several, each of which may have its own of a
// name. It takes those whose files share the most folders with a path.
func (c *cluster) nearest(ref gitops.Reference, path string) []*resource.Resource {
	var best []*resource.Resource
	most := 0
	for _, object := range c.named(ref) {
		shared := sharedFolders(path, filepath.Dir(object.File))
		if !object.MayBeIn(ref.Namespace) || shared < most {
			continue
		}
		if shared > most {
			best = nil
			most = shared
		}
		best = append(best, object)
	}
	return ref.Among(best)
}

// sharedFolders returns how many folders two paths start with alike.
func sharedFolders(pathA, pathB string) int {
	a := strings.Split(filepath.ToSlash(pathA), "/")
	b := strings.Split(filepath.ToSlash(pathB), "/")
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return shared
}
