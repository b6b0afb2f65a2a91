package repository

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// kustomization is what can be told of one without building it.
type kustomization struct {
	file        string
	isComponent bool
	// lists holds the paths of the files and folders that it refers to.
	lists []string
}

// pathFields are the fields of a kustomization that name files and folders.
var pathFields = sync.OnceValue(func() (patterns []fieldpath.Pattern) {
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

// read leaves a kustomization that cannot be read empty. Building it says what is wrong.
func (k *kustomization) read() {
	f, err := files.Read(k.file)
	if err != nil || len(f.Resources) == 0 {
		return
	}
	k.isComponent = f.Resources[0].Kind == "Component"
	for _, pattern := range pathFields() {
		for _, at := range pattern.Find(fieldpath.Root(f.Resources[0].Node), nil) {
			entry := fieldpath.Text(at.Node)
			if _, path, ok := strings.Cut(entry, "="); ok && at.Parent().Field() == "files" {
				entry = path // A generator takes KEY=PATH.
			}
			if entry != "" && !strings.Contains(entry, "\n") {
				k.lists = append(k.lists, files.Resolve(filepath.Join(filepath.Dir(k.file), entry)))
			}
		}
	}
}

// kustomizationAt returns the kustomization in a folder, even an ignored one, or nil.
func (r *Repository) kustomizationAt(dir string) *kustomization {
	f := r.byPath[dir]
	if f != nil && f.kustomization != nil {
		return f.kustomization
	}
	return r.ignored[dir]
}

// indexListed notes what the kustomizations refer to. It leaves out a reference that leads
// back, or else no folder of a cycle would be a unit, and nothing would report them.
func (r *Repository) indexListed() {
	r.listed, r.listedByIgnored = map[string]string{}, map[string]string{}
	sources := map[string]map[string]bool{}
	var add func(dir string, k *kustomization)
	add = func(dir string, k *kustomization) {
		for _, path := range k.lists {
			if r.kustomizationAt(path) != nil && sources[path] == nil {
				sources[path] = r.sources(path)
			}
			if sources[path][dir] {
				continue
			}
			isNew := r.listed[path] == ""
			r.listed[path] = k.file
			if isNew && r.ignored[path] != nil {
				add(path, r.ignored[path])
			}
		}
	}
	for _, f := range r.folders {
		if f.kustomization != nil {
			add(f.path, f.kustomization)
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(r.ignored)) {
		for _, path := range r.ignored[dir].lists {
			if r.listed[dir] == "" {
				r.listedByIgnored[path] = r.ignored[dir].file
			}
		}
	}
}

// ListedBy returns the file of a kustomization that refers to a path, or "" if none does.
func (r *Repository) ListedBy(path string) string { return r.listed[files.Resolve(path)] }

// isCompiled reports whether there is a generated file, or an entry for one.
func (k *kustomization) isCompiled() bool {
	generated := filepath.Join(filepath.Dir(k.file), kustomize.GeneratedFile)
	return files.Exists(generated) || slices.Contains(k.lists, generated)
}

// sources returns the files and folders that a build of a folder reads. For a folder
// without a kustomization, that is all below it, as under Flux.
func (r *Repository) sources(dir string) map[string]bool {
	found := map[string]bool{}
	var visit func(path string)
	visit = func(path string) {
		if found[path] {
			return
		}
		found[path] = true
		k := r.kustomizationAt(path)
		if k != nil {
			for _, listed := range k.lists {
				visit(listed)
			}
		} else if f := r.byPath[path]; f != nil {
			for _, m := range f.manifests {
				found[m.path] = true
			}
			for _, child := range f.children {
				visit(child.path)
			}
		}
	}
	visit(dir)
	if r.kustomizationAt(dir) == nil {
		for below := range r.ignored {
			if files.IsWithin(below, dir) {
				visit(below)
			}
		}
	}
	return found
}
