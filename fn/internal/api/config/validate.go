package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// Duration is a positive span of time, written like 90s or 2m.
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil || d.Duration <= 0 {
		return fmt.Errorf("%q is not a positive duration: write one such as 90s or 2m", text)
	}
	return nil
}

// Validate checks the settings, and that components and registries are unique.
func (s *Spec) Validate(fail strict.Fail) {
	settings := s.Settings
	settings.ForcePullPolicy = settings.ForcePullPolicy && s.Extends == "" // The parent may have the pullPolicy.
	settings.Validate(fail)
	unique(fail, "components[%d].name", s.Components, func(c Component) string { return c.Name })
	unique(fail, "registries[%d].host", s.Registries, func(r Registry) string { return r.Host })
}

// Validate checks forcePullPolicy and the syntax of the node labels.
func (s *Settings) Validate(fail strict.Fail) {
	if s.ForcePullPolicy && s.PullPolicy == "" {
		fail("forcePullPolicy", "there is nothing to force: set pullPolicy beside it")
	}
	for _, key := range slices.Sorted(maps.Keys(s.NodeSelector)) {
		check(fail, "nodeSelector", key, validation.IsQualifiedName)
		check(fail, "nodeSelector", string(s.NodeSelector[key]), validation.IsValidLabelValue)
	}
}

var platform = regexp.MustCompile(`^[a-z0-9]+/[a-z0-9_]+(/[a-z0-9.]+)?$`)

// Validate checks the replacements, and that no field contradicts another.
func (r *ImageRule) Validate(fail strict.Fail) {
	if err := r.Match.CheckImage(); err != nil && r.Pins() {
		fail("match", "%v: correct it, or add pin: false to exempt a stand-in", err)
	}
	if ref, err := imageref.Parse(r.NewName); r.NewName != "" && (err != nil || ref.Name != r.NewName) {
		fail("newName", "%s is not a repository: write it in lower case, and put a tag in newTag and a digest in digest", imageref.Quote(r.NewName))
	}
	if ref, err := imageref.Parse("x:" + r.NewTag); r.NewTag != "" && (err != nil || ref.Tag != r.NewTag) {
		fail("newTag", "%q is not a tag: use up to 128 letters, digits, dots, dashes and underscores", r.NewTag)
	}
	if r.Digest != "" && !imageref.ValidDigest(r.Digest) {
		fail("digest", "%q is not a digest: write sha256: and 64 hex digits", r.Digest)
	}
	if r.Digest != "" && !r.Pins() {
		fail("digest", "contradicts pin: false: remove one of them")
	}
	if r.Adopt && !r.Pins() {
		fail("adopt", "contradicts pin: false: remove one of them")
	}
	if r.Adopt && r.Digest != "" {
		fail("adopt", "contradicts digest, which replaces the digest that is there: remove one of them")
	}
	if r.Platform != "" && !platform.MatchString(r.Platform) {
		fail("platform", "%q is not a platform: write os/arch or os/arch/variant, such as linux/arm64", r.Platform)
	}
}

// Validate checks the name as the API server checks a Secret's.
func (s *SecretName) Validate(fail strict.Fail) {
	if s.Name != "" {
		check(fail, "name", s.Name, validation.IsDNS1123Subdomain)
	}
}

// Validate checks that the reason exists.
func (i *Ignore) Validate(fail strict.Fail) {
	if i.Reason != "" && !slices.Contains(report.Reasons, i.Reason) {
		fail("reason", "%q is not a reason: %s", i.Reason, strict.Suggest(i.Reason, report.Reasons))
	}
}

// Validate checks that there is one signer.
func (v *Verify) Validate(fail strict.Fail) {
	if err := v.Match.CheckImage(); err != nil {
		fail("match", "%v", err)
	}
	exactlyOne(fail, "publicKey and keyless", v.PublicKey != "", v.Keyless != nil)
}

// Validate checks that there is one subject.
func (k *Keyless) Validate(fail strict.Fail) {
	exactlyOne(fail, "subject and subjectRegexp", k.Subject != "", k.SubjectRegexp != "")
}

// Validate checks that the entry names one kind of string.
func (e *Embedded) Validate(fail strict.Fail) {
	exactlyOne(fail, "env, arg, configMapKey and path", e.Env != "", e.Arg != "", e.ConfigMapKey != "", !e.Path.IsZero())
	if e.Arg != "" && !strings.ContainsAny(e.Arg[:1], "-*") {
		fail("arg", "write the flag with its dashes, such as --%s", e.Arg)
	}
}

// Validate checks that the resource is named in one way.
func (d *Default) Validate(fail strict.Fail) {
	exactlyOne(fail, "name and nameAt", d.Name != "", !d.NameAt.IsZero())
}

// Validate checks that the kind's fields can be created and its parts found.
func (k *Kind) Validate(fail strict.Fail) {
	k.Fields.Validate(fail)
	if strings.Contains(k.Group, "/") {
		fail("group", "%q has a version in it: put that in versions", k.Group)
	}
	names := []string{""}
	for _, p := range k.Parts {
		names = append(names, p.Name)
	}
	for i, p := range k.Parts {
		if !slices.Contains(names, p.SamePodAs) || !slices.Contains(names, p.CreatedWithTolerationsOf) {
			fail(fmt.Sprintf("parts[%d]", i), "refers to a part that the kind does not have")
		}
	}
}

// Validate checks the part. If all its paths lead through one list, such as spec.nodeSets[],
// it moves that prefix into At, so that each element is a part.
func (p *Part) Validate(fail strict.Fail) {
	if len(p.At) == 0 {
		if p.Name == "" {
			fail("name", "is required: add it")
		}
		paths := p.Paths()
		paths = append(paths, &p.ServiceAccountName)
		for i := range p.Containers {
			paths = append(paths, &p.Containers[i])
		}
		for i := range p.Volumes {
			paths = append(paths, &p.Volumes[i])
		}
		if at := fieldpath.Factor(paths...); !at.IsZero() {
			p.At = []fieldpath.Pattern{at}
		}
	}
	p.Fields.Validate(fail)
}

// Validate checks that each field that berth may create is one place.
func (f *Fields) Validate(fail strict.Fail) {
	const advice = "must be one place: where there are several, describe them as a part whose paths all lead through the same list"
	if !f.PullPolicy.IsKeys() {
		fail(string(PullPolicy), advice)
	}
	for _, s := range PodSettings {
		if !s.Path(f).IsKeys() {
			fail(string(s.Name), advice)
		}
	}
	if !f.PullSecretNames.IsKeys() {
		fail("pullSecretNames", advice)
	}
	if !f.PullSecretNames.IsZero() && !f.ImagePullSecrets.IsZero() {
		fail("pullSecretNames", "contradicts imagePullSecrets: remove one of them")
	}
	if _, err := imageref.Parse(f.DefaultImage); f.DefaultImage != "" && (err != nil || f.Image.IsZero() || !f.Image.IsKeys()) {
		fail("defaultImage", "must be an image reference, beside an image path that is one place")
	}
}

// check applies one of apimachinery's validators.
func check(fail strict.Fail, field, value string, validate func(string) []string) {
	if problems := validate(value); len(problems) > 0 {
		cause, _, _ := strings.Cut(problems[0], " (e.g.")
		fail(field, "%q is not valid: %s", value, cause)
	}
}

func exactlyOne(fail strict.Fail, names string, given ...bool) {
	if len(slices.DeleteFunc(given, func(g bool) bool { return !g })) != 1 {
		fail("", "give exactly one of %s", names)
	}
}

func unique[T any](fail strict.Fail, field string, entries []T, key func(T) string) {
	seen := map[string]bool{}
	for i, entry := range entries {
		k := key(entry)
		if k != "" && seen[k] {
			fail(fmt.Sprintf(field, i), "%s is there twice: merge the entries, or rename one", imageref.Quote(k))
		}
		seen[k] = true
	}
}
