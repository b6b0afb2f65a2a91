package registry

// An image that is built for several platforms is an index, which lists a manifest for each. This
// file picks the manifest for a platform such as linux/arm64, for a rule that has `platform`.

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/opencontainers/go-digest"

	"berth.fn/berth/fn/internal/api/report"
)

// platformWords are the only words of a platform that an error message may repeat, since the
// registry chooses that text. "unknown" is left out, so that attestations, which have the platform
// unknown/unknown, are not listed.
var platformWords = strings.Fields("aix android darwin freebsd illumos netbsd openbsd solaris linux wasi wasip1 wasip2 windows " +
	"386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm v1 v2 v3 v4 v5 v6 v7 v8 v9")

// usualVariants has the variant that is meant when an architecture is given without one.
var usualVariants = map[string]string{"amd64": "v1", "arm": "v7", "arm64": "v8"}

// platformImage is an image for one platform.
type platformImage struct {
	Digest   string
	Platform v1.Platform
}

// choosePlatform returns the digest of the image for a platform, which is os/arch[/variant].
// manifest is an index, or the manifest of a single image.
func (r *Repository) choosePlatform(ctx context.Context, manifest []byte, manifestDigest digest.Digest, platform string) (digest.Digest, error) {
	images, err := r.fetchPlatformImages(ctx, manifest, manifestDigest)
	if err != nil {
		return "", err
	}
	best := bestImage(images, platform)
	if best == nil {
		return "", errorf(report.NotFound, "the image is not built for %s: it has %s", platform, describePlatforms(images)).
			fix("change or remove the rule's `platform`")
	}
	if digestOrEmpty(best.Digest) == "" {
		return "", r.host.invalidResponse("a malformed digest")
	}
	return digest.Digest(best.Digest), nil
}

// fetchPlatformImages returns the entries of an index. For the manifest of a single image, it
// returns that image. Its platform is stated only in its config, which has to be fetched.
func (r *Repository) fetchPlatformImages(ctx context.Context, manifest []byte, manifestDigest digest.Digest) ([]platformImage, error) {
	var content struct {
		Manifests []platformImage
		Config    *struct{ Digest string }
	}
	if json.Unmarshal(manifest, &content) != nil {
		return nil, r.host.invalidResponse("something that is not a manifest")
	}
	if content.Config == nil {
		return content.Manifests, nil
	}
	config, err := r.fetchBlob(ctx, content.Config.Digest, blobSendOptions)
	if err != nil {
		return nil, err
	}
	image := platformImage{Digest: string(manifestDigest)}
	if json.Unmarshal(config, &image.Platform) != nil {
		return nil, r.host.invalidResponse("a malformed image config")
	}
	return []platformImage{image}, nil
}

// bestImage returns the first image for a platform, or nil. If the platform names no variant, it
// prefers the architecture's usual variant, and otherwise takes any.
func bestImage(images []platformImage, platform string) *platformImage {
	os, rest, _ := strings.Cut(platform, "/")
	arch, variant, _ := strings.Cut(rest, "/")
	var otherVariant *platformImage
	for _, candidate := range images {
		if candidate.Platform.OS != os || candidate.Platform.Architecture != arch {
			continue
		}
		if variantOrUsual(arch, candidate.Platform.Variant) == variantOrUsual(arch, variant) {
			return &candidate
		}
		if variant == "" && otherVariant == nil {
			otherVariant = &candidate
		}
	}
	return otherVariant
}

func variantOrUsual(arch, variant string) string {
	if variant == "" {
		return usualVariants[arch]
	}
	return variant
}

// describePlatforms lists the platforms of some images for a message, as in "linux/amd64, linux/arm/v7".
func describePlatforms(images []platformImage) string {
	isUnknown := func(word string) bool { return !slices.Contains(platformWords, word) }
	var names []string
	for _, image := range images {
		name := v1.Platform{OS: image.Platform.OS, Architecture: image.Platform.Architecture, Variant: image.Platform.Variant}.String()
		if !slices.ContainsFunc(strings.Split(name, "/"), isUnknown) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "no known platform"
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
