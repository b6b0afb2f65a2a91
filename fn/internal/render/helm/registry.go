package helm

import (
	"context"
	"strings"

	"github.com/Masterminds/semver/v3"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/oci/registry"
	"berth.fn/berth/fn/internal/render/chart"
)

const (
	registryLogin = "`helm registry login`"
)

// registryRemote is a chart in an OCI registry.
type registryRemote struct {
	*renderer
	source chart.Source
}

// tagOf returns the tag of a version. Helm writes _ for +, which a tag cannot hold.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

func (r *registryRemote) choose(ctx context.Context) (string, *chart.Error) {
	if r.source.Range == nil {
		return r.source.Version, nil // Flux asks for it by its tag, without a listing.
	}
	repository, failure := r.repository()
	if failure != nil {
		return "", failure
	}
	tags, err := repository.Tags(ctx)
	if err != nil {
		return "", explainFetch(r.source.Key().Chart, err, registryLogin)
	}
	var versions []string
	for _, tag := range tags {
		if version, ok := r.versionOf(tag); ok {
			versions = append(versions, version)
		}
	}
	return best(versions, r.source)
}

// versionOf returns the version that Flux reads in a tag. ok is false if it passes the tag over.
func (r *registryRemote) versionOf(tag string) (version string, ok bool) {
	version = strings.ReplaceAll(tag, "_", "+")
	if r.source.Kind == chart.Registry {
		// Helm lists the tags of a HelmRepository, and drops those such as v1.2.3 or 1.02.3.
		_, err := semver.StrictNewVersion(version)
		return version, err == nil
	}
	// In an OCIRepository, _ stands for + only if the layerSelector says that this is a chart.
	isReadable := version == tag || r.source.LayerType == chart.LayerType
	return version, isReadable && (r.source.Filter == nil || r.source.Filter.MatchString(tag))
}

func (r *registryRemote) download(ctx context.Context, version string) (packaged, *chart.Error) {
	repository, failure := r.repository()
	if failure != nil {
		return packaged{}, failure
	}
	reference := tagOf(version)
	if !imageref.ValidTag(reference) && !imageref.ValidDigest(reference) {
		return packaged{}, chart.Errorf(report.InvalidResource, "%q is neither a tag nor a digest", version).Fix("correct it")
	}
	what := r.source.Key().Chart + " " + version
	artifact, err := repository.Artifact(ctx, reference)
	if err != nil {
		return packaged{}, explainFetch(what, err, registryLogin)
	}
	layer, found := r.chartLayer(artifact)
	if !found {
		return packaged{}, chart.Errorf(report.InvalidResponse, "%s has no layer that holds a chart", what).
			Fix("check the URL, and the layerSelector of an OCIRepository")
	}
	data, err := repository.ReadLayer(ctx, layer, maxChartSize)
	if err != nil {
		return packaged{}, explainFetch(what, err, registryLogin)
	}
	return packaged{data: data, manifest: artifact.Digest}, nil
}

// chartLayer returns the layer that Flux takes.
func (r *registryRemote) chartLayer(artifact registry.Artifact) (layer registry.Layer, found bool) {
	wanted := r.source.LayerType
	if r.source.Kind == chart.Registry {
		wanted = chart.LayerType
	}
	for _, layer := range artifact.Layers {
		if wanted == "" || layer.MediaType == wanted {
			return layer, true
		}
	}
	return registry.Layer{}, false
}

// repository returns the chart's repository. As in Helm, Helm's logins come first and then Docker's.
func (r *registryRemote) repository() (*registry.Repository, *chart.Error) {
	address := r.source.Key().Chart
	name, err := imageref.Parse(strings.TrimPrefix(address, "oci://"))
	if err != nil || name.Tag != "" || name.Digest != "" {
		return nil, chart.Errorf(report.InvalidResource, "%s is not the name of a repository", address).
			Fix("correct it, and leave any tag to the version or ref")
	}
	repository := r.network.Repository(name.Repository(), nil)
	repository.AddAuthFile("Helm's registry config", r.logins().registryFile)
	return repository, nil
}
