package imageref

import (
	"regexp"
	"strings"
)

// Likeness says how much a word looks like an image reference. Being a valid one says little,
// since nearly every word in lower case is.
type Likeness int

// The degrees of likeness, ascending.
const (
	// Unlike words are no valid reference, or are clearly something else: a
	// number, a boolean, a host and port, the name of a picture.
	Unlike Likeness = iota
	// Possible words are valid references, as most plain words are: nginx.
	Possible
	// Plausible words could as well be a host and port, or a user and group: redis:7.
	Plausible
	// Likely words have a tag or a registry: nginx:1.27, quay.io/app.
	Likely
	// Certain words are hardly ever anything else: quay.io/app:v1,
	// bitnami/redis:7.2, and all that have a digest.
	Certain
)

var (
	// notAnImageName matches the valid names that stand for something else.
	notAnImageName = regexp.MustCompile(
		`^([0-9.]+|true|false|yes|no|on|off|null|none|default|auto|latest|sha256)$` + // a number or a keyword
			`|\.(png|jpe?g|gif|svg|ico|webp|iso|img|qcow2|vhd|ova|ya?ml|json|tar|tgz|gz)$` + // a file: logo.png
			`|^image/` + // a media type: image/png
			`|^(nvidia|amd)\.com/gpu$` + // a device
			`|^([a-z0-9.-]*kubernetes\.io|github\.com|gitlab\.com|bitbucket\.org)(/|$)`) // a label, or source code
	// taintEffect matches what looks like a tag in a taint, such as example.com/gpu:NoSchedule.
	taintEffect = regexp.MustCompile(`^(NoSchedule|PreferNoSchedule|NoExecute)-?$`)
	// versionTag matches a tag that has a digit, as 3f2a1c has, or is a usual word such as stable.
	versionTag = regexp.MustCompile(`[0-9]|^(latest|stable|main|master|edge|nightly|alpine|slim)$`)
	// releaseTag matches latest, and a tag that starts like 7.2 or v1.0.
	releaseTag = regexp.MustCompile(`^(v?[0-9]+\.[0-9]|latest$)`)
	// hostName matches a host such as localhost, 10.0.0.1, [::1] or quay.io, with or without a
	// port. A host of one word needs the port, as in registry:5000.
	hostName = regexp.MustCompile(`^(localhost|[0-9.]+|\[.*\]|[a-z0-9.-]+\.[a-z]{2,})(:[0-9]+)?$|^[a-z0-9-]+:[0-9]+$`)
	// registryName matches docker.io, ghcr.io, registry.k8s.io and their like.
	registryName = regexp.MustCompile(`(^|[.-])(docker|quay|registry|harbor|(g|gh|e|m|nv|azure)?cr)[.:-]`)
)

// Rate tells how much a word looks like an image reference.
func Rate(word string) Likeness {
	r, err := Parse(word)
	if err != nil || notAnImageName.MatchString(r.Name) || taintEffect.MatchString(r.Tag) {
		return Unlike
	}
	if r.Digest != "" {
		return Certain
	}
	first, _, hasSlash := strings.Cut(r.Name, "/")
	switch {
	case !hasSlash:
		return rateOneElement(r)
	case hostName.MatchString(first):
		return rateWithHost(first, r.Tag)
	case releaseTag.MatchString(r.Tag): // bitnami/redis:7.2
		return Certain
	case r.Tag != "": // team/app:dev
		return Likely
	}
	return Possible
}

// rateWithHost rates a reference that starts with a host, such as example.com/app:v1.
func rateWithHost(host, tag string) Likeness {
	if tag != "" && (versionTag.MatchString(tag) || registryName.MatchString(host)) {
		return Certain
	}
	return Likely
}

// rateOneElement rates a reference whose name has no slash, such as nginx:1.27.
func rateOneElement(r Ref) Likeness {
	mayBePort := r.Tag != "" && strings.Trim(r.Tag, "0123456789") == ""
	isHostName := strings.Contains(r.Name, ".") || r.Name == "localhost"
	switch {
	case mayBePort && isHostName: // db.example.com:5432
		return Unlike
	case mayBePort: // redis:7
		return Plausible
	case versionTag.MatchString(r.Tag): // nginx:1.27
		return Likely
	}
	return Possible
}
