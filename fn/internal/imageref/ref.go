// Package imageref parses image references, matches them against patterns and
// finds them inside text.
//
// The grammar is the one Kubernetes uses, which differs from
// go-containerregistry's. A Ref remembers how its author spelled it, because a
// pin is that spelling plus a digest.
package imageref

import (
	"cmp"
	_ "crypto/sha256" // The reference package accepts the digests of linked hashes only.
	_ "crypto/sha512"
	"strconv"
	"strings"

	"github.com/distribution/reference"

	"berth.fn/berth/fn/internal/problem"
)

// dockerHub is the host of references that name none.
const dockerHub = "docker.io"

// DefaultTag is the tag of references that have neither tag nor digest.
const DefaultTag = "latest"

// OtherTag stands for a tag of which nothing is known but that it is none of those at hand. No
// reference can have it.
const OtherTag = "?"

// Ref is an image reference, in its author's spelling.
type Ref struct {
	Name   string
	Tag    string
	Digest string
}

// Parse splits and validates s. The Ref is filled in even for an invalid s, so
// that a caller can tell whether a rule of the policy matches it.
func Parse(s string) (Ref, error) {
	if _, err := reference.ParseNormalizedNamed(s); err != nil {
		// The library goes on to repeat the image in brackets. That is cut off, since it may hold a password.
		cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "invalid reference format: "), " (")
		// Most words in a script are no image and end up here, and problem.Errorf would be slower.
		return Split(s), &problem.Error{Cause: cause}
	}
	// The library takes any digits in brackets for a host, as in [0]/a.
	if s[0] == '[' && ipv6Prefix(s) == "" {
		return Split(s), problem.Errorf("the registry in brackets is no IPv6 address and port")
	}
	return Split(s), nil
}

// Split takes s apart without validating it.
func Split(s string) Ref {
	var r Ref
	r.Name, r.Digest, _ = strings.Cut(strings.TrimSpace(s), "@")
	// A colon before the last slash is that of a port, as in localhost:5000/app.
	colon := strings.LastIndexByte(r.Name, ':')
	if colon > strings.LastIndexByte(r.Name, '/') {
		r.Name, r.Tag = r.Name[:colon], r.Name[colon+1:]
	}
	return r
}

// String returns the reference as it is written in a manifest.
func (r Ref) String() string {
	var colon, at string
	if r.Tag != "" {
		colon = ":"
	}
	if r.Digest != "" {
		at = "@"
	}
	return r.Name + colon + r.Tag + at + r.Digest
}

// Location returns the normalised host, and the repository's path on it. For nginx, those are
// docker.io and library/nginx.
func (r Ref) Location() (host, path string) {
	host, path, ok := strings.Cut(r.Name, "/")
	if !ok || !isHost(host) {
		host, path = dockerHub, r.Name
	}
	host = NormalizeHost(host)
	if host == dockerHub && !strings.Contains(path, "/") {
		path = "library/" + path
	}
	return host, path
}

// Repository returns the normalised name: docker.io/library/nginx for nginx.
func (r Ref) Repository() string {
	host, path := r.Location()
	return host + "/" + path
}

// Mirrors reports whether r's name ends in original's path, as a copy in a mirror
// would: mirror.example/hub/library/nginx for nginx.
func (r Ref) Mirrors(original Ref) bool {
	_, path := original.Location()
	return strings.HasSuffix(r.Name, "/"+path)
}

// EffectiveTag returns the tag, which defaults to latest unless there is a digest.
func (r Ref) EffectiveTag() string {
	if r.Digest != "" {
		return r.Tag
	}
	return cmp.Or(r.Tag, DefaultTag)
}

// DefaultPullPolicy returns the one that the API server gives a container which states none.
func (r Ref) DefaultPullPolicy() string {
	if r.EffectiveTag() == DefaultTag {
		return "Always"
	}
	return "IfNotPresent"
}

// Tagged returns the normalised repository:tag, without any digest.
func (r Ref) Tagged() string {
	return Ref{Name: r.Repository(), Tag: r.EffectiveTag()}.String()
}

// NormalizeHost gives Docker Hub's two names one spelling.
func NormalizeHost(host string) string {
	if host == "index.docker.io" {
		return dockerHub
	}
	return host
}

// isHost reports whether the first element of a name is a registry rather
// than a user on Docker Hub.
func isHost(s string) bool {
	return s == "localhost" || strings.ContainsAny(s, ".:") || strings.ToLower(s) != s
}

// ValidName reports whether s is a repository's name, without a tag or a digest.
func ValidName(s string) bool {
	ref, err := Parse(s)
	return err == nil && ref.Name == s
}

// ValidTag reports whether s is a tag.
func ValidTag(s string) bool {
	ref, err := Parse("image:" + s)
	return err == nil && ref.Tag == s
}

// ValidDigest reports whether s is a digest that Kubernetes accepts.
func ValidDigest(s string) bool {
	_, err := Parse("x@" + s)
	return err == nil
}

// IsPlaceholder reports whether s stands for an image that some other tool fills in, as
// $(IMAGE), {{ .image }}, <image>, ko's ko://cmd/app and Istio's auto do.
func IsPlaceholder(s string) bool {
	s = strings.TrimSpace(s)
	if s == "" || s == "auto" {
		return true
	}
	return strings.HasPrefix(s, "ko://") || strings.ContainsAny(s, "${<") || IsEncrypted(s)
}

// IsEncrypted reports whether s is a value that sops has encrypted.
func IsEncrypted(s string) bool { return strings.HasPrefix(s, "ENC[") }

// Quote quotes what may be a malformed reference for a message. It hides the credentials that
// people put before a host by mistake: user:password@example.com/app gives "***@example.com/app".
func Quote(s string) string {
	s = hideCredentials(s)
	const longest = 400
	if len(s) > longest {
		s = s[:longest] + "..."
	}
	return strconv.Quote(s)
}

func hideCredentials(s string) string {
	// The @ of a final digest ends no credentials.
	name := s
	digestStart := strings.LastIndex(s, "@sha")
	if digestStart >= 0 && !strings.ContainsAny(s[digestStart+1:], "/.@") {
		name = s[:digestStart]
	}
	// Any other @ does, if what follows it could be a host or a path.
	at := strings.LastIndexByte(name, '@')
	if at < 0 || !strings.ContainsAny(name[at:], "/.:") {
		return s
	}
	return "***" + s[at:]
}
