package argocd

// This file gives a chart its values. Each of these overrides those before it: the chart's own,
// valueFiles, values or else valuesObject, and the parameters.

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"helm.sh/helm/v4/pkg/strvals"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// values gathers those of one release.
type values struct {
	folder
	tools   gitops.Tools
	release *chart.Release
	// helm is the source's field of that name.
	helm *yamledit.Node
}

// template renders the chart in the folder.
func (f folder) template(ctx context.Context, tools gitops.Tools, from chart.Source) ([]*resource.Resource, *chart.Error) {
	settings := f.settings.Get(helm)
	release := &chart.Release{
		Name:      cmp.Or(text(settings, "releaseName"), f.application.Name),
		Namespace: cmp.Or(text(settings, "namespace"), f.namespace()),
		Source:    from,
		Values:    chart.Values{},
		Runs:      chart.RunOnSync(),
		Template:  &chart.Template{Capabilities: capabilitiesIn(settings), SkipsCRDs: isOn(settings, "skipCrds")},
	}
	v := values{folder: f, tools: tools, release: release, helm: settings}
	for _, add := range []func(context.Context) *chart.Error{v.addFiles, v.addInline, v.addParameters} {
		if err := add(ctx); err != nil {
			return nil, err
		}
	}
	return tools.Template(ctx, release)
}

func capabilitiesIn(settings *yamledit.Node) chart.Capabilities {
	return chart.Capabilities{KubeVersion: text(settings, "kubeVersion"), APIVersions: texts(settings, "apiVersions")}
}

// valueFile is a path or a pattern in some repository.
type valueFile struct {
	files fs.FS
	// url is that of the repository.
	url, name string
}

func (file valueFile) isPattern() bool { return strings.ContainsAny(file.name, "*?[") }

func (file valueFile) isSame(other valueFile) bool {
	return file.name == other.name && gitops.SameURL(file.url, other.url)
}

func (v values) addFiles(ctx context.Context) *chart.Error {
	var listed []valueFile
	for _, entry := range texts(v.helm, "valueFiles") {
		file, err := v.find(ctx, entry)
		if err != nil {
			return err
		}
		if file.files != nil {
			listed = append(listed, file)
		}
	}
	// A file counts once. If it is named by itself, it counts there and not where a pattern matches it.
	var added []valueFile
	for _, file := range listed {
		for _, match := range file.matches() {
			isNamedElsewhere := match.name != file.name && slices.ContainsFunc(listed, match.isSame)
			if isNamedElsewhere || slices.ContainsFunc(added, match.isSame) {
				continue
			}
			added = append(added, match)
			if err := v.addFile(match); err != nil {
				return err
			}
		}
	}
	return nil
}

// matches returns the files that a pattern stands for. If there are none it returns the pattern, which
// is then missing like any other file.
func (file valueFile) matches() []valueFile {
	var found []valueFile
	if file.isPattern() {
		names, _ := doublestar.Glob(file.files, file.name, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		for _, name := range names {
			found = append(found, valueFile{files: file.files, url: file.url, name: name})
		}
	}
	if found == nil {
		return []valueFile{file}
	}
	return found
}

func (v values) addFile(file valueFile) *chart.Error {
	data, err := fs.ReadFile(file.files, file.name)
	if errors.Is(err, fs.ErrNotExist) && isOn(v.helm, "ignoreMissingValueFiles") {
		return nil
	}
	if err != nil {
		return chart.Errorf(report.NotFound, "the values file %q is not in its repository", file.name).
			Fix("correct valueFiles, or set ignoreMissingValueFiles")
	}
	return v.add(data, problem.Errorf("the values file %q", file.name))
}

// add lays a text of values over those so far. what names the text.
func (v values) add(data []byte, what *problem.Error) *chart.Error {
	parsed, ok := chart.ParseValuesFile(data)
	if !ok {
		return chart.Errorf(report.InvalidResource, "%v is not a map in valid YAML", what).Fix("correct it")
	}
	v.release.Values = chart.Merge(v.release.Values, parsed)
	return nil
}

// find returns the file that an entry of valueFiles names. If berth cannot get at it, the release is
// told so, and the result has no files.
func (v values) find(ctx context.Context, entry string) (valueFile, *chart.Error) {
	first, rest, _ := strings.Cut(entry, "/")
	if lender, isRef := v.lender(first); isRef {
		return v.borrow(ctx, lender, v.substitute(rest))
	}
	name := v.substitute(entry)
	switch {
	case strings.HasPrefix(entry, "$") && strings.HasPrefix(name, "/"):
		return valueFile{}, brokenSource("no source has the ref of %q", entry).Fix("give the source with that file the ref, or correct the path")
	case strings.Contains(name, "://"):
		// The URL is not quoted, since it may hold a login.
		v.release.Lacks(problem.Errorf("it takes values from a URL, or through a plugin of Helm").Fix("keep them in a file of the repository, or excuse it in the policy's ignore"))
		return valueFile{}, nil
	case strings.Contains(name, resource.Unknown):
		v.release.Lacks(problem.Errorf("the name of its values file %q depends on the commit", entry).Fix("write the name out"))
		return valueFile{}, nil
	case strings.HasPrefix(name, "/"):
		return valueFile{files: v.files, url: v.url(), name: path.Join(".", name)}, nil
	}
	return valueFile{files: v.files, url: v.url(), name: path.Join(v.dir(), name)}, nil
}

// lender returns the source that a name such as $values stands for.
func (v values) lender(name string) (lender source, found bool) {
	for _, at := range sourcesOf(v.application) {
		if ref := text(at.Node, "ref"); ref != "" && "$"+ref == name {
			lender = v.source
			lender.at = at
			return lender, true
		}
	}
	return source{}, false
}

// borrow returns a file of another source. Its path starts at the top of that repository.
func (v values) borrow(ctx context.Context, lender source, name string) (valueFile, *chart.Error) {
	if lender.isPackaged() {
		return valueFile{}, brokenSource("it takes values from a source that is a chart").Fix("give the ref to a Git repository")
	}
	_, files, err := lender.fetch(ctx, v.tools)
	if err != nil && err.Cause == report.OtherSource {
		v.release.Lacks(problem.Errorf("it takes values from %s, where %v", lender.at, err.Problem))
		return valueFile{}, nil
	}
	if why := v.cluster.Checkout().WhyOtherRevision(lender.revision()); why != nil && lender.isLocal() {
		v.tools.NotSeen(chart.Errorf(report.OtherRevision, "for its values, %v", why))
	}
	return valueFile{files: files, url: lender.url(), name: path.Join(".", name)}, err
}

func (v values) addInline(context.Context) *chart.Error {
	object := v.helm.Get("valuesObject")
	if object.IsCollection() {
		return v.add([]byte(object.JSON()), problem.Errorf("helm.valuesObject"))
	}
	if v.helm.Get("values").IsCollection() {
		return brokenSource("helm.values is no string").Fix("rename it to valuesObject")
	}
	return v.add([]byte(text(v.helm, "values")), problem.Errorf("helm.values"))
}

func (v values) addParameters(ctx context.Context) *chart.Error {
	template := v.release.Template
	for _, parameter := range v.helm.Get("parameters").Items() {
		assignment := text(parameter, "name") + "=" + escapeCommas(v.substitute(text(parameter, "value")))
		if isOn(parameter, "forceString") {
			template.SetString = append(template.SetString, assignment)
		} else {
			template.Set = append(template.Set, assignment)
		}
	}
	for _, parameter := range v.helm.Get("fileParameters").Items() {
		if err := v.addFileParameter(ctx, parameter); err != nil {
			return err
		}
	}
	return nil
}

// escapeCommas keeps a value whole, where Helm would start a new one at a comma. {a,b} stays a list.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}

func (v values) addFileParameter(ctx context.Context, parameter *yamledit.Node) *chart.Error {
	file, failure := v.find(ctx, text(parameter, "path"))
	if failure != nil || file.files == nil {
		return failure
	}
	data, err := fs.ReadFile(file.files, file.name)
	if err != nil {
		return chart.Errorf(report.NotFound, "the file %q is not in its repository", file.name).Fix("correct fileParameters")
	}
	// The parser's error is dropped, because it quotes the file.
	if strvals.ParseLiteralInto(text(parameter, "name")+"="+string(data), v.release.Values) != nil {
		return brokenSource("%q is not the name of a value", text(parameter, "name")).Fix("correct fileParameters")
	}
	return nil
}
