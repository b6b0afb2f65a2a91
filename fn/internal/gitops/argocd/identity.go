package argocd

import (
	"cmp"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Folder is what a source takes from a Git repository, as it is written.
type Folder struct {
	URL, Revision string
	// Pattern is the folder's path, with a * for each parameter of an ApplicationSet.
	Pattern string
}

var parameter = memo.Regexp(`\{\{.*?\}\}`)

// Folders returns those of an Application, or of an ApplicationSet's template. For `berth init` they tell
// under which URL and revision Argo CD knows a repository.
func Folders(object *resource.Resource) []Folder {
	if !Is(object) {
		return nil
	}
	if object.Kind == applicationSet {
		object = object.As(object.Node.Get("spec").Get("template"))
	}
	var folders []Folder
	for _, at := range sourcesOf(object) {
		s := source{at: at}
		if !s.isPackaged() && !s.isArtifact() && !hasParameter(s.url()) {
			folders = append(folders, Folder{URL: s.url(), Revision: cmp.Or(s.revision(), "HEAD"), Pattern: parameter().ReplaceAllString(s.dir(), "*")})
		}
	}
	return folders
}
