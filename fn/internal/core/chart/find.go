package chart

import (
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Named returns the resources of a kind that have, or had, a name.
type Named func(kind, name string) []*resource.Resource

// Repository is what a Git repository adds to the resources of one unit.
type Repository struct {
	// Named finds resources as they stand in the files.
	Named Named
	// Unit is the unit's folder, and Deployer the Flux Kustomization that deploys it, if any.
	Unit     string
	Deployer *resource.Resource
}

// Surroundings are the places in which the references of a HelmRelease are looked for.
type Surroundings struct {
	// Items are the resources that are deployed with the release.
	Items Named
	// Repository may be nil.
	Repository *Repository
}

// reference names a resource.
type reference struct{ Kind, Name, Namespace string }

// find returns the resource that a reference means, or several if they differ and
// there is no telling which. inUnit says that it is among the items.
func (s Surroundings) find(from *resource.Resource, group string, ref reference) (found []*resource.Resource, inUnit bool) {
	if found = nearest(s.Items(ref.Kind, ref.Name), group, ref.Namespace, from.File); found != nil || s.Repository == nil {
		return found, true
	}
	return s.Repository.Find(group, ref.Kind, ref.Namespace, ref.Name), false
}

// Find returns the resource of a name that is nearest to the unit, or several if they differ
// and there is no telling which is meant.
func (r *Repository) Find(group, kind, namespace, name string) []*resource.Resource {
	near := []string{filepath.Join(r.Unit, "kustomization.yaml")}
	if r.Deployer != nil {
		near = append(near, r.Deployer.File)
	}
	return nearest(r.Named(kind, name), group, namespace, near...)
}

// nearest returns the candidates that share the most folders with one of some files,
// since each environment may have its own. One without a namespace gets that as it
// is applied, so it fits any, but less well.
func nearest(candidates []*resource.Resource, group, namespace string, files ...string) (best []*resource.Resource) {
	highest := 0
	for _, r := range candidates {
		if r.Group != group || r.IsLocal() || namespace != "" && r.Namespace != "" && r.Namespace != namespace {
			continue
		}
		rank := 0
		for _, file := range files {
			rank = max(rank, 2*sharedFolders(file, r.File))
		}
		if r.Namespace == namespace {
			rank++
		}
		if rank > highest {
			best, highest = nil, rank
		}
		if rank == highest && !slices.ContainsFunc(best, func(o *resource.Resource) bool {
			return yamledit.Equal(o.Node.With("metadata", nil), r.Node.With("metadata", nil))
		}) {
			best = append(best, r)
		}
	}
	return best
}

func sharedFolders(a, b string) (n int) {
	x, y := strings.Split(filepath.ToSlash(filepath.Dir(a)), "/"), strings.Split(filepath.ToSlash(filepath.Dir(b)), "/")
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return n
}
