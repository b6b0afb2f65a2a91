package workspace

// This file chooses the line on which a code review shows each result. The best one is the line
// that the change under review has touched, since that is where the reviewer looks.

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Annotate puts each result but the summary on a line of a file, if there is any file to put it in.
func (w *Workspace) Annotate(results report.Results) []report.Annotation {
	first := w.options.Paths[0]
	a := annotator{
		top:         topOfCheckout(first),
		units:       map[string]*Unit{},
		lastResorts: []report.Position{{File: w.options.Policy}, {File: w.finder.Nearest(first)}, {File: locate.PolicyFile}, {File: first}},
	}
	for _, u := range w.units {
		a.units[u.name] = u
	}
	annotations := make([]report.Annotation, len(results))
	for i, r := range results {
		annotations[i].Result = r
		if r.Reason != report.Summary {
			annotations[i].At = a.choose(a.candidates(r))
		}
	}
	return annotations
}

// topOfCheckout returns the folder from which a code review of some path counts its own paths.
func topOfCheckout(path string) string {
	for _, dir := range []string{locate.FolderOf(path), "."} {
		if top := repository.Root(dir); repository.IsGit(top) {
			return top
		}
	}
	// On a machine without git, actions/checkout unpacks an archive into its workspace.
	return files.Resolve(cmp.Or(os.Getenv("GITHUB_WORKSPACE"), "."))
}

type annotator struct {
	top   string
	units map[string]*Unit // by name
	// lastResorts are for the results that have nothing to do with any file or unit.
	lastResorts    []report.Position
	customizations memo.Map[*kustomize.Result, []*resource.Resource]
}

// candidates returns the places that could show a result, best first. Some are folders, and some do not exist.
func (a *annotator) candidates(r report.Result) []report.Position {
	customizations := a.customizationsOf(r)
	candidates := []report.Position{r.Culprit, whereTagIsSet(r, customizations), r.Position(), generatorOf(r.Resource, customizations)}
	if customizations != nil {
		candidates = append(candidates, report.Position{File: customizations[0].File})
	}
	return slices.Concat(candidates, []report.Position{{File: r.Unit}}, a.lastResorts)
}

// customizationsOf returns the kustomizations and the patches of the build that a result is about.
func (a *annotator) customizationsOf(r report.Result) []*resource.Resource {
	build := a.buildOf(r)
	if build == nil {
		return nil
	}
	return a.customizations.Get(build, build.Customizations)
}

// buildOf returns the build that has a result's resource, or else the first of its unit, or nil.
func (a *annotator) buildOf(r report.Result) *kustomize.Result {
	u := a.units[r.Unit]
	if u == nil {
		return nil
	}
	builds := u.builds()
	if len(builds) > 1 && r.Resource != nil {
		isSame := func(built *resource.Resource) bool {
			return built.Kind == r.Resource.Kind && built.Namespace == r.Resource.Namespace && built.Name == r.Resource.Name
		}
		for _, build := range builds {
			if slices.ContainsFunc(build.File.Resources, isSame) {
				return build
			}
		}
	}
	return cmp.Or(builds...)
}

// choose returns the first candidate that lies in the checkout, or else the first that exists at all.
func (a *annotator) choose(candidates []report.Position) report.Position {
	var outside report.Position
	for _, at := range candidates {
		if files.IsDir(at.File) {
			at = report.Position{File: files.MainFile(at.File)}
		}
		if !files.IsRegular(at.File) {
			continue
		}
		path := files.Resolve(at.File) // GitHub shows no result on a link.
		line := max(at.Line, 1)
		relative, err := filepath.Rel(a.top, path)
		if err == nil && filepath.IsLocal(relative) {
			return report.Position{File: filepath.ToSlash(relative), Line: line}
		}
		outside = cmp.Or(outside, report.Position{File: filepath.ToSlash(path), Line: line})
	}
	return outside
}
