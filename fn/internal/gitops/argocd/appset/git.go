package appset

// This file has the generator for the folders or the files of a repository.

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/gobwas/glob"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

func (e *expander) git(generator *fieldpath.Path) ([]parameters, *gap) {
	checkout := e.cluster.Checkout()
	if checkout.IsOther(generator.Node.Get("repoURL").Text()) {
		why := problem.Errorf("this generator reads another repository").
			Fix("run berth there, then excuse it in the policy's ignore; if it is this one, add the URL to spec.repository.urls")
		return nil, &gap{cause: report.Generator, at: generator, part: "git", problem: why}
	}
	// The checkout is still the best guess, and its folders should get their pins.
	if why := checkout.WhyOtherRevision(fieldpath.Text(generator.Node.Get("revision"))); why != nil {
		e.report(&gap{cause: report.OtherRevision, at: generator.Key("revision"), part: "git", problem: why})
	}

	var all []parameters
	var failed *gap
	switch {
	case generator.Node.Get("directories").Len() > 0:
		all = e.folders(generator)
	case generator.Node.Get("files").Len() > 0:
		all, failed = e.files(generator)
	default:
		failed = broken(generator, problem.Errorf("the generator has neither directories nor files"))
	}
	for _, params := range all {
		if failed == nil {
			failed = e.addValues(generator, params)
		}
	}
	return all, failed
}

// chosen returns, sorted, the paths that some entry of a list matches, unless one with exclude does.
func chosen(entries *fieldpath.Path, matching func(pattern string) []string) []string {
	included := map[string]bool{}
	var excluded []string
	for _, entry := range entries.Node.Items() {
		found := matching(entry.Get("path").Text())
		if entry.Get("exclude").Text() == "true" {
			excluded = append(excluded, found...)
			continue
		}
		for _, name := range found {
			included[name] = true
		}
	}
	for _, name := range excluded {
		delete(included, name)
	}
	return slices.Sorted(maps.Keys(included))
}

// candidates returns the files whose paths start as a pattern does before its first wildcard.
func (e *expander) candidates(pattern string) []string {
	if i := strings.IndexAny(pattern, `*?[{\`); i >= 0 {
		pattern = pattern[:i]
	}
	paths := e.cluster.Paths()
	start, _ := slices.BinarySearch(paths, pattern)
	end := start
	for end < len(paths) && strings.HasPrefix(paths[end], pattern) {
		end++
	}
	return paths[start:end]
}

func (e *expander) folders(generator *fieldpath.Path) []parameters {
	var all []parameters
	for _, folder := range chosen(generator.Key("directories"), e.foldersMatching) {
		params := parameters{}
		e.addPath(generator, params, folder, "")
		all = append(all, params)
	}
	return all
}

// foldersMatching goes by the files, since Git has no empty folder. Argo CD passes over hidden ones.
func (e *expander) foldersMatching(pattern string) []string {
	var found []string
	for _, file := range e.candidates(pattern) {
		for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
			matches, _ := path.Match(pattern, folder) // Argo CD passes over a pattern that is not valid.
			if matches && !strings.Contains("/"+folder, "/.") {
				found = append(found, folder)
			}
		}
	}
	return found
}

func (e *expander) files(generator *fieldpath.Path) ([]parameters, *gap) {
	e.refuseGeneratedFiles(generator.Key("files"))
	var all []parameters
	for _, file := range chosen(generator.Key("files"), e.filesMatching) {
		objects, err := readObjects(e.cluster.FS(), file)
		if err != nil {
			return nil, broken(generator.Key("files"), err)
		}
		for _, object := range objects {
			params := parameters{}
			maps.Copy(params, object)
			if !e.templates.isGo {
				params = flattened(params)
			}
			e.addPath(generator, params, path.Dir(file), path.Base(file))
			all = append(all, params)
		}
	}
	return all, nil
}

// refuseGeneratedFiles reports an error if a generator would take a file that `berth compile` may write.
// The set would then fail, or make further Applications.
func (e *expander) refuseGeneratedFiles(entries *fieldpath.Path) {
	taken := chosen(entries, func(pattern string) []string { return e.matching(pattern, e.generatedFiles()) })
	if len(taken) > 0 {
		e.warnings.Errorf(report.GeneratorReadsGenerated, report.Place{Resource: e.set, Field: entries.String()},
			"this generator would take berth's %s for parameters", taken[0]).
			Fix(`add the entry {path: "**/%s", exclude: true}`, kustomize.GeneratedFile)
	}
}

// findGeneratedFiles returns the path that a generated file would have beside each kustomization.
func (e *expander) findGeneratedFiles() []string {
	var paths []string
	for _, file := range e.cluster.Paths() {
		if files.IsKustomizationFile(file) {
			paths = append(paths, path.Join(path.Dir(file), kustomize.GeneratedFile))
		}
	}
	return paths
}

func (e *expander) filesMatching(pattern string) []string {
	return e.matching(pattern, e.candidates(path.Clean(pattern)))
}

// matching returns those of some files that a pattern stands for.
func (e *expander) matching(pattern string, paths []string) []string {
	pattern = path.Clean(pattern)
	matches := pathspec(pattern)
	if e.usesNewGlobbing() {
		matches = func(file string) bool { return doublestar.MatchUnvalidated(pattern, file) }
	}
	return slices.DeleteFunc(slices.Clone(paths), func(file string) bool { return !matches(file) })
}

// pathspec matches as `git ls-files` does, which Argo CD asks by default. A * also matches a slash, and
// the name of a folder matches all that is in it.
func pathspec(pattern string) func(file string) bool {
	wildcards, err := glob.Compile(strings.NewReplacer("{", `\{`, "}", `\}`, "[^", "[!").Replace(pattern))
	return func(file string) bool {
		return file == pattern || strings.HasPrefix(file, pattern+"/") || err == nil && wildcards.Match(file)
	}
}

// usesNewGlobbing reports whether Argo CD is set up to match files as a shell does.
func (e *expander) usesNewGlobbing() bool {
	for _, settings := range e.cluster.Find(gitops.Reference{Kind: "ConfigMap", Name: "argocd-cmd-params-cm"}) {
		if gitops.DataOf(settings)["applicationsetcontroller.enable.new.git.file.globbing"].Text == "true" {
			return true
		}
	}
	return false
}

// readObjects returns the map in a file, or those in its list.
func readObjects(tree fs.FS, name string) ([]parameters, error) {
	text, err := fs.ReadFile(tree, name)
	if err != nil {
		return nil, problem.Errorf("%s cannot be read, or is a link that leaves the repository", name)
	}
	var single parameters
	if yaml.Unmarshal(text, &single) == nil {
		return []parameters{single}, nil
	}
	var several []parameters
	if yaml.Unmarshal(text, &several) != nil {
		// The parser's own error would quote the file.
		return nil, problem.Errorf("%s holds neither a map nor a list of maps in YAML or JSON", name).Fix("correct that file, or exclude it")
	}
	return several, nil
}

// addPath adds the parameters that describe a folder, and a file in it unless that is "".
func (e *expander) addPath(generator *fieldpath.Path, params parameters, folder, file string) {
	about := parameters{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if file != "" {
		about["filename"] = file
		about["filenameNormalized"] = normalize(file)
	}
	segments := strings.Split(folder, "/")
	prefix := generator.Node.Get("pathParamPrefix").Text()

	if e.templates.isGo {
		about["path"] = folder
		about["segments"] = segments
		if prefix == "" {
			params["path"] = about
		} else {
			params[prefix] = parameters{"path": about}
		}
		return
	}
	name := strings.TrimPrefix(prefix+".path", ".")
	params[name] = folder
	for key, value := range about {
		params[name+"."+key] = value
	}
	for i, segment := range segments {
		params[fmt.Sprintf("%s[%d]", name, i)] = segment
	}
}
