package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command"
	"berth.fn/berth/fn/internal/command/locate"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// starter is what starter.tmpl is filled in with.
type starter struct {
	Path, Name string
	// File and Lock are relative to the kustomization or package.
	File, Lock string
	// Args are the arguments that give another command the same policy and manifests.
	// Pipe stands before that command if they come on standard input.
	Args, Pipe    string
	Folder        string
	Kustomization bool
	// AmongManifests says that the policy lies in a folder that kubectl might apply.
	AmongManifests bool
	// Charts says that there is a chart to render.
	Charts bool
	Images string
	// Found says what a repository holds. It is empty for other manifests.
	Found string
	// Broken says which of its units cannot be built, if any.
	Broken string
	// URLs, Branch and Unrestricted make up spec.repository. They are set only for the topmost policy.
	URLs         []string
	Branch       string
	Unrestricted bool
	Hosts        []string
	// Components are suggestions, each with a name and a selector in YAML.
	Components []suggestion
}

// mostExamples is how many hosts, components or units the starter names.
const mostExamples = 3

type suggestion struct{ Name, Select string }

// newStarter describes a policy that is to be written to a path, for the manifests of a survey.
func newStarter(options command.Options, path string, survey *command.Report, contents command.Contents) starter {
	folder := options.Folder()
	s := starter{
		Path:           report.Printable(path),
		Name:           yamledit.Inline(policyName(path)),
		File:           entryIn(folder, path),
		Lock:           entryIn(folder, cmp.Or(options.Lock, filepath.Join(filepath.Dir(path), lock.FileName))),
		Args:           shellWords(sameArguments(options)),
		Folder:         shellWords([]string{folder}),
		Kustomization:  contents.HasKustomization,
		AmongManifests: isAmongManifests(path, survey.Images),
		Charts:         contents.HasCharts,
		Images:         report.Count(len(survey.Images), "image"),
		Hosts:          hostsOf(survey.Images),
		Components:     suggestComponents(survey.Images),
	}
	if slices.Contains(options.Paths, render.Stdin) {
		s.Pipe = "... | "
	}
	if survey.IsRepository() {
		s.Found = describeContents(contents)
		if s.Args == " ." {
			s.Args = "" // The current folder is the default for a repository.
		}
		s.Broken = describeBroken(contents.Broken)
		if isTopmost(path, contents.Root) {
			s.describe(contents.Checkout)
			s.Unrestricted = contents.NeedsUnrestricted
		}
	}
	return s
}

func (s *starter) describe(checkout gitops.Checkout) {
	for _, url := range checkout.URLs {
		s.URLs = append(s.URLs, yamledit.Inline(url))
	}
	if checkout.Branch != "" {
		s.Branch = yamledit.Inline(checkout.Branch)
	}
}

// isTopmost reports whether no folder above a policy has another, up to the top of the repository.
func isTopmost(path, root string) bool {
	root = files.Resolve(root)
	for dir := files.Resolve(filepath.Dir(path)); dir != root && files.IsWithin(dir, root); {
		dir = filepath.Dir(dir)
		if files.Exists(filepath.Join(dir, locate.PolicyFile)) {
			return false
		}
	}
	return true
}

// describeBroken counts some units, and names the first few on a line each.
func describeBroken(units []string) string {
	if units == nil {
		return ""
	}
	text := report.Count(len(units), "unit") + " cannot be read or built"
	if len(units) > mostExamples {
		text += ", such as"
	}
	text += ":\n"
	for _, unit := range units[:min(len(units), mostExamples)] {
		text += "\n  " + report.Printable(unit)
	}
	return text
}

// notInName matches what the name of a resource cannot hold, such as the "_" of "my_app".
var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// policyName names a policy after its folder. The policies of a base and of its overlay must have
// different names, and this gives them those.
func policyName(path string) string {
	folder := filepath.Base(filepath.Dir(files.Resolve(path)))
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(folder), "-"), "-")
	return cmp.Or(name, "platform")
}

// sameArguments returns the arguments that give another command the same policy and manifests.
func sameArguments(options command.Options) []string {
	var args []string
	if options.Policy != "" {
		args = append(args, "-c", options.Policy)
	}
	if options.Lock != "" {
		args = append(args, "--lock", options.Lock)
	}
	if !slices.Equal(options.Paths, []string{render.Stdin}) {
		args = append(args, options.Paths...)
	}
	return args
}

// isAmongManifests reports whether a policy lies beside a file with images, and in no kpt package.
func isAmongManifests(path string, images []engine.Image) bool {
	dir := files.Resolve(filepath.Dir(path))
	if files.Exists(filepath.Join(dir, "Kptfile")) {
		return false
	}
	return slices.ContainsFunc(images, func(i engine.Image) bool {
		return i.Resource.File != "" && files.Resolve(filepath.Dir(i.Resource.File)) == dir
	})
}

func hostsOf(images []engine.Image) []string {
	var hosts []string
	for _, image := range images {
		host, _ := imageref.Split(image.Image).Location()
		hosts = append(hosts, host)
	}
	slices.Sort(hosts)
	hosts = slices.Compact(hosts)
	return hosts[:min(len(hosts), mostExamples)]
}

// suggestComponents suggests a component for each of the first few workloads.
func suggestComponents(images []engine.Image) []suggestion {
	var suggestions []suggestion
	seen := map[string]bool{}
	for _, image := range images {
		workload := image.Embedded
		if workload.Name == "" || seen[workload.Name] || len(suggestions) == mostExamples {
			continue
		}
		seen[workload.Name] = true
		selector := fmt.Sprintf("{kind: %s, name: %s}", yamledit.Inline(workload.Kind), yamledit.Inline(regexp.QuoteMeta(workload.Name)))
		suggestions = append(suggestions, suggestion{Name: yamledit.Inline(workload.Name), Select: selector})
	}
	return suggestions
}

// entryIn returns a path as a kustomization or a Kptfile in a folder would list it.
func entryIn(folder, path string) string {
	if rel, err := filepath.Rel(files.Resolve(folder), files.Resolve(path)); err == nil {
		path = rel
	}
	return yamledit.Inline(filepath.ToSlash(path))
}

// plainWord matches an argument that a shell needs no quotes for, such as overlays/prod.
var plainWord = regexp.MustCompile(`^[\w./:@+-]+$`)

// shellWords returns arguments as they have to be typed, each after a space.
func shellWords(args []string) string {
	var b strings.Builder
	for _, word := range args {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		b.WriteString(" " + word)
	}
	return report.Printable(b.String())
}

// describeContents names only the deployer's kinds that a repository has.
func describeContents(contents command.Contents) string {
	counts := []string{report.Count(contents.Units, "unit")}
	if contents.HelmReleases > 0 {
		counts = append(counts, report.Count(contents.HelmReleases, "HelmRelease"))
	}
	if contents.Applications > 0 {
		counts = append(counts, fmt.Sprintf("%d of Argo CD's Applications and ApplicationSets", contents.Applications))
	}
	return strings.Join(counts, ", ") + " and " + report.Count(contents.CustomResources, "other custom resource")
}
