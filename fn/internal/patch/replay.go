package patch

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Replay returns a resource with those edits of some Transformers that still apply to it.
// Unlike kustomize it never fails, so it also reads a file that the manifests have outgrown.
func Replay(transformers []*yamledit.Node, c Change) *yamledit.Node {
	r := replay{root: c.Resource.Node, positions: map[string]int{}}
	for _, config := range transformers {
		if config.Get("imageTag") != nil {
			r.retag(config, c.Resource.Kind)
		} else if isTargetOf(config.Get("target"), c) {
			r.patch(config.Get("patch").Text())
		}
	}
	return r.root
}

// ReplayPostRenderer is Replay for a post-renderer that is made of Images, and Patches or Merges.
func ReplayPostRenderer(postRenderer *yamledit.Node, r *resource.Resource) *yamledit.Node {
	entries := postRenderer.Get("kustomize")
	transformers := slices.Clone(entries.Get("patches").Items())
	for _, entry := range entries.Get("images").Items() {
		transformers = append(transformers, yamledit.Map().With("imageTag", entry))
	}
	return Replay(transformers, Change{Resource: r})
}

// Pins reports whether a post-renderer, made of Images and Patches, gives a reference a digest.
func Pins(postRenderer *yamledit.Node, reference string) bool {
	entries := postRenderer.Get("kustomize")
	for _, entry := range entries.Get("images").Items() {
		if entry.Get("digest") != nil && fieldpath.NameOf(entry) == exactly(reference) {
			return true
		}
	}
	return strings.Contains(entries.Get("patches").JSON(), reference+"@")
}

// isTargetOf reports whether a stored target selects the resource of a change.
func isTargetOf(stored *yamledit.Node, c Change) bool {
	r := c.Resource
	if !matches(stored.Get("group"), r.Group) || !matches(stored.Get("kind"), r.Kind) {
		return false
	}
	namespace := stored.Get("namespace")
	if !matches(namespace, r.EffectiveNamespace()) && !matches(namespace, c.firstNamespace()) {
		return false
	}
	if matches(stored.Get("name"), r.Name) {
		return true
	}
	onlyCurrentName := stored.Get("annotationSelector") != nil
	return !onlyCurrentName && matches(stored.Get("name"), c.firstName())
}

// matches reports whether a whole text matches a pattern, as in a target. The empty one matches any.
func matches(pattern *yamledit.Node, text string) bool {
	if pattern.Text() == "" {
		return true
	}
	if regexp.QuoteMeta(pattern.Text()) == pattern.Text() {
		return pattern.Text() == text // Most patterns are plain names, and compiling them is slow.
	}
	matched, _ := regexp.MatchString("^(?:"+pattern.Text()+")$", text) // A damaged pattern matches nothing.
	return matched
}

// replay is one resource on its way through stored transformers.
type replay struct {
	root *yamledit.Node
	// positions holds the present index of each named list element that has moved, by the pointer
	// that the patches have for it. The index is -1 if the element is gone.
	positions map[string]int
	// fields are the image fields of searched, which is root or an earlier version of it.
	fields   []imageField
	searched *yamledit.Node
}

// imageFields returns those of root. Most transformers are for other resources and change nothing,
// so the last answer usually still holds.
func (r *replay) imageFields(kind string) []imageField {
	if r.searched != r.root {
		r.searched = r.root
		r.fields = findImageFields(r.root, kind).fields
	}
	return r.fields
}

// retag applies the config of an ImageTagTransformer.
func (r *replay) retag(config *yamledit.Node, kind string) {
	var stored retag
	for _, spec := range config.Get("fieldSpecs").Items() {
		stored.specs = append(stored.specs, fieldSpec{kind: spec.Get("kind").Text(), path: spec.Get("path").Text()})
	}
	entry := config.Get("imageTag")
	for _, field := range r.imageFields(kind) {
		if !stored.reaches(field) || !matches(entry.Get("name"), field.value) {
			continue
		}
		ref := imageref.Ref{
			Name:   cmp.Or(entry.Get("newName").Text(), imageref.Split(field.value).Name),
			Tag:    entry.Get("newTag").Text(),
			Digest: entry.Get("digest").Text(),
		}
		r.root = field.place.setIn(r.root, yamledit.String(ref.String()))
	}
}
