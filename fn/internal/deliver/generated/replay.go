package generated

import (
	"os"
	"path/filepath"

	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file reads generated files, and applies their transformers to single resources with patch.Replay,
// which does not run kustomize.

// Stored returns a function that takes the index of a resource in an uncompiled build. The function
// returns that resource with the edits that the generated files on disk have for it. It runs no build.
func Stored(build *kustomize.Result) func(index int) *resource.Resource {
	own := files.Resolve(build.Dir())
	var dirs []string
	for _, dir := range build.Compiled {
		if dir != own {
			dirs = append(dirs, dir)
		}
	}
	dirs = append(dirs, own) // The folder's own file runs last.

	transformers := transformersIn(dirs, nil)
	changes := unedited(build)
	return func(index int) *resource.Resource {
		return build.File.Resources[index].As(patch.Replay(transformers, changes[index]))
	}
}

// transformersIn returns the transformers of the generated files in some folders. A file in the overlay
// takes the place of the file on disk.
func transformersIn(dirs []string, overlay kustomize.Overlay) []*yamledit.Node {
	var transformers []*yamledit.Node
	for _, dir := range dirs {
		path := filepath.Join(dir, kustomize.GeneratedFile)
		content, isOverlaid := overlay[path]
		if !isOverlaid {
			content, _ = os.ReadFile(path) // A missing file deploys nothing.
		}
		transformers = append(transformers, transformersOf(content)...)
	}
	return transformers
}

// transformersOf returns the transformers of a generated file. A damaged file deploys nothing, so it has none.
func transformersOf(content []byte) []*yamledit.Node {
	stream, err := yamledit.Parse(content)
	if err != nil {
		return nil
	}
	return stream.Docs()
}

// isSameTransformer compares two transformers without their names. A name gets a number where two
// would be equal, so it depends on the rest of the file.
func isSameTransformer(a, b *yamledit.Node) bool {
	return yamledit.Equal(a.With("metadata", nil), b.With("metadata", nil))
}
