package repository

// This file tells which files and folders a kustomization reads, without building it.

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// kustomization is what berth can tell about a kustomization without building it.
type kustomization struct {
	file        string
	isComponent bool
	// isUnreadable says that the file is no valid YAML.
	isUnreadable bool
	// isCompiled says that there is a generated file, or an entry for one.
	isCompiled bool
	// hasCharts says that it has helmCharts.
	hasCharts bool
	// isPassedOver says that a deployer applies the files that it lists, and nothing builds it.
	isPassedOver bool
	// lists holds the resolved paths of the files and folders that it refers to.
	lists []string
}

// pathFields are the fields of a kustomization that name files and folders.
var pathFields = sync.OnceValue(func() []fieldpath.Pattern {
	var patterns []fieldpath.Pattern
	for _, text := range []string{
		"{resources,bases,components,transformers,generators,validators,crds,patchesStrategicMerge}[]",
		"{patches,patchesJson6902,replacements}[].path",
		"{configMapGenerator,secretGenerator}[].files[]",
	} {
		pattern, _ := fieldpath.Parse(text)
		patterns = append(patterns, pattern)
	}
	return patterns
})

// readKustomization fills a kustomization in from its file. One that cannot be read lists nothing,
// and building it says what is wrong.
func (r *Repository) readKustomization(k *kustomization) {
	dir := filepath.Dir(k.file)
	f, err := files.Read(k.file)
	k.isUnreadable = err != nil
	if err == nil && len(f.Resources) > 0 {
		node := kustomize.WithDocumentedNames(f.Resources[0].Node)
		k.isComponent = node.Get("kind").Text() == "Component"
		for _, entry := range pathsIn(fieldpath.Root(node)) {
			k.lists = append(k.lists, r.resolve(filepath.Join(dir, entry)))
		}
		for _, chart := range kustomize.ChartFolders(dir, node) {
			k.hasCharts = true
			k.lists = append(k.lists, r.resolve(chart))
		}
	}
	generated := filepath.Join(dir, kustomize.GeneratedFile)
	k.isCompiled = slices.Contains(k.lists, generated) || files.Exists(generated)
}

// pathsIn returns the paths that a kustomization holds, as it writes them.
func pathsIn(root *fieldpath.Path) []string {
	var paths []string
	for _, pattern := range pathFields() {
		// A field of the wrong type names no path, so the search needs no callback for such obstacles.
		for _, at := range pattern.Find(root, nil) {
			entry := fieldpath.Text(at.Node)
			_, path, hasKey := strings.Cut(entry, "=")
			if hasKey && at.Parent().Field() == "files" {
				entry = path // A generator takes KEY=PATH.
			}
			isInline := strings.Contains(entry, "\n")
			if entry != "" && !isInline {
				paths = append(paths, entry)
			}
		}
	}
	return paths
}

// kustomizationAt returns the kustomization in a folder, even an ignored one, or nil.
func (r *Repository) kustomizationAt(dir string) *kustomization {
	f := r.byPath[dir]
	if f != nil && f.kustomization != nil {
		return f.kustomization
	}
	return r.ignored[dir]
}

// isListed reports whether some kustomization refers to a resolved path. An ignored kustomization
// counts only if one that is not ignored leads to it.
func (r *Repository) isListed(path string) bool { return r.listed[path] != "" }

// indexListed fills in the maps r.listed and r.listedByIgnored.
func (r *Repository) indexListed() {
	r.listed = map[string]string{}
	for _, f := range r.folders {
		if f.kustomization != nil && !f.kustomization.isPassedOver {
			r.addListed(f.path, f.kustomization)
		}
	}
	r.listedByIgnored = map[string]string{}
	for _, dir := range slices.Sorted(maps.Keys(r.ignored)) {
		if r.isListed(dir) {
			continue
		}
		for _, path := range r.ignored[dir].lists {
			r.listedByIgnored[path] = r.ignored[dir].file
		}
	}
}

// addListed notes what a kustomization refers to, also through ignored kustomizations.
func (r *Repository) addListed(dir string, k *kustomization) {
	for _, path := range k.lists {
		// A folder that is listed is no unit. If the references of a cycle counted, none of its
		// folders would be built, and the cycle would never be reported.
		isCycle := r.kustomizationAt(path) != nil && r.sources(path)[dir]
		if isCycle {
			continue
		}
		isNew := !r.isListed(path)
		r.listed[path] = k.file
		if isNew && r.ignored[path] != nil {
			r.addListed(path, r.ignored[path])
		}
	}
}

// ListedBy returns the file of a kustomization that refers to a path, or "" if none does.
func (r *Repository) ListedBy(path string) string { return r.listed[r.resolve(path)] }

// RendersCharts reports whether a build of a folder has helmCharts.
func (r *Repository) RendersCharts(dir string) bool {
	for path := range r.sources(dir) {
		if k := r.kustomizationAt(path); k != nil && k.hasCharts {
			return true
		}
	}
	return false
}

// Includes reports whether a build of a folder reads any of some others.
func (r *Repository) Includes(dir string, others []string) bool {
	sources := r.sources(dir)
	return slices.ContainsFunc(others, func(other string) bool { return sources[other] })
}

// pathSet is a set of resolved paths.
type pathSet map[string]bool

// sources returns the files and folders that a build of a folder reads. For a folder without a
// kustomization, that is all below it. The caller must not change the set.
func (r *Repository) sources(dir string) pathSet {
	return r.knownSources.Get(dir, func() pathSet {
		found := pathSet{}
		r.addSources(found, dir)
		if r.kustomizationAt(dir) == nil {
			for below := range r.ignored {
				if files.IsWithin(below, dir) {
					r.addSources(found, below)
				}
			}
		}
		return found
	})
}

func (r *Repository) addSources(found pathSet, path string) {
	if found[path] {
		return
	}
	found[path] = true
	k := r.kustomizationAt(path)
	if k != nil {
		for _, listed := range k.lists {
			r.addSources(found, listed)
		}
		return
	}
	if f, ok := r.byPath[path]; ok {
		for _, m := range f.manifests {
			found[m.path] = true
		}
		for _, child := range f.children {
			r.addSources(found, child.path)
		}
	}
}

// manifestsReadBy returns the wanted manifests among those that a build of a folder reads, sorted.
func (r *Repository) manifestsReadBy(dir string, wanted func(*manifest) bool) []*manifest {
	var found []*manifest
	for path := range r.sources(dir) {
		if m, ok := r.manifests[path]; ok && wanted(m) {
			found = append(found, m)
		}
	}
	slices.SortFunc(found, func(a, b *manifest) int { return strings.Compare(a.path, b.path) })
	return found
}
