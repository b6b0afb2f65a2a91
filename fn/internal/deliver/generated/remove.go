package generated

import (
	"maps"

	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
)

// Remove returns the files to save in order to delete a folder's generated file, and its entry in the
// kustomization. It returns none if the folder is not compiled, and fails if the folder lies outside root.
func Remove(root, dir string) ([]*files.File, error) {
	s, err := readStored(dir)
	if err != nil {
		return nil, err
	}
	if s.hasFileAndEntry(noFile) {
		return nil, nil
	}
	if err := s.checkWritable(files.Resolve(root)); err != nil {
		return nil, err
	}
	return s.prepareSave(noFile), nil
}

// NeedsFilesOf reports whether a folder builds at present, but not without the generated files of
// some others.
func NeedsFilesOf(dir string, others []string, options kustomize.Options) bool {
	without := kustomize.Overlay{}
	for _, other := range others {
		s, err := readStored(other)
		if err != nil {
			continue // Remove reports that, and the file stays.
		}
		overlay, _ := s.overlay(noFile)
		maps.Copy(without, overlay)
	}
	build, err := kustomize.Build(dir, options)
	if err != nil {
		return false
	}
	_, errAtPresent := build.Rebuild(nil)
	_, errWithout := build.Rebuild(without)
	return errAtPresent == nil && errWithout != nil
}
