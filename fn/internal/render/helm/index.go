package helm

import (
	"context"
	"net/url"
	"slices"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/oci/registry"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// index holds the versions of each chart in an index.yaml, newest upload first.
type index map[string][]indexEntry

type indexEntry struct {
	version, url string
	created      time.Time
}

// indexRemote is a chart in a repository that serves an index.yaml.
type indexRemote struct {
	*renderer
	source chart.Source
}

func (r *indexRemote) choose(ctx context.Context) (string, *chart.Error) {
	entries, err := r.entries(ctx)
	if err != nil {
		return "", err
	}
	var versions []string
	for _, entry := range entries {
		// Only in an index does the very text win, even if it is also a range, as 1.2 is.
		if entry.version == r.source.Version {
			return entry.version, nil
		}
		versions = append(versions, entry.version)
	}
	return best(versions, r.source)
}

func (r *indexRemote) download(ctx context.Context, version string) (packaged, *chart.Error) {
	address, err := r.archiveURL(ctx, version)
	if err != nil {
		return packaged{}, err
	}
	data, err := r.get(ctx, address, maxChartSize)
	return packaged{data: data}, err
}

// archiveURL returns the address that the index gives for a version.
func (r *indexRemote) archiveURL(ctx context.Context, version string) (*url.URL, *chart.Error) {
	entries, failure := r.entries(ctx)
	if failure != nil {
		return nil, failure
	}
	name := r.source.Key().Chart
	i := slices.IndexFunc(entries, func(e indexEntry) bool { return e.version == version })
	if i < 0 {
		return nil, chart.Errorf(report.NotFound, "%s no longer has the locked version %s", name, version).Fix("choose another with `berth update`")
	}
	address, err := r.source.URL.JoinPath("/").Parse(entries[i].url)
	isHTTP := err == nil && (address.Scheme == "https" || address.Scheme == "http")
	if entries[i].url == "" || !isHTTP {
		return nil, chart.Errorf(report.InvalidResponse, "the index gives no HTTP URL for %s %s, so a cluster cannot fetch it either", name, version).
			Fix("if the chart has moved to a registry, name that as its source")
	}
	if address.Host == r.source.URL.Host && address.RawQuery == "" {
		address.RawQuery = r.source.URL.RawQuery // It may be a signature that grants access.
	}
	return address, nil
}

// entries returns the versions of the chart that the index lists.
func (r *indexRemote) entries(ctx context.Context) ([]indexEntry, *chart.Error) {
	address := r.source.URL.JoinPath("index.yaml")
	key := keyOf(r.renderer, r.source, address.String())
	charts, err := once(&r.indexes, key, func() (index, *chart.Error) { return r.fetchIndex(ctx, address) })
	if err != nil {
		return nil, err
	}
	if charts[r.source.Name] == nil {
		return nil, chart.Errorf(report.NotFound, "%s lists no chart %q", printable(address), r.source.Name).Fix("correct its name")
	}
	return charts[r.source.Name], nil
}

func (r *indexRemote) fetchIndex(ctx context.Context, address *url.URL) (index, *chart.Error) {
	text, err := r.get(ctx, address, yamledit.MaxInput)
	if err != nil {
		return nil, err
	}
	charts := parseIndex(text)
	if charts == nil {
		return nil, chart.Errorf(report.InvalidResponse, "%s is not the index of a chart repository", printable(address)).
			Fix("correct the URL of the repository")
	}
	return charts, nil
}

// parseIndex returns nil for text that is no index.
func parseIndex(text []byte) index {
	stream, err := yamledit.Parse(text)
	if err != nil || len(stream.Docs()) != 1 {
		return nil
	}
	entries := stream.Docs()[0].Get("entries")
	if entries.Kind() != yamledit.Mapping {
		return nil
	}
	charts := index{}
	for name, versions := range entries.Fields() {
		for _, node := range versions.Items() {
			entry := indexEntry{version: node.Get("version").Text()}
			entry.created, _ = time.Parse(time.RFC3339, node.Get("created").Text())
			urls := node.Get("urls").Items()
			if len(urls) > 0 {
				entry.url = urls[0].Text()
			}
			charts[name] = append(charts[name], entry)
		}
		slices.SortStableFunc(charts[name], func(a, b indexEntry) int { return b.created.Compare(a.created) })
	}
	return charts
}

// get downloads the index or an archive. An index may name any host for an archive, so that
// gets the repository's password only if `helm repo add` was given --pass-credentials.
func (r *indexRemote) get(ctx context.Context, address *url.URL, maxBytes int64) ([]byte, *chart.Error) {
	repository := r.source.URL
	login := r.logins().forRepository(repository)
	download := registry.Download{
		URL:          address,
		MaxBytes:     maxBytes,
		AllowHTTP:    repository.Scheme == "http",
		Certificates: registry.CertificateFiles{CA: login.CAFile, Cert: login.CertFile, Key: login.KeyFile},
	}
	isOwnHost := address.Scheme == repository.Scheme && address.Host == repository.Host
	if isOwnHost || login.PassCredentialsAll {
		download.Username = login.Username
		download.Password = login.Password
	}
	data, err := r.network.Download(ctx, download)
	if err != nil {
		return nil, explainFetch(printable(address), err, "`helm repo add`")
	}
	return data, nil
}

// printable leaves out the parts of a URL that may hold a credential.
func printable(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}
