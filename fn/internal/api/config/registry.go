package config

import (
	"crypto/x509"
	"strings"

	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/imageref"
)

// Registry configures one host.
type Registry struct {
	// Host is the registry's name and optional port. Docker Hub is docker.io.
	Host string `json:"host" jsonschema:"required"`
	// ResolveFrom is a host and optional path prefix at which the digests and
	// signatures of this host's images are looked up.
	ResolveFrom string `json:"resolveFrom"`
	// PullFrom is a host and optional path prefix that is written into every
	// image of this host, pinned or not.
	PullFrom string `json:"pullFrom"`
	// CABundle holds, in PEM, authorities to trust besides the system's when
	// this host is dialled.
	CABundle string `json:"caBundle"`
	// Insecure allows plain HTTP when this host is dialled.
	Insecure bool `json:"insecure"`
	// Concurrency limits the requests under way at once when this host is dialled.
	Concurrency *int64 `json:"concurrency" jsonschema:"minimum=1"`
}

// Registries is a list with one entry at most for each host.
type Registries []Registry

// ResolveFrom returns the repository at which r is looked up.
func (rs Registries) ResolveFrom(r imageref.Ref) string {
	host, path := r.Location()
	to := rs.Find(host).ResolveFrom
	if to != "" {
		return imageref.Ref{Name: to + "/" + path}.Repository()
	}
	return host + "/" + path
}

// PullFrom returns r under the name that the cluster pulls it by.
func (rs Registries) PullFrom(r imageref.Ref) imageref.Ref {
	host, path := r.Location()
	to := rs.Find(host).PullFrom
	// The mirror may be on the same host, as example.com/cache is for example.com. An image
	// that is already in it must not get the prefix twice.
	if to != "" && !strings.HasPrefix(host+"/"+path, to+"/") {
		r.Name = to + "/" + path
	}
	return r
}

// Mirrored returns the images that PullFrom would rename to r. If ghcr.io is pulled from
// example.com/cache, it returns ghcr.io/team/app for example.com/cache/team/app.
func (rs Registries) Mirrored(r imageref.Ref) []imageref.Ref {
	var sources []imageref.Ref
	for _, registry := range rs {
		if path, ok := strings.CutPrefix(r.Repository(), registry.PullFrom+"/"); ok {
			sources = append(sources, imageref.Ref{Name: registry.Host + "/" + path, Tag: r.Tag, Digest: r.Digest})
		}
	}
	return sources
}

// Find returns the entry for a host, or the zero Registry, which has no mirrors.
func (rs Registries) Find(host string) Registry {
	for _, r := range rs {
		if r.Host == host {
			return r
		}
	}
	return Registry{}
}

// Validate checks the entry, and normalises its names.
func (r *Registry) Validate(mistakes *strict.Mistakes) {
	r.Host = imageref.NormalizeHost(r.Host)
	isHost := isLocation(r.Host) && !strings.Contains(r.Host, "/")
	if r.Host != "" && !isHost {
		mistakes.Addf("host", "not a registry host").Fix("write a name and optional port, such as ghcr.io or localhost:5000")
	}
	r.ResolveFrom = strings.TrimSuffix(r.ResolveFrom, "/")
	checkLocation(mistakes, "resolveFrom", r.ResolveFrom)
	r.PullFrom = strings.TrimSuffix(r.PullFrom, "/")
	checkLocation(mistakes, "pullFrom", r.PullFrom)
	if r.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(r.CABundle)) {
		mistakes.Addf("caBundle", "holds no certificate").Fix("paste the PEM text itself, not a file name or base64")
	}
	if r.Concurrency != nil && *r.Concurrency < 1 {
		mistakes.Addf("concurrency", "must be 1 or more")
	}
}

func checkLocation(mistakes *strict.Mistakes, field, value string) {
	if value != "" && !isLocation(value) {
		mistakes.Addf(field, "not a host with an optional path").
			Fix("write it like mirror.example.com/cache, with no scheme, user or tag")
	}
}

// isLocation reports whether s is a host with an optional path.
func isLocation(s string) bool {
	// The test parses a made-up image below s. That image must be valid, and its host must be the
	// start of s. For s = "mirror" it is not, since mirror/a/b is read as an image on Docker Hub.
	ref, err := imageref.Parse(s + "/a/b")
	host, _ := ref.Location()
	first, _, _ := strings.Cut(s, "/")
	return err == nil && host == imageref.NormalizeHost(first)
}
