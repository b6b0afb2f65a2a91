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

// starter is what starter.tmpl and advice.tmpl are filled in with.
type starter struct {
	Path, Name string
	// File and Lock are relative to the kustomization or package.
	File, Lock string
	// Schema is relative to the policy.
	Schema string
	// Args are the arguments that give another command the same policy and manifests, and Flags those
	// for the policy alone. Pipe stands before that command if the manifests come on standard input.
	Args, Flags, Pipe      string
	Folder                 string
	Kustomization, Package bool
	// Helm has Helm's arguments for a release and its chart. It is empty for other manifests.
	// HelmFlags are Flags for a post-renderer, and Plugin is the folder of Helm 4's plugin.
	Helm, HelmFlags, Plugin string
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
		Path:          report.Printable(path),
		Name:          yamledit.Inline(nameAfter(locate.FolderServedBy(path))), // A base and its overlay need different names.
		File:          entryIn(folder, path),
		Lock:          entryIn(folder, cmp.Or(options.Lock, filepath.Join(filepath.Dir(path), lock.FileName))),
		Args:          shellWords(sameArguments(options)),
		Folder:        shellWords([]string{folder}),
		Kustomization: contents.HasKustomization,
		Package:       isPackage(folder),
		Flags:         shellWords(policyFlags(options)),
		Schema:        entryIn(filepath.Dir(path), filepath.Join(ownFolderOf(path), schemaFile)),
		Charts:        contents.HasCharts,
		Images:        "the " + report.Count(len(survey.Images), "image") + " found",
		Hosts:         hostsOf(survey.Images),
		Components:    suggestComponents(survey.Images),
	}
	if slices.Contains(options.Paths, render.Stdin) {
		s.Pipe = "... | "
	}
	if contents.IsFromHelm {
		s.wireHelm(options, contents.Chart, ownFolderOf(path))
	}
	if survey.IsRepository() {
		s.Images = "every image" // The survey renders no chart, so its count would be too low.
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

// wireHelm fills in the commands for a chart. Its folder is "" if berth has seen only what it renders to.
func (s *starter) wireHelm(options command.Options, chart, ownFolder string) {
	s.Helm = " RELEASE CHART"
	if chart != "" {
		s.Images = "every image of the chart"
		// Helm takes a/b for a chart in a repository unless it is sure to be a path.
		if filepath.IsLocal(chart) && !strings.HasPrefix(chart, ".") {
			chart = "./" + chart
		}
		s.Helm = shellWords([]string{nameAfter(chart), chart})
	}
	s.Plugin = shellWords([]string{filepath.Join(ownFolder, pluginFolder)})
	for _, word := range policyFlags(options) {
		s.HelmFlags += shellWords([]string{"--post-renderer-args=" + word})
	}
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
	for dir := files.Resolve(locate.FolderServedBy(path)); dir != root && files.IsWithin(dir, root); {
		dir = filepath.Dir(dir)
		if locate.PolicyIn(dir) != "" {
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

// nameAfter returns the name of a folder, as a resource or a release can have it.
func nameAfter(dir string) string {
	folder := filepath.Base(files.Resolve(dir))
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(folder), "-"), "-")
	return cmp.Or(name, "platform")
}

// sameArguments returns the arguments that give another command the same policy and manifests.
func sameArguments(options command.Options) []string {
	if slices.Equal(options.Paths, []string{render.Stdin}) {
		return policyFlags(options)
	}
	return append(policyFlags(options), options.Paths...)
}

func policyFlags(options command.Options) []string {
	var flags []string
	if options.Policy != "" {
		flags = append(flags, "-c", options.Policy)
	}
	if options.Lock != "" {
		flags = append(flags, "--lock", options.Lock)
	}
	return flags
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
var plainWord = regexp.MustCompile(`^[\w./:=@+-]+$`)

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
	if contents.CustomResources > 0 {
		counts = append(counts, report.Count(contents.CustomResources, "other custom resource"))
	}
	last := len(counts) - 1
	if last == 0 {
		return counts[0]
	}
	return strings.Join(counts[:last], ", ") + " and " + counts[last]
}
