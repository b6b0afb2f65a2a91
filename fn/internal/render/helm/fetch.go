package helm

// This file chooses the version of a chart in a repository, downloads it, and keeps its archive in
// the user's cache. index.go and registry.go have the two kinds of repository.

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/opencontainers/go-digest"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
)

// remote is a place that has versions of one chart.
type remote interface {
	// versions lists those on offer. Of two that rank the same, the first wins.
	versions(ctx context.Context) ([]string, *chart.Error)
	download(ctx context.Context, version string) (packaged, *chart.Error)
}

// packaged is a chart as a .tgz file.
type packaged struct {
	data []byte
	// manifest is the digest of the chart's manifest, if it comes from a registry.
	manifest string
}

func (j *job) remote(source chart.Source) remote {
	if source.Kind == chart.Index {
		return &indexRemote{renderer: j.renderer, source: source}
	}
	return &registryRemote{renderer: j.renderer, source: source}
}

// fetch returns the files of a chart in a repository, in the version that is
// locked or else in the one that Flux would choose now.
func (j *job) fetch(ctx context.Context, source chart.Source) (files, *lock.Chart, *chart.Error) {
	archive, err := j.Locked(source.Key())
	if err != nil {
		return nil, nil, err
	}
	if archive == nil && j.Offline {
		return nil, nil, chart.Errorf(report.NotLocked, "the chart %s is not in the lock, and berth is offline", source.Key()).
			Fix("run `berth lock` where its repository can be reached")
	}
	ctx, cancel := context.WithTimeout(ctx, j.Timeout)
	defer cancel()
	if archive == nil {
		key := keyOf(j.renderer, source, source.Key())
		chosen, err := once(&j.choices, key, func() (lock.Chart, *chart.Error) { return j.choose(ctx, source) })
		if err != nil {
			return nil, nil, err
		}
		archive = &chosen
	}
	j.rendered.Archives = append(j.rendered.Archives, *archive)
	key := keyOf(j.renderer, source, *archive)
	unpacked, err := once(&j.archives, key, func() (files, *chart.Error) { return j.open(ctx, source, *archive) })
	return unpacked, archive, err
}

// choose asks the repository which archive a source stands for. The lock needs its digest, so
// the archive is downloaded, and is then kept for fetch to find.
func (j *job) choose(ctx context.Context, source chart.Source) (lock.Chart, *chart.Error) {
	remote := j.remote(source)
	archive := lock.Chart{ChartKey: source.Key(), Version: source.Version}
	// A registry is asked for an exact version by its tag, without a listing.
	if source.Range != nil || source.Kind == chart.Index {
		offered, err := remote.versions(ctx)
		if err != nil {
			return archive, err
		}
		archive.Version = best(offered, source)
		if archive.Version == "" {
			return archive, chart.Errorf(report.NotFound, "no version of %s fits %q", archive.Chart, archive.Requested).Fix("correct the version")
		}
	}
	downloaded, err := remote.download(ctx, archive.Version)
	if err != nil {
		return archive, err
	}
	archive.Digest = digest.FromBytes(downloaded.data).String()
	archive.Manifest = downloaded.manifest
	key := keyOf(j.renderer, source, archive)
	_, err = once(&j.archives, key, func() (files, *chart.Error) { return unpackAndCache(archive, downloaded.data) })
	return archive, err
}

// best returns the version that source-controller takes, or "".
func best(offered []string, source chart.Source) string {
	if slices.Contains(offered, source.Version) {
		return source.Version
	}
	var chosen string
	var highest *semver.Version
	for _, text := range offered {
		version := chart.ParseVersion(text)
		isFilteredOut := source.Filter != nil && !source.Filter.MatchString(tagOf(text))
		if version == nil || isFilteredOut || !fits(version, source) {
			continue
		}
		if highest == nil || version.GreaterThan(highest) {
			chosen = text
			highest = version
		}
	}
	return chosen
}

// fits reports whether a source asks for a version. An exact 8.0.0 also finds v8.0.0 and 8.0.0+build.7.
func fits(version *semver.Version, source chart.Source) bool {
	if source.Range != nil {
		return source.Range.Check(version)
	}
	return version.Equal(chart.ParseVersion(source.Version))
}

// open returns the files of a locked archive, from the cache if it is there.
func (j *job) open(ctx context.Context, source chart.Source, archive lock.Chart) (files, *chart.Error) {
	cached, readErr := os.ReadFile(cacheFile(archive))
	if readErr == nil && digest.FromBytes(cached).String() == archive.Digest {
		return unpackArchive(archive, cached)
	}
	if j.Offline {
		return nil, chart.Errorf(report.Unreachable, "the chart %s %s is not in the cache, and berth is offline", archive.Chart, archive.Version).
			Fix("run `berth lock` once where its repository can be reached, and keep the folder berth/charts of the user's cache")
	}
	downloaded, err := j.remote(source).download(ctx, archive.Version)
	if err != nil {
		return nil, err
	}
	got := digest.FromBytes(downloaded.data).String()
	if got != archive.Digest {
		return nil, chart.Errorf(report.InvalidResponse, "the archive of %s %s is %s, but the lock has %s", archive.Chart, archive.Version, got, archive.Digest).
			Fix("find out why it was published again, and accept it with `berth update`")
	}
	return unpackAndCache(archive, downloaded.data)
}

// unpackAndCache unpacks an archive, and puts it into the user's cache. A cache that cannot be
// written costs only another download, and a file that is cut short fails its digest.
func unpackAndCache(archive lock.Chart, data []byte) (files, *chart.Error) {
	unpacked, err := unpackArchive(archive, data)
	if err != nil {
		return nil, err
	}
	file := cacheFile(archive)
	if file != "" {
		_ = os.MkdirAll(filepath.Dir(file), 0o700)
		_ = os.WriteFile(file, data, 0o600)
	}
	return unpacked, nil
}

func unpackArchive(archive lock.Chart, data []byte) (files, *chart.Error) {
	unpacked, err := unpack(data)
	if err != nil {
		return nil, chart.Errorf(report.InvalidResponse, "%s %s is not a Helm chart, since %v", archive.Chart, archive.Version, err).
			Fix("check the URL, and the layerSelector of an OCIRepository")
	}
	return unpacked, nil
}

// cacheFile returns "" if the user has no cache folder.
func cacheFile(archive lock.Chart) string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "berth", "charts", strings.TrimPrefix(archive.Digest, "sha256:")+".tgz")
}
