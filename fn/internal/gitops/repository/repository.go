// Package repository finds what a GitOps repository deploys.
//
// [Open] reads the folders and manifests once, and [Repository.Units] sorts them into units. A unit
// is a folder that gets deployed by itself. It is one of these:
//
//   - The target of a deployer, such as the path of a Flux Kustomization or an Argo CD Application.
//   - A chart that such a deployer renders.
//   - A kustomization that no other kustomization includes.
//   - A kpt package or a folder of manifests that lies under no kustomization.
package repository

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/parallel"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Repository is an index of the folders and manifests under a root.
type Repository struct {
	// Root is absolute and free of links, as all paths of folders here are.
	Root string
	// Checkout says which repository and branch the files stand for. Assumed are the stand-ins
	// for objects that the clusters have. Configure sets both.
	Checkout gitops.Checkout
	Assumed  []*resource.Resource
	// standIns are the paths of the files that hold those.
	standIns []string
	// workDir is the current folder, to which the paths in messages are relative.
	workDir string

	// folders are in the order of a walk, parents first.
	folders []*folder
	byPath  map[string]*folder
	// manifests holds those of all folders, by their paths.
	manifests map[string]*manifest
	// linkFree holds the paths that the walk has seen, and that are no symbolic links.
	linkFree pathSet
	// resolved holds where the other paths lead, such as those that do not exist.
	resolved memo.Map[string, string]
	// leftOut are the paths that the walk has skipped, because they are hidden, ignored or in a chart.
	leftOut []string
	// knownSources holds the answers of the method sources.
	knownSources *memo.Map[string, pathSet]

	// Units fills in the fields from here on.

	// ignored holds the kustomizations in and below leftOut, by their folders.
	ignored map[string]*kustomization
	// listed maps each file and folder that a kustomization refers to, to the file of one such
	// kustomization. listedByIgnored is the same for the ignored kustomizations that are part of no unit.
	listed, listedByIgnored map[string]string
	// imageFields holds the ImagesField of each deployer's object that the search has read, by its name.
	imageFields map[string]string
}

// folder is a folder that the walk has read, and so is neither hidden nor excluded by an IgnoreFile.
type folder struct {
	path     string
	parent   *folder
	children []*folder
	// manifests are the YAML and JSON files directly in the folder.
	manifests []*manifest
	// links are the symbolic links in it that could lead to manifests.
	links []string
	// ignorePatterns are those of its own IgnoreFile, and of the IgnoreFiles above it.
	ignorePatterns files.Ignore

	// kustomization is nil unless the folder has one.
	kustomization *kustomization
	// These say that it has a Kptfile, a Chart.yaml, a .jsonnet file, and berth's generated file.
	isPackage, isChart, hasJsonnet, hasGenerated bool
}

// isWithin reports whether f is a certain folder, or lies below it.
func (f *folder) isWithin(other *folder) bool { return files.IsWithin(f.path, other.path) }

// manifest is a file that may hold resources.
type manifest struct {
	path string
	// read has read this one file. It holds the file, an error or a template's path. It is empty if
	// the file is no manifest.
	read files.Reader
	// hasPolicies says that the file has a resource of berth's API group.
	hasPolicies bool
}

// Open reads the folders and manifests under a root, which is a path as files.Resolve returns it.
// It follows no link.
func Open(root string) *Repository {
	r := &Repository{
		Root:         root,
		workDir:      files.Resolve("."),
		byPath:       map[string]*folder{},
		manifests:    map[string]*manifest{},
		linkFree:     pathSet{root: true},
		knownSources: &memo.Map[string, pathSet]{},
		ignored:      map[string]*kustomization{},
		imageFields:  map[string]string{},
	}
	r.walk(&folder{path: root})
	parallel.Times(len(r.folders), func(i int) {
		f := r.folders[i]
		for _, m := range f.manifests {
			r.readManifest(m)
		}
		if f.kustomization != nil {
			r.readKustomization(f.kustomization)
		}
	})
	return r
}

func (r *Repository) readManifest(m *manifest) {
	m.read.AddFound(r.relative(m.path))
	m.hasPolicies = slices.ContainsFunc(m.resources(), isBerthResource)
}

// walk adds a folder, and all that is below it, to the index. It reads no manifest.
func (r *Repository) walk(f *folder) {
	r.folders = append(r.folders, f)
	r.byPath[f.path] = f

	entries, err := os.ReadDir(f.path)
	if err != nil {
		r.addManifest(f, f.path) // Reading it reports the error.
	}
	if hasEntry(entries, IgnoreFile) {
		f.ignorePatterns = f.ignorePatterns.WithFile(f.path, IgnoreFile)
	}
	var kept []fs.DirEntry
	for _, entry := range entries {
		path := filepath.Join(f.path, entry.Name())
		r.linkFree[path] = entry.IsDir() || entry.Type().IsRegular()
		if strings.HasPrefix(entry.Name(), ".") || r.isIgnored(path, entry.IsDir()) {
			r.leftOut = append(r.leftOut, path)
		} else {
			kept = append(kept, entry)
		}
	}

	f.isChart = hasEntry(kept, "Chart.yaml")
	for _, entry := range kept {
		r.addEntry(f, entry)
	}
	for _, child := range f.children {
		r.walk(child)
	}
}

func hasEntry(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

func (r *Repository) addEntry(f *folder, entry fs.DirEntry) {
	name := entry.Name()
	path := filepath.Join(f.path, name)
	isLink := entry.Type()&fs.ModeSymlink != 0
	switch {
	case files.IsKustomizationFile(name):
		f.kustomization = &kustomization{file: path}
	case name == kustomize.GeneratedFile:
		f.hasGenerated = true
	case f.isChart:
		r.leftOut = append(r.leftOut, path) // All else in a chart is for Helm to read.
	case isLink && (files.IsDir(path) || files.HasManifestExtension(name)):
		f.links = append(f.links, path)
	case entry.IsDir():
		f.children = append(f.children, &folder{path: path, parent: f, ignorePatterns: f.ignorePatterns})
	case name == "Kptfile":
		f.isPackage = true
		r.addManifest(f, path)
	case filepath.Ext(name) == ".jsonnet":
		f.hasJsonnet = true
	case entry.Type().IsRegular() && files.HasManifestExtension(name):
		r.addManifest(f, path)
	}
}

func (r *Repository) addManifest(f *folder, path string) {
	m := &manifest{path: path}
	f.manifests = append(f.manifests, m)
	r.manifests[path] = m
}

// Resources returns the documents of all manifests, as they stand in their files.
func (r *Repository) Resources() []*resource.Resource {
	var all []*resource.Resource
	for _, f := range r.folders {
		for _, m := range f.manifests {
			all = append(all, m.resources()...)
		}
	}
	return all
}

func (m *manifest) resources() []*resource.Resource {
	if m.read.Files == nil {
		return nil
	}
	return m.read.Files[0].Resources
}

// HasRecord reports whether a resource, or a member of a List, has the annotation in which berth
// records the edits that it has made in place.
func HasRecord(r *resource.Resource) bool {
	if r.Annotations.Has(record.Annotation) {
		return true
	}
	return r.IsList() && slices.ContainsFunc(r.Members(), HasRecord)
}

// Files returns the files with resources in and below some folders, and the paths of
// those that look like manifests, but are templates or cannot be read.
func (r *Repository) Files(dirs []string) (found []*files.File, unread []string) {
	for _, f := range r.foldersIn(dirs) {
		for _, m := range f.manifests {
			isBroken := m.read.Errors != nil && m.read.Files == nil
			if isBroken || m.read.Templates != nil {
				unread = append(unread, r.relative(m.path))
			} else {
				found = append(found, m.read.Files...)
			}
		}
	}
	return append(found, r.editedLeftOut(dirs)...), unread
}

// editedLeftOut returns the files with berth's edits that the walk has left out, although no IgnoreFile
// names them. A deployer that chooses its files by itself may have taken those.
func (r *Repository) editedLeftOut(dirs []string) []*files.File {
	var found []*files.File
	for _, path := range r.leftOutFiles() {
		if files.IsWithinAny(path, dirs) && files.HasManifestExtension(path) && !r.isIgnoredAtAll(path) {
			m := &manifest{path: path}
			r.readManifest(m)
			found = append(found, m.read.Files...)
		}
	}
	return found
}

// Compiled returns the kustomizations in and below some folders that have a generated file.
func (r *Repository) Compiled(dirs []string) []string {
	var found []string
	for _, f := range r.foldersIn(dirs) {
		if f.kustomization != nil && f.kustomization.isCompiled {
			found = append(found, f.path)
		}
	}
	return found
}

// foldersIn returns the folders that are, or lie below, any of some resolved paths.
func (r *Repository) foldersIn(dirs []string) []*folder {
	var found []*folder
	for _, f := range r.folders {
		if files.IsWithinAny(f.path, dirs) {
			found = append(found, f)
		}
	}
	return found
}

// Contains reports whether a path, once its links are followed, lies in the repository.
func (r *Repository) Contains(path string) bool { return files.IsWithin(r.resolve(path), r.Root) }

// resolve is like files.Resolve, but makes no system call for a path that the walk has seen.
func (r *Repository) resolve(path string) string {
	absolute := path
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(r.workDir, path)
	}
	if r.linkFree[absolute] {
		return absolute
	}
	return r.resolved.Get(absolute, func() string { return files.Resolve(path) })
}

// relative is like files.Relative, but makes no system call.
func (r *Repository) relative(path string) string {
	relative, err := filepath.Rel(r.workDir, path)
	if err != nil {
		return path
	}
	return relative
}
