package flux

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/render/files"
)

// sourceIgnore is the file that keeps other files out of Flux's copy of a repository. It has the
// syntax of .gitignore.
const sourceIgnore = ".sourceignore"

// neverDeployed are the YAML files and folders of other tools, which Flux leaves out of its
// copy of a repository by default.
var neverDeployed = []string{
	".git", ".github", ".circleci", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml", "cloudbuild.yaml",
	"codeship-services.yml", "codeship-steps.yml", ".goreleaser.yml", ".sops.yaml", ".flux.yaml",
}

// scan returns what Flux deploys from a folder without a kustomization, in the repository at
// root: the YAML files in and below it, and the folders with a kustomization, whose files are not
// listed. It follows the .sourceignore files. The paths start with dir, as it is given.
func scan(dir, root string) (manifests, kustomizations []string, err error) {
	s := scanner{given: dir, start: files.Resolve(dir)}
	err = s.visit(s.start, ignoredIn(s.start, root))
	return s.manifests, s.kustomizations, err
}

// scanner collects the results of scan.
type scanner struct {
	// given is the folder as the caller spells it, and start is its absolute path without links.
	given, start string

	manifests, kustomizations []string
}

// visit adds what Flux deploys from start, or from a folder below it.
func (s *scanner) visit(folder string, ignore files.Ignore) error {
	entries, err := deployedEntries(folder, ignore)
	if err != nil {
		return err
	}
	asGiven := filepath.Join(s.given, strings.TrimPrefix(folder, s.start))
	hasKustomization := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return files.IsKustomizationFile(e.Name()) })
	if hasKustomization && folder != s.start {
		s.kustomizations = append(s.kustomizations, asGiven)
		return nil
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.IsDir():
			if err := s.visit(path, ignore.WithFile(path, sourceIgnore)); err != nil {
				return err
			}
		case filepath.Ext(path) == ".yaml", filepath.Ext(path) == ".yml":
			s.manifests = append(s.manifests, filepath.Join(asGiven, entry.Name()))
		}
	}
	return nil
}

// deployedEntries returns the entries of a folder that are in Flux's copy of the repository.
// Unlike git, Flux judges each file by itself, so it also enters a folder that is ignored.
func deployedEntries(folder string, ignore files.Ignore) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	isLeftOut := func(e fs.DirEntry) bool {
		isIgnoredFile := !e.IsDir() && ignore.Excludes(filepath.Join(folder, e.Name()), e.IsDir())
		return isIgnoredFile || slices.Contains(neverDeployed, e.Name())
	}
	return slices.DeleteFunc(entries, isLeftOut), nil
}

// ignoredIn returns the patterns of the .sourceignore files from the root down to a folder.
func ignoredIn(folder, root string) files.Ignore {
	if folder == root || !files.IsWithin(folder, root) {
		return files.Ignore{}.WithFile(folder, sourceIgnore)
	}
	return ignoredIn(filepath.Dir(folder), root).WithFile(folder, sourceIgnore)
}
