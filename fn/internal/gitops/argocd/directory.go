package argocd

// This file finds the manifests of a source that has no other tool.

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

var extensions = []string{".yaml", ".yml", ".json", ".jsonnet"}

// manifests returns the paths of the files that Argo CD reads, hidden ones too.
func (f folder) manifests() []string {
	settings := f.settings.Get(directory)
	include := compile(text(settings, "include"), true)
	exclude := compile(text(settings, "exclude"), false)

	var paths []string
	// The search for units reports a folder that cannot be read.
	_ = fs.WalkDir(f.files, f.dir(), func(name string, entry fs.DirEntry, _ error) error {
		if name == f.dir() {
			return nil
		}
		if entry.IsDir() && (entry.Name() == ".git" || !isOn(settings, "recurse")) {
			return fs.SkipDir
		}
		relative := strings.TrimPrefix(name, f.dir()+"/")
		hasExtension := slices.Contains(extensions, path.Ext(name)) || isOn(settings, "disableExtensionFilter")
		if !entry.IsDir() && hasExtension && include(relative) && !exclude(relative) && !f.isSkipped(name) {
			paths = append(paths, name)
		}
		return nil
	})
	return paths
}

// compile returns the test for a pattern, in which * also matches a slash. One that is not valid matches
// nothing. withoutPattern is the answer if there is none.
func compile(pattern string, withoutPattern bool) func(name string) bool {
	compiled, err := glob.Compile(pattern)
	return func(name string) bool {
		if pattern == "" {
			return withoutPattern
		}
		return err == nil && compiled.Match(name)
	}
}

// isSkipped reports whether a file asks Argo CD to pass it over, or is a link to something that is no file.
func (f folder) isSkipped(name string) bool {
	if info, err := fs.Stat(f.files, name); err == nil && !info.Mode().IsRegular() {
		return true
	}
	data, _ := fs.ReadFile(f.files, name) // Whoever takes the file reports the error.
	return strings.Contains(yamledit.ToUTF8(data), files.SkipRendering)
}

// readManifests returns the resources of a folder in another repository.
func (f folder) readManifests() ([]*resource.Resource, *chart.Error) {
	var resources []*resource.Resource
	for _, name := range f.manifests() {
		if path.Ext(name) == ".jsonnet" {
			return nil, chart.Errorf(report.Jsonnet, "%s is jsonnet, whose images berth does not see", name).Fix("deploy what it generates, or excuse it in the policy's ignore")
		}
		data, _ := fs.ReadFile(f.files, name) // The files are in memory.
		var reader files.Reader
		reader.AddText(name, data)
		if reader.Errors != nil || reader.Templates != nil {
			return nil, brokenSource("its file %s is not a valid manifest", name).Fix("correct or exclude that file")
		}
		for _, file := range reader.Files {
			resources = append(resources, resource.WithoutLists(file.Resources)...)
		}
	}
	return resources, nil
}
