package argocd

// The files of a source may override its settings, and they decide its tool if the settings do not.

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/fields"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// The tools. Each has a field of that name in a source.
const (
	helm          = "helm"
	kustomizeTool = "kustomize"
	directory     = "directory"
	plugin        = "plugin"
)

var tools = []string{helm, kustomizeTool, directory, plugin}

// folder is a source with its files.
type folder struct {
	source
	// files are those of the whole repository, or of the chart.
	files fs.FS
	// settings is the source after the overrides in its folder.
	settings *yamledit.Node
	tool     string
}

// open reads the overrides of a source, and chooses its tool.
func (s source) open(files fs.FS) (folder, *chart.Error) {
	f := folder{source: s, files: files, settings: s.at.Node}
	for _, tool := range tools {
		if isUnset(f.settings.Get(tool)) {
			f.settings = f.settings.With(tool, nil)
		}
	}
	for _, name := range []string{".argocd-source.yaml", overridesOf(f.instanceName())} {
		if err := f.override(path.Join(f.dir(), name)); err != nil {
			return f, err
		}
	}
	return f, f.chooseTool()
}

// isUnset reports whether a tool's field says nothing, as {recurse: false} does. Argo CD removes such a
// field from an Application, so it does not choose the tool.
func isUnset(settings *yamledit.Node) bool {
	for _, value := range settings.Fields() {
		if !isUnset(value) {
			return false
		}
	}
	return settings.Kind() == yamledit.Mapping || gitops.IsZero(settings)
}

func overridesOf(application string) string { return ".argocd-source-" + application + ".yaml" }

// instanceName returns the name by which the repo-server knows the Application. That has the namespace
// in it unless this is Argo CD's own. If the cluster does not show that, only a file of overrides can tell.
func (f folder) instanceName() string {
	qualified := f.application.Namespace + "_" + f.application.Name
	if f.isElsewhere || f.has(overridesOf(qualified)) {
		return qualified
	}
	return f.application.Name
}

// has reports whether the folder has a file.
func (f folder) has(name string) bool {
	if f.files == nil {
		return false
	}
	info, err := fs.Stat(f.files, path.Join(f.dir(), name))
	return err == nil && !info.IsDir()
}

// override applies a file of overrides, if it exists.
func (f *folder) override(name string) *chart.Error {
	data, err := fs.ReadFile(f.files, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return brokenSource("%s cannot be read", name).Fix("make it a file of this repository")
	}
	stream, err := yamledit.Parse(data)
	if err != nil {
		return brokenSource("%s is not valid YAML: %v", name, problem.Errorf("%v", err).OnLine(0))
	}
	overrides := cmp.Or(stream.Docs()...).WithOldBooleans()
	if overrides.Kind() != yamledit.Mapping && !gitops.IsZero(overrides) {
		return brokenSource("%s holds no map", name).Fix("write it like the source of an Application")
	}
	asSource := f.application.As(yamledit.Map().With("spec", yamledit.Map().With("source", overrides)))
	if uses := fields.Unfollowed(asSource); uses != nil {
		return chart.Errorf(report.UnfollowedField, "in %s, %v", name, uses[0].Problem)
	}
	for _, tool := range tools {
		f.settings = f.settings.With(tool, overridden(f.settings.Get(tool), overrides.Get(tool)))
	}
	return nil
}

// overridden applies a merge patch to a tool's settings. Argo CD decodes the result over the old
// settings, so null removes nothing but the values of a chart.
func overridden(settings, patch *yamledit.Node) *yamledit.Node {
	if patch.Kind() != yamledit.Mapping {
		return settings
	}
	for key, value := range patch.Fields() {
		if value.Kind() == yamledit.Null {
			patch = patch.With(key, nil)
		}
	}
	return gitops.MergePatch(settings, patch)
}

func (f *folder) chooseTool() *chart.Error {
	named := slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return f.settings.Get(tool) == nil })
	isKustomization := slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), f.has)
	isChart := f.has("Chart.yaml")
	switch {
	case len(named) > 1:
		return brokenSource("it has settings for %s", strings.Join(named, " and ")).Fix("keep one, also in the files .argocd-source*.yaml of its folder")
	case len(named) == 1:
		f.tool = named[0]
	case isKustomization:
		f.tool = kustomizeTool
	case isChart:
		f.tool = helm
	default:
		f.tool = directory
	}
	switch {
	case f.tool == plugin:
		return errPlugin
	case f.tool == kustomizeTool && !isKustomization, f.tool == helm && !isChart:
		return brokenSource("it has settings for %s, and %q has nothing for that tool", f.tool, f.dir()).Fix("correct the path, or remove the settings")
	}
	return nil
}

// substitute fills in the variables of Argo CD's builds. Any other variable is empty there.
func (f folder) substitute(setting string) string {
	return os.Expand(setting, func(name string) string {
		switch name {
		case "$":
			return "$"
		case "ARGOCD_APP_NAME":
			return f.instanceName()
		case "ARGOCD_APP_NAMESPACE":
			return f.namespace()
		case "ARGOCD_APP_PROJECT_NAME":
			return f.project()
		case "ARGOCD_APP_SOURCE_PATH":
			return text(f.at.Node, "path")
		case "ARGOCD_APP_SOURCE_REPO_URL":
			return f.url()
		case "ARGOCD_APP_SOURCE_TARGET_REVISION":
			return f.revision()
		case "ARGOCD_APP_REVISION", "ARGOCD_APP_REVISION_SHORT", "ARGOCD_APP_REVISION_SHORT_8":
			return resource.Unknown // It is the commit that will hold berth's own files.
		}
		// Flux may have yet to fill the variable in, and a chart may have made up a part of the Application.
		if f.application.Unfilled != nil || "${"+name+"}" == resource.Unknown {
			return "${" + name + "}"
		}
		return ""
	})
}
