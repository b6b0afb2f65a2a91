package kustomize

import (
	"io"
	"net/http"
	"net/url"
	"slices"

	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// downloads fetches the manifests that kustomizations list by URL, such as
// https://example.com/v1.2/install.yaml. The zero value is ready to use.
//
// kustomize would fetch such a file again in each build, and without asking the file system, so
// the cache could not tell what the build depends on. berth fetches it once for each command,
// and hands it to kustomize as a local file.
type downloads struct {
	byURL memo.Map[string, []byte]
}

// fetchManifest downloads an entry of "resources" that is the URL of a manifest. It returns nil for any
// other entry and on any failure. kustomize then handles the entry itself, and reports the error.
func (d *downloads) fetchManifest(entry string) []byte {
	address, err := url.Parse(entry)
	if err != nil {
		return nil
	}
	isWeb := address.Scheme == "http" || address.Scheme == "https"
	if !isWeb || !files.HasManifestExtension(address.Path) {
		return nil
	}
	return d.byURL.Get(entry, func() []byte {
		data := download(entry)
		isNotKRM := func(r *resource.Resource) bool { return !r.IsKRM() }
		documents := documentsOf(data)
		if documents == nil || slices.ContainsFunc(documents, isNotKRM) {
			return nil
		}
		return data
	})
}

// download makes the request that kustomize would, and returns nil if it fails.
func download(address string) []byte {
	response, err := new(http.Client).Get(address) //nolint:noctx // kustomize's library cannot be cancelled either.
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, yamledit.MaxInput+1))
	if err != nil {
		return nil
	}
	return data
}

// withDownloads returns a kustomization that lists files in memory in place of the URLs of manifests.
func (d *rewriter) withDownloads(dir string, k *yamledit.Node) *yamledit.Node {
	if d.keepURLs {
		return k
	}
	entries := slices.Clone(k.Get("resources").Items())
	for i, entry := range entries {
		data := d.cache.downloads.fetchManifest(entry.Text())
		if data != nil {
			entries[i] = d.addFile(dir, data)
			d.hasDownloads = true
		}
	}
	return withEntries(k, "resources", entries)
}
