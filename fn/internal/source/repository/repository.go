// Package repository finds what a GitOps repository deploys.
//
// A unit is what gets deployed by itself: the path of a Flux Kustomization or an
// Argo CD Application, any other kustomization that none includes, and any other
// kpt package or folder of manifests that lies under no kustomization.
package repository

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Repository is an index of the folders and manifests under a root.
type Repository struct {
	// Root is absolute and free of links, as all paths of folders here are.
	Root string

	// folders are in the order of a walk, parents first.
	folders []*folder
	byPath  map[string]*folder
	// manifests holds those of all folders, by their paths.
	manifests map[string]*manifest
	// leftOut are the paths that are hidden, ignored or in a chart, and ignored holds the
	// kustomizations in and below those, by their folders.
	leftOut []string
	ignored map[string]*kustomization
	// listed holds, for each file and folder that kustomizations refer to, the file of one.
	// listedByIgnored is the same for the ignored kustomizations that are part of no unit.
	listed, listedByIgnored map[string]string
	// followed holds the fields of images of each deployer whose path is a unit, by its name.
	followed map[string][]string
}

// folder is one that .krmignore does not exclude.
type folder struct {
	path     string
	parent   *folder
	children []*folder
	// manifests are the YAML and JSON files directly in the folder.
	manifests []*manifest
	// links are the symbolic links in it that could lead to manifests.
	links []string
	// ignored are the patterns of its own IgnoreFile, and of those above.
	ignored files.Ignore

	// kustomization is nil unless the folder has one.
	kustomization                                *kustomization
	isPackage, isChart, hasJsonnet, hasGenerated bool
}

// manifest is a file that may hold resources.
type manifest struct {
	path string
	// read has the file, or else why it was passed over, or nothing.
	read files.Reader
}

// IsGit reports whether a folder is the top of a git repository.
func IsGit(dir string) bool { return files.Exists(filepath.Join(dir, ".git")) }

// Root returns the nearest folder that has .git, from the one that holds all of some
// folders upward. Without any, it returns that folder itself.
func Root(dirs ...string) string {
	common := files.Resolve(dirs[0])
	for _, dir := range dirs {
		for !files.IsWithin(files.Resolve(dir), common) && common != filepath.Dir(common) {
			common = filepath.Dir(common)
		}
	}
	for up := common; ; up = filepath.Dir(up) {
		if IsGit(up) {
			return up
		}
		if up == filepath.Dir(up) {
			return common
		}
	}
}

// LooksLikeOne reports whether a folder is the top of a git repository, or else is no
// kustomization and holds one, a kpt package, or something for Flux or Argo CD to deploy.
func LooksLikeOne(dir string) bool {
	if IsGit(dir) || files.IsKustomization(dir) {
		return IsGit(dir)
	}
	r := Open(dir)
	return !r.folders[0].isPackage && (slices.ContainsFunc(r.Resources(), deploys) ||
		slices.ContainsFunc(r.folders, func(f *folder) bool { return f.kustomization != nil || f.isPackage }))
}

// Open reads the folders and manifests under a root. It follows no link.
func Open(root string) *Repository {
	r := &Repository{
		Root: root, byPath: map[string]*folder{}, manifests: map[string]*manifest{},
		ignored: map[string]*kustomization{}, followed: map[string][]string{},
	}
	r.walk(&folder{path: root})

	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range r.folders {
		readers.Go(func() error {
			for _, m := range f.manifests {
				m.read.AddFound(files.Relative(m.path))
			}
			if f.kustomization != nil {
				f.kustomization.read()
			}
			return nil
		})
	}
	_ = readers.Wait() // Each manifest keeps its own error.

	for _, f := range r.folders {
		for _, m := range f.manifests {
			r.manifests[m.path] = m
		}
	}
	return r
}

func (r *Repository) walk(f *folder) {
	r.folders, r.byPath[f.path] = append(r.folders, f), f
	entries, err := os.ReadDir(f.path)
	if err != nil {
		f.manifests = append(f.manifests, &manifest{path: f.path}) // Reading it reports the error.
	}
	f.ignored = f.ignored.WithFile(f.path, IgnoreFile)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		path := filepath.Join(f.path, e.Name())
		isLeftOut := strings.HasPrefix(e.Name(), ".") || r.isIgnored(path, e.IsDir())
		if isLeftOut {
			r.leftOut = append(r.leftOut, path)
		}
		return isLeftOut
	})
	f.isChart = slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "Chart.yaml" })

	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(f.path, name)
		switch {
		case files.IsKustomizationFile(name):
			f.kustomization = &kustomization{file: path}
		case name == kustomize.GeneratedFile:
			f.hasGenerated = true
		case f.isChart:
			r.leftOut = append(r.leftOut, path) // All else in a chart is for Helm to read.
		case entry.Type()&fs.ModeSymlink != 0 && (files.IsDir(path) || files.HasManifestExtension(name)):
			f.links = append(f.links, path)
		case entry.IsDir():
			f.children = append(f.children, &folder{path: path, parent: f, ignored: f.ignored})
		case name == "Kptfile":
			f.isPackage = true
			f.manifests = append(f.manifests, &manifest{path: path})
		case filepath.Ext(name) == ".jsonnet":
			f.hasJsonnet = true
		case entry.Type().IsRegular() && files.HasManifestExtension(name):
			f.manifests = append(f.manifests, &manifest{path: path})
		}
	}
	for _, child := range f.children {
		r.walk(child)
	}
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
	if m == nil || m.read.Files == nil {
		return nil
	}
	return m.read.Files[0].Resources
}

// HasRecord reports whether berth has edited a resource in place, or a member of a List.
func HasRecord(r *resource.Resource) bool {
	return r.Annotations.Has(record.Annotation) || r.IsList() && slices.ContainsFunc(r.Members(), HasRecord)
}

// Files returns the files with resources in and below some folders, and the paths of
// those that look like manifests, but are templates or cannot be read.
func (r *Repository) Files(dirs []string) (found []*files.File, unread []string) {
	for _, f := range r.folders {
		for _, m := range f.manifests {
			switch {
			case !f.isWithin(dirs):
			case m.read.Errors != nil && m.read.Files == nil, m.read.Templates != nil:
				unread = append(unread, files.Relative(m.path))
			default:
				found = append(found, m.read.Files...)
			}
		}
	}
	return found, unread
}

// Compiled returns the kustomizations in and below some folders that have a generated file.
func (r *Repository) Compiled(dirs []string) (found []string) {
	for _, f := range r.folders {
		if f.kustomization != nil && f.kustomization.isCompiled() && f.isWithin(dirs) {
			found = append(found, f.path)
		}
	}
	return found
}

// Includes reports whether a build of a folder reads any of some others.
func (r *Repository) Includes(dir string, others []string) bool {
	sources := r.sources(dir)
	return slices.ContainsFunc(others, func(other string) bool { return sources[other] })
}

// Contains reports whether a path, once its links are followed, lies in the repository.
func (r *Repository) Contains(path string) bool {
	return files.IsWithin(files.Resolve(path), r.Root)
}

// under reports whether a folder, or one above it, passes a test.
func (f *folder) under(test func(*folder) bool) bool {
	return f != nil && (test(f) || f.parent.under(test))
}

func (f *folder) isWithin(dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return files.IsWithin(f.path, dir) })
}
