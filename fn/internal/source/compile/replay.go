package compile

import (
	"os"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Stored returns a function that gives a resource of an uncompiled build the edits which the
// generated files on disk have for it. It takes the resource's index, and runs no build.
func Stored(build *kustomize.Result) func(index int) *resource.Resource {
	// The folder's own file runs last.
	own := files.Resolve(build.Dir())
	dirs := slices.DeleteFunc(slices.Clone(build.Compiled), func(other string) bool { return other == own })
	transformers := transformersIn(append(dirs, own), nil)
	changes := build.Changes(build.File.Nodes())
	return func(index int) *resource.Resource {
		return build.File.Resources[index].As(patch.Replay(transformers, changes[index]))
	}
}

// transformersIn returns those of the generated files in some folders, from an overlay or else from disk.
func transformersIn(dirs []string, overlay kustomize.Overlay) (transformers []*yamledit.Node) {
	for _, dir := range dirs {
		path := filepath.Join(dir, kustomize.GeneratedFile)
		content, overlaid := overlay[path]
		if !overlaid {
			content, _ = os.ReadFile(path) // A missing file deploys nothing, and nor does a damaged one.
		}
		stream, err := yamledit.Parse(content)
		if err == nil {
			transformers = append(transformers, stream.Docs()...)
		}
	}
	return transformers
}
