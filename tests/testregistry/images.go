package testregistry

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/types"
)

// The JSON in this file is spelled out, and the layer is not compressed, so
// that no library or Go release can change a digest.

// Push stores a linux/amd64 image under a name such as "team/app:v1", which has
// no host, and returns its digest. Pushing another build moves the tag.
func (r *Registry) Push(repoTag string, build int) string {
	repo, tag := splitName(repoTag)
	return r.PushManifest(repoTag, types.OCIManifestSchema1, r.image(repo, tag, build, "linux/amd64"))
}

// PushIndex stores a multi-platform image. A platform is os/arch[/variant]. It
// returns the digest of the index, and that of each platform's manifest.
func (r *Registry) PushIndex(repoTag string, build int, platforms ...string) (index string, manifests map[string]string) {
	repo, tag := splitName(repoTag)
	manifests = map[string]string{}
	var entries []string
	for _, platform := range platforms {
		body := r.image(repo, tag, build, platform)
		manifests[platform] = r.PushManifest(repo+"@"+digestOf(body), types.OCIManifestSchema1, body)
		entries = append(entries, fmt.Sprintf(`{%s,"platform":{%s}}`,
			descriptorFields(types.OCIManifestSchema1, body), platformFields(platform)))
	}
	body := fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,"manifests":[%s]}`,
		types.OCIImageIndex, strings.Join(entries, ","))
	return r.PushManifest(repoTag, types.OCIImageIndex, body), manifests
}

// PushManifest stores any manifest as "repo:tag" or "repo@digest", and returns
// its digest. An index is stored only if the manifests that it lists are there.
func (r *Registry) PushManifest(name string, mediaType types.MediaType, body []byte) string {
	r.call(http.MethodPut, &url.URL{Path: manifestPath(splitName(name))}, mediaType, body)
	return digestOf(body)
}

// PushBlob stores a blob and returns its digest.
func (r *Registry) PushBlob(repo string, body []byte) string {
	digest := digestOf(body)
	r.call(http.MethodPost, &url.URL{Path: "/v2/" + repo + "/blobs/uploads/", RawQuery: "digest=" + digest}, "", body)
	return digest
}

// Delete removes "repo:tag" or "repo@digest". The name stays missing until it
// is pushed, even with OnDemand.
func (r *Registry) Delete(name string) {
	path := manifestPath(splitName(name))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deleted[path] = true
	r.call(http.MethodDelete, &url.URL{Path: path}, "", nil)
}

func (r *Registry) makeOnDemand(repo, ref string) {
	// Digests cannot be made to order, nor can the signatures and referrers
	// that are filed under sha256-… tags.
	if strings.Contains(ref, ":") || strings.HasPrefix(ref, "sha256-") {
		return
	}
	path := manifestPath(repo, ref)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.deleted[path] && r.call(http.MethodHead, &url.URL{Path: path}, "", nil) == http.StatusNotFound {
		r.Push(repo+":"+ref, 1)
	}
}

// image stores the blobs of an image and returns its manifest.
func (r *Registry) image(repo, tag string, build int, platform string) []byte {
	layer := make([]byte, 1024) // an empty tar archive
	config := fmt.Appendf(nil, `{%s,"config":{"Labels":{"name":%q,"build":"%d"}},"rootfs":{"type":"layers","diff_ids":[%q]}}`,
		platformFields(platform), repo+":"+tag, build, r.PushBlob(repo, layer))
	r.PushBlob(repo, config)
	return fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,"config":{%s},"layers":[{%s}]}`, types.OCIManifestSchema1,
		descriptorFields(types.OCIConfigJSON, config), descriptorFields(types.OCIUncompressedLayer, layer))
}

// call makes a request of the store and returns the status.
func (r *Registry) call(method string, u *url.URL, mediaType types.MediaType, body []byte) int {
	w := httptest.NewRecorder()
	r.store.ServeHTTP(w, &http.Request{
		Method:        method,
		URL:           u,
		Header:        http.Header{"Content-Type": {string(mediaType)}},
		Body:          io.NopCloser(bytes.NewReader(body)),
		ContentLength: int64(len(body)),
	})
	return w.Code
}

func descriptorFields(mediaType types.MediaType, body []byte) string {
	return fmt.Sprintf(`"mediaType":%q,"size":%d,"digest":%q`, mediaType, len(body), digestOf(body))
}

func platformFields(platform string) string {
	os, rest, _ := strings.Cut(platform, "/")
	arch, variant, _ := strings.Cut(rest, "/")
	fields := fmt.Sprintf(`"architecture":%q,"os":%q`, arch, os)
	if variant != "" {
		fields += fmt.Sprintf(`,"variant":%q`, variant)
	}
	return fields
}

func splitName(name string) (repo, ref string) {
	for _, sep := range []string{"@", ":"} {
		if repo, ref, ok := strings.Cut(name, sep); ok {
			return repo, ref
		}
	}
	return name, "latest"
}

func manifestPath(repo, ref string) string { return "/v2/" + repo + "/manifests/" + ref }

func digestOf(body []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(body)) }
