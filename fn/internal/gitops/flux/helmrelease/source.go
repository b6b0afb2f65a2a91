package helmrelease

import (
	"cmp"
	"regexp"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/gitops/flux/gitsource"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/render/git"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// This file follows a HelmRelease to the source of its chart.

const sourceGroup = "source.toolkit.fluxcd.io"

// chartSpec is the spec of a HelmChart, or the template for one in a HelmRelease.
type chartSpec struct {
	Chart, Version           string
	SourceRef                reference
	ReconcileStrategy        string
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
}

// repositorySpec is the spec of a HelmRepository or an OCIRepository.
type repositorySpec struct {
	URL           string
	Ref           struct{ Digest, SemVer, SemverFilter, Tag string }
	LayerSelector struct{ MediaType string }
}

// gitSpec is the spec of a GitRepository, but for its ref.
type gitSpec struct {
	URL, Ignore    string
	SparseCheckout []string
}

func (r *reading) readSource(spec releaseSpec) *chart.Error {
	if (spec.Chart == nil) == (spec.ChartRef == nil) {
		return chart.Errorf(report.InvalidResource, "Flux needs either spec.chart or spec.chartRef").Fix("give exactly one")
	}
	var err *chart.Error
	if spec.Chart != nil {
		r.Source, err = r.readChart(spec.Chart.Spec, r.owner.Namespace)
		r.Source.Field = "spec.chart"
	} else {
		r.Source, err = r.readChartRef(spec.ChartRef.from(r.owner.Namespace))
		r.Source.Field = "spec.chartRef"
	}
	if err != nil {
		return err.At(r.Source.Field)
	}
	r.Floats = append(r.Floats, r.Source.Floats()...)
	return nil
}

func (r *reading) readChartRef(ref reference) (chart.Source, *chart.Error) {
	switch ref.Kind {
	case "HelmChart":
		spec, err := readSpec[chartSpec](r, ref)
		if err != nil {
			return chart.Source{}, err
		}
		return r.readChart(spec, ref.Namespace)
	case "OCIRepository":
		spec, err := readSpec[repositorySpec](r, ref)
		if err != nil {
			return chart.Source{}, err
		}
		return artifact(spec)
	default:
		return chart.Source{}, cannotFetch(ref.Kind)
	}
}

// readChart returns the source of a HelmChart in a namespace.
func (r *reading) readChart(spec chartSpec, namespace string) (chart.Source, *chart.Error) {
	ref := spec.SourceRef.from(namespace)
	if spec.Chart == "" || ref.Name == "" {
		return chart.Source{}, chart.Errorf(report.InvalidResource, "the chart or the name of its sourceRef is missing").Fix("add it")
	}
	var source chart.Source
	switch ref.Kind {
	case "GitRepository":
		var err *chart.Error
		source, err = r.readGitRepository(ref)
		if err != nil {
			return chart.Source{}, err
		}
		source.Name = spec.Chart
		source.ByRevision = spec.ReconcileStrategy == "Revision"
	case "HelmRepository":
		repository, err := readSpec[repositorySpec](r, ref)
		if err != nil {
			return chart.Source{}, err
		}
		source, err = chart.InRepository(repository.URL, spec.Chart, spec.Version)
		if err != nil {
			return chart.Source{}, err
		}
	default:
		return chart.Source{}, cannotFetch(ref.Kind)
	}
	source.ValuesFiles = spec.ValuesFiles
	source.IgnoreMissingValuesFiles = spec.IgnoreMissingValuesFiles
	return source, nil
}

// readGitRepository returns the checkout, or else the repository and the ref to fetch.
func (r *reading) readGitRepository(ref reference) (chart.Source, *chart.Error) {
	// `flux bootstrap` defines its own source. Without a Destination any may be in a file that berth was not given.
	if ref.Name == gitsource.Bootstrap || r.Destination == nil {
		found, err := r.follow(ref.in(sourceGroup))
		if err != nil || found == nil {
			return chart.Source{Kind: chart.Folder}, err
		}
	}
	repository, err := r.findSource(ref)
	if err != nil {
		return chart.Source{}, err
	}
	var spec gitSpec
	if err := decodeSpec(repository, &spec); err != nil {
		return chart.Source{}, err
	}
	source := chart.Source{Kind: chart.Folder}
	if gitsource.Relate(repository, r.checkout()) != gitsource.Here {
		source, err = otherRepository(repository, spec.URL)
	}
	source.Ignore = spec.Ignore
	source.SparseCheckout = spec.SparseCheckout
	return source, err
}

func (r *reading) checkout() gitops.Checkout {
	if r.Destination != nil {
		return r.Destination.Checkout()
	}
	return r.Checkout()
}

// otherRepository returns the source for a GitRepository that has to be fetched.
func otherRepository(repository *resource.Resource, url string) (chart.Source, *chart.Error) {
	field, value := gitsource.Ref(repository)
	if chart.HoldsVariable(url + value) {
		return chart.Source{}, chart.UnsetVariable("the GitRepository's url or ref")
	}
	source := chart.Source{Kind: chart.Git, URL: git.ParseURL(url), RefField: field, Version: value}
	var err *chart.Error
	switch {
	case source.URL == nil:
		// The text is not quoted, since there is no telling where a password in it ends.
		err = chart.Errorf(report.InvalidResource, "the url of %s is not one that Flux can clone", repository).
			Fix("write it like https://example.com/team/charts or ssh://git@example.com/team/charts")
	case field == "commit" && !git.IsCommit(value):
		err = chart.Errorf(report.InvalidResource, "%q in %s is not a commit", value, repository).Fix("write all 40 digits, in lower case")
	case field == "semver":
		source.Range, err = chart.ParseRange(value)
	}
	return source, err
}

// artifact returns the source that an OCIRepository describes.
func artifact(spec repositorySpec) (chart.Source, *chart.Error) {
	ref := spec.Ref
	version := cmp.Or(ref.Digest, ref.SemVer, ref.Tag, "latest")
	if chart.HoldsVariable(spec.URL + version) {
		return chart.Source{}, chart.UnsetVariable("the OCIRepository's url or ref")
	}
	address, err := chart.ParseURL(spec.URL)
	if err != nil {
		return chart.Source{}, err
	}
	if address.Scheme != "oci" {
		return chart.Source{}, chart.Errorf(report.InvalidResource, "the url of an OCIRepository must start with oci://").Fix("correct it")
	}
	source := chart.Source{Kind: chart.Artifact, URL: address, Version: version, LayerType: spec.LayerSelector.MediaType}
	if ref.Digest != "" || ref.SemVer == "" {
		return source, nil
	}
	if ref.SemverFilter != "" {
		filter, err := regexp.Compile(ref.SemverFilter)
		if err != nil {
			return chart.Source{}, chart.Errorf(report.InvalidResource, "the semverFilter %q is not a regular expression", ref.SemverFilter).Fix("correct it")
		}
		source.Filter = filter
	}
	source.Range, err = chart.ParseRange(ref.SemVer)
	return source, err
}

// readSpec returns the spec of the source that a reference means.
func readSpec[Spec any](r *reading, ref reference) (Spec, *chart.Error) {
	var spec Spec
	source, err := r.findSource(ref)
	if err != nil {
		return spec, err
	}
	err = decodeSpec(source, &spec)
	return spec, err
}

// findSource returns the one source that a reference means.
func (r *reading) findSource(ref reference) (*resource.Resource, *chart.Error) {
	found, err := r.follow(ref.in(sourceGroup))
	if err != nil {
		return nil, err
	}
	name := ref.in(sourceGroup)
	switch {
	case len(found) == 1:
		r.noteUnfollowed(found[0])
		return found[0], nil
	case len(found) > 1:
		return nil, chart.Errorf(report.InvalidResource, "its source %s is defined differently in %s and %s", name, found[0].File, found[1].File).
			Fix("give them different names, or deploy the right one with the release")
	case r.Destination == nil:
		return nil, chart.Errorf(report.NotFound, "its source %s is not among the resources", name).
			Fix("add it to them, or run berth with -R, which looks in the whole cluster")
	default:
		return nil, chart.Errorf(report.MissingSource, "%v", gitsource.Missing(name, r.Destination.Checkout()))
	}
}

func cannotFetch(kind string) *chart.Error {
	return chart.Errorf(report.ChartSourceKind, "its chart comes from a source of kind %q, which berth cannot fetch", kind).
		Fix("publish the chart in a HelmRepository or an OCIRepository, or run berth-controller and excuse it in the policy's ignore")
}

// GitPaths returns the paths of the charts that the HelmReleases and HelmCharts among some
// resources take from a GitRepository.
func GitPaths(resources []*resource.Resource) []string {
	var paths []string
	for _, r := range resources {
		spec := r.Node.Get("spec")
		if Is(r) {
			spec = spec.Get("chart").Get("spec")
		} else if r.Group != sourceGroup || r.Kind != "HelmChart" {
			continue
		}
		if spec.Get("sourceRef").Get("kind").Text() == "GitRepository" {
			paths = append(paths, spec.Get("chart").Text())
		}
	}
	return paths
}
