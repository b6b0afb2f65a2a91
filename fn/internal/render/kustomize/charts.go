package kustomize

// For helmCharts, kustomize would pull each chart into the user's repository, on every clone anew and in
// whatever version the chart's repository has then. This file has berth fetch them instead, as it does any
// other chart, and points the kustomization at a temporary folder that holds them.

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Charts serves the helmCharts of a build.
type Charts interface {
	// Open returns a chart from its repository, in the locked version if there is one.
	Open(source chart.Source) (chart.Opened, *chart.Error)
	// Capabilities returns what a chart is told of the cluster. stated is that of the Deployment.
	Capabilities(stated *chart.Capabilities) chart.Capabilities
}

// Archives returns the lock's entries for the charts that the build has fetched.
func (r *Result) Archives() []lock.Chart { return r.input.archives }

// helmChart is an entry of helmCharts.
type helmChart struct {
	*yamledit.Node
	// home is the kustomization's chartHome, as an absolute path.
	home string
}

// helmChartsOf returns those of the kustomization in a folder.
func helmChartsOf(dir string, k *yamledit.Node) []helmChart {
	home := cmp.Or(k.Get("helmGlobals").Get("chartHome").Text(), "charts")
	if !filepath.IsAbs(home) {
		home = filepath.Join(dir, home)
	}
	var charts []helmChart
	for _, entry := range k.Get("helmCharts").Items() {
		charts = append(charts, helmChart{Node: entry, home: home})
	}
	return charts
}

// ChartFolders returns the folder in which kustomize looks for each of a kustomization's helmCharts.
func ChartFolders(dir string, k *yamledit.Node) []string {
	var folders []string
	for _, c := range helmChartsOf(dir, k) {
		folders = append(folders, c.dir())
	}
	return folders
}

func (c helmChart) text(field string) string { return fieldpath.Text(c.Get(field)) }

// inHome returns the chart's folder within the chart home.
func (c helmChart) inHome() string {
	if c.text("repo") == "" || c.text("version") == "" {
		return filepath.Clean(c.text("name"))
	}
	return filepath.Join(c.text("name")+"-"+c.text("version"), c.text("name"))
}

func (c helmChart) dir() string { return filepath.Join(c.home, c.inHome()) }

// isPulled reports whether kustomize would pull the chart.
func (c helmChart) isPulled() bool { return c.text("repo") != "" && !files.IsDir(c.dir()) }

// isLeftOver reports whether an earlier build has pulled the chart into a folder that git ignores. No
// other clone has that, so it must make no difference.
func (c helmChart) isLeftOver() bool {
	return c.text("repo") != "" && exec.Command("git", "-C", c.dir(), "check-ignore", "--quiet", "Chart.yaml").Run() == nil
}

func (c helmChart) source() (chart.Source, *chart.Error) {
	version := c.text("version")
	if version == "" && c.text("devel") == "true" {
		version = ">0.0.0-0"
	}
	return chart.InRepository(c.text("repo"), c.text("name"), version)
}

// withCharts returns a kustomization whose helmCharts are fetched, and know the cluster.
func (d *rewriter) withCharts(dir string, k *yamledit.Node) (*yamledit.Node, error) {
	charts := helmChartsOf(dir, k)
	if charts == nil || !d.EnableHelm || d.Charts == nil {
		return k, nil
	}
	// A configHome has logins that only Helm itself can use.
	leavesToHelm := k.Get("helmGlobals").Get("configHome") != nil
	capabilities := d.Charts.Capabilities(d.Deployment.capabilities())
	fetched := map[string]chart.Opened{}
	var entries []*yamledit.Node
	for _, c := range charts {
		source := chart.Source{Kind: chart.Folder, Name: filepath.ToSlash(relativeTo(d.reader.topOf(dir), c.dir()))}
		if !leavesToHelm && (c.isPulled() || !d.Offline && c.isLeftOver()) {
			var err *chart.Error
			if source, err = d.fetchChart(c, fetched); err != nil {
				return nil, &ChartError{Failure: err, Dir: files.Relative(dir)}
			}
		}
		d.releases = append(d.releases, d.releaseOf(dir, k, c, source))
		entries = append(entries, c.with(capabilities))
	}
	k = withEntries(k, "helmCharts", entries)
	if len(fetched) == 0 {
		return k, nil
	}
	return d.withChartHome(dir, k, fetched)
}

// fetchChart adds a chart to those that are fetched, under its folder in the chart home.
func (d *rewriter) fetchChart(c helmChart, fetched map[string]chart.Opened) (chart.Source, *chart.Error) {
	source, err := c.source()
	if err != nil {
		return source, err
	}
	opened, err := d.Charts.Open(source)
	if err != nil {
		return source, err
	}
	fetched[c.inHome()] = opened
	d.archives = append(d.archives, opened.Archive)
	return source, nil
}

// with returns the entry with the capabilities that it does not state itself.
func (c helmChart) with(capabilities chart.Capabilities) *yamledit.Node {
	entry := c.Node
	if c.text("kubeVersion") == "" && capabilities.KubeVersion != "" {
		entry = entry.With("kubeVersion", yamledit.String(capabilities.KubeVersion))
	}
	if c.Get("apiVersions").Len() == 0 {
		var apis []*yamledit.Node
		for _, api := range capabilities.APIVersions {
			apis = append(apis, yamledit.String(api))
		}
		entry = withEntries(entry, "apiVersions", apis)
	}
	return entry
}

// withChartHome moves the chart home to a temporary folder, with the fetched charts and the others.
func (d *rewriter) withChartHome(dir string, k *yamledit.Node, fetched map[string]chart.Opened) (*yamledit.Node, error) {
	var entries []*yamledit.Node
	for _, c := range helmChartsOf(dir, k) {
		// kustomize reads the values itself, and only below the kustomization. So they stay at their old paths.
		valuesFile := filepath.Join(c.dir(), "values.yaml")
		if c.text("valuesFile") == "" {
			c.Node = c.With("valuesFile", yamledit.String(valuesFile))
		}
		entries = append(entries, c.Node)
		opened, isFetched := fetched[c.inHome()]
		if !isFetched {
			fetched[c.inHome()] = chart.Opened{Files: os.DirFS(c.dir()), Archive: lock.Chart{Digest: c.dir()}}
			continue
		}
		name, _ := filepath.Rel(c.dir(), absoluteIn(dir, c.text("valuesFile")))
		if values, err := fs.ReadFile(opened.Files, filepath.ToSlash(name)); err == nil || name == "values.yaml" {
			d.overlay[filepath.Join(c.dir(), name)] = append([]byte{}, values...)
		}
	}
	home, err := d.cache.Unpack(fetched)
	if err != nil {
		return nil, err
	}
	k = withEntries(k, "helmCharts", entries)
	return k.With("helmGlobals", k.Get("helmGlobals").With("chartHome", yamledit.String(home))), nil
}

func absoluteIn(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// ChartError says that one of the helmCharts cannot be fetched.
type ChartError struct {
	// Dir is the folder of the kustomization.
	Dir     string
	Failure *chart.Error
}

func (e *ChartError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the problem, with its remedy.
func (e *ChartError) Unwrap() error {
	return problem.Errorf("in the helmCharts of %s, %v", e.Dir, e.Failure.Problem)
}
