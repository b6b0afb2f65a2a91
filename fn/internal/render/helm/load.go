package helm

// This file gets a chart ready as Flux's source-controller does: with its dependencies, its
// valuesFiles and the suffix of its version.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// loaded is a chart as source-controller serves it, but for its version.
type loaded struct {
	files files
	// manifest is the digest of an OCIRepository's artifact.
	manifest string
}

func (j *job) load(ctx context.Context) (loaded, *chart.Error) {
	switch j.Source.Kind {
	case chart.Folder:
		root, err := os.OpenRoot(j.Root)
		if err != nil {
			return loaded{}, chart.Errorf(report.NotFound, "the repository cannot be opened (%v)", errors.Unwrap(err)).
				Fix("run berth inside it")
		}
		defer root.Close()
		return j.loadFromRepository(ctx, root.FS())
	case chart.Git:
		commit, err := j.fetchTree(ctx, j.Source)
		if err != nil {
			return loaded{}, err
		}
		return j.loadFromRepository(ctx, commit.Files)
	default:
		fetched, archive, err := j.fetchChart(ctx, j.Source)
		if err != nil {
			return loaded{}, err
		}
		fetched, err = j.withValuesFiles(fetched, func(name string) []byte { return fetched[name] })
		return loaded{files: fetched, manifest: archive.Manifest}, err
	}
}

// loadFromRepository reads a chart from the files of a GitRepository.
func (j *job) loadFromRepository(ctx context.Context, repository fs.FS) (loaded, *chart.Error) {
	if j.Template == nil {
		repository = gitArtifact{repository: repository, source: j.Source}
	}
	found, err := j.loadPath(ctx, repository, within(j.Source.Name), 0)
	if err != nil {
		return loaded{}, err
	}
	found, err = j.withValuesFiles(found, func(name string) []byte {
		text, _ := fs.ReadFile(repository, name)
		return text
	})
	return loaded{files: found}, err
}

// within returns a path as Flux reads it: .. never leads out of the repository or the chart.
func within(name string) string { return path.Join(".", path.Clean("/"+name)) }

func holdsChart(repository fs.FS, name string) bool {
	if !strings.HasSuffix(name, ".tgz") {
		name = path.Join(name, chartFile)
	}
	_, err := fs.Stat(repository, name)
	return err == nil
}

// dependency is an entry of the dependencies in Chart.yaml or Chart.lock.
type dependency struct{ Name, Version, Repository string }

// localFolder returns ../common for the repository file://../common.
func (d dependency) localFolder() (folder string, ok bool) {
	return strings.CutPrefix(d.Repository, "file://")
}

// loadPath reads a chart in the repository, with the dependencies that are not in
// its charts folder. depth counts the dependencies that have led to it.
func (j *job) loadPath(ctx context.Context, repository fs.FS, name string, depth int) (files, *chart.Error) {
	const deepest = 16
	switch isMissing := !holdsChart(repository, name); {
	case isMissing && j.Source.Kind == chart.Git:
		return nil, chart.Errorf(report.NotFound, "%s has no chart at %q", j.Source.Key(), name).
			Fix("correct the path or what the source ignores, or run `berth update` if the chart is newer than the locked commit")
	case isMissing:
		return nil, chart.Errorf(report.NotFound, "the repository has no chart at %q", name).
			Fix("correct the path, which starts at the top of the repository, or what the source ignores")
	case depth > deepest:
		return nil, chart.Errorf(report.InvalidResource, "the chart %q depends on itself", name).
			Fix("correct its dependencies")
	}
	found, err := readPath(repository, name)
	if err != nil {
		return nil, chart.Errorf(report.InvalidResource, "the chart %q cannot be read (%v)", name, err).
			Fix("correct that")
	}
	for i, needed := range found.missingDependencies() {
		subchart, err := j.loadDependency(ctx, repository, name, needed, depth)
		if err != nil {
			return nil, err
		}
		for file, content := range subchart {
			found[fmt.Sprintf("charts/dependency-%d/%s", i, file)] = content
		}
	}
	return found, nil
}

func readPath(repository fs.FS, name string) (files, error) {
	if !strings.HasSuffix(name, ".tgz") {
		return readFolder(repository, name)
	}
	archive, err := fs.ReadFile(repository, name)
	if err != nil {
		return nil, err
	}
	return unpack(archive)
}

// loadDependency reads a chart that the one in the folder parent depends on.
func (j *job) loadDependency(ctx context.Context, repository fs.FS, parent string, needed dependency, depth int) (files, *chart.Error) {
	if folder, ok := needed.localFolder(); ok {
		return j.loadPath(ctx, repository, within(path.Join(parent, folder)), depth+1)
	}
	if needed.Repository == "" {
		return j.loadPath(ctx, repository, within(path.Join(parent, "charts", needed.Name)), depth+1)
	}
	source, err := chart.InRepository(needed.Repository, needed.Name, needed.Version)
	if err != nil {
		return nil, chart.Errorf(err.Cause, "in the dependency %q of the chart %q, %v", needed.Name, parent, err.Problem)
	}
	j.rendered.Floats = append(j.rendered.Floats, source.Floats()...)
	fetched, _, err := j.fetchChart(ctx, source)
	return fetched, err
}

// missingDependencies returns those that are not in the chart's charts folder.
func (f files) missingDependencies() []dependency {
	present := f.subcharts()
	var missing []dependency
	for _, needed := range f.dependencies() {
		// A chart that is listed under several aliases is needed once.
		if !present[needed.Name] && !slices.Contains(missing, needed) {
			missing = append(missing, needed)
		}
	}
	return missing
}

// dependencies takes the versions from Chart.lock if there is one, as Flux does. What is wrong
// with any of the files is left for Helm to report.
func (f files) dependencies() []dependency {
	for _, name := range []string{"Chart.lock", "requirements.lock", chartFile, "requirements.yaml"} {
		var listed struct{ Dependencies []dependency }
		_ = yaml.Unmarshal(f[name], &listed)
		if listed.Dependencies != nil {
			return listed.Dependencies
		}
	}
	return nil
}

// subcharts returns the names of the charts in the charts folder.
func (f files) subcharts() map[string]bool {
	names := map[string]bool{}
	for name, content := range f {
		isSubchart, _ := path.Match("charts/*/"+chartFile, name)
		if isSubchart {
			var metadata struct{ Name string }
			_ = yaml.Unmarshal(content, &metadata) // Helm reports what is wrong with it.
			names[metadata.Name] = true
		}
	}
	return names
}

// withValuesFiles puts the source's valuesFiles in the place of values.yaml.
func (j *job) withValuesFiles(f files, read func(name string) []byte) (files, *chart.Error) {
	if len(j.Source.ValuesFiles) == 0 {
		return f, nil
	}
	var merged chart.Values
	for _, name := range j.Source.ValuesFiles {
		text := read(within(name))
		if text == nil && j.Source.IgnoreMissingValuesFiles {
			continue
		}
		if text == nil {
			return nil, chart.Errorf(report.NotFound, "the values file %q does not exist", name).
				Fix("correct valuesFiles, or set ignoreMissingValuesFiles")
		}
		values, ok := chart.ParseValues(text)
		if !ok {
			return nil, chart.Errorf(report.InvalidResource, "the values file %q is not a YAML map", name).
				Fix("correct it")
		}
		merged = chart.Merge(merged, values)
	}
	text, _ := json.Marshal(merged) // The values came from JSON.
	return f.with(valuesFile, text), nil
}

// versionSuffix returns the build metadata that Flux gives the chart's version.
// Only the cluster knows the commit and the HelmChart's generation, so digit stands
// in for both. Rendering with two digits shows what depends on them.
func (j *job) versionSuffix(manifest, digit string) string {
	const digits = 12
	var parts []string
	_, hex, _ := strings.Cut(manifest, ":")
	if j.Source.Kind == chart.Artifact && j.Template == nil && len(hex) >= digits {
		parts = append(parts, hex[:digits])
	}
	if j.Source.ByRevision {
		parts = append(parts, strings.Repeat(digit, digits))
	}
	if len(j.Source.ValuesFiles) > 0 {
		parts = append(parts, digit)
	}
	return strings.Join(parts, ".")
}

// withVersionSuffix turns the version 1.0.0 into 1.0.0+suffix. It leaves a Chart.yaml that it cannot
// read for Helm to report.
func (f files) withVersionSuffix(suffix string) files {
	if suffix == "" {
		return f
	}
	stream, err := yamledit.Parse(f[chartFile])
	if err != nil || len(stream.Docs()) != 1 {
		return f
	}
	metadata := stream.Docs()[0]
	version, err := semver.NewVersion(metadata.Get("version").Text())
	if err != nil {
		return f
	}
	suffixed, _ := version.SetMetadata(suffix)
	metadata = metadata.With("version", yamledit.String(suffixed.String()))
	text, err := stream.Render([]*yamledit.Node{metadata})
	if err != nil {
		return f
	}
	return f.with(chartFile, text)
}
