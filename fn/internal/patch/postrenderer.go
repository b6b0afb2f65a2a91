package patch

// This file writes transformers as the post-renderers of a Flux HelmRelease:
//
//	- kustomize:
//	    images: [{name: 'nginx:1\.27$', newTag: "1.27", digest: "sha256:…"}]
//	    patches: [{patch: "…", target: {kind: Deployment, name: web}}]
//
// kustomize runs the patches of an entry before its images. So each patch that has to follow a retag
// starts a further entry.

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// PostRenderers returns the entries of spec.postRenderers that make the edits. They cannot fail, and
// their patches hold nothing that Flux's postBuild would substitute.
func PostRenderers(changes []Change, options Options) ([]*yamledit.Node, []Refusal) {
	inRelease := form{naming: byCurrentName, builtInSpecs: imagesFieldSpecs}
	transformers, refusals := store(changes, inRelease, options.Policy, asTransformers(options.Stored))

	var entries []postRenderer
	for _, t := range transformers {
		if entries == nil || (t.isPatch() && entries[len(entries)-1].images != nil) {
			entries = append(entries, postRenderer{})
		}
		entries[len(entries)-1].add(t)
	}
	if first := slices.IndexFunc(entries, postRenderer.hasImages); first >= 0 {
		entries[first].images = append(previousPins(options, entries, changes), entries[first].images...)
	}

	nodes := make([]*yamledit.Node, len(entries))
	for i, entry := range entries {
		nodes[i] = entry.node()
	}
	return nodes, refusals
}

// postRenderer is one entry.
type postRenderer struct{ patches, images []*yamledit.Node }

func readPostRenderer(entry *yamledit.Node) postRenderer {
	fields := entry.Get("kustomize")
	return postRenderer{patches: fields.Get("patches").Items(), images: fields.Get("images").Items()}
}

func (p postRenderer) hasImages() bool { return len(p.images) > 0 }

func (p *postRenderer) add(t transformer) {
	if t.isPatch() {
		p.patches = append(p.patches, yamledit.Map(textField("patch", t.text(escapedDollars))).With("target", t.targetNode()))
	} else {
		p.images = append(p.images, t.retag.entries()...)
	}
}

func (p postRenderer) node() *yamledit.Node {
	fields := yamledit.Map()
	if p.hasImages() {
		fields = fields.With("images", yamledit.List(p.images...))
	}
	if len(p.patches) > 0 {
		fields = fields.With("patches", yamledit.List(p.patches...))
	}
	return sortedKeys(yamledit.Map().With("kustomize", fields))
}

// sortedKeys orders keys as kustomize does, so that an entry is the same before and after a build.
func sortedKeys(n *yamledit.Node) *yamledit.Node {
	switch n.Kind() {
	case yamledit.Mapping:
		var fields []yamledit.Field
		for key, value := range n.Fields() {
			fields = append(fields, yamledit.Field{Key: key, Value: sortedKeys(value)})
		}
		slices.SortFunc(fields, func(a, b yamledit.Field) int { return strings.Compare(a.Key, b.Key) })
		return yamledit.Map(fields...)
	case yamledit.Sequence:
		items := slices.Clone(n.Items())
		for i := range items {
			items[i] = sortedKeys(items[i])
		}
		return yamledit.List(items...)
	}
	return n
}

// asTransformers returns post-renderers in the form that Replay reads.
func asTransformers(entries []*yamledit.Node) []*yamledit.Node {
	builtIn := retag{specs: imagesFieldSpecs}.fieldSpecsNode()
	var transformers []*yamledit.Node
	for _, entry := range entries {
		p := readPostRenderer(entry)
		transformers = append(transformers, p.patches...)
		for _, image := range p.images {
			transformers = append(transformers, yamledit.Map().With("imageTag", image).With("fieldSpecs", builtIn))
		}
	}
	return transformers
}

// ReplayPostRenderers is Replay for PostRenderers.
func ReplayPostRenderers(entries []*yamledit.Node, c Change) *yamledit.Node {
	return Replay(asTransformers(entries), c)
}

// Pins reports whether some post-renderers give a reference a digest.
func Pins(entries []*yamledit.Node, reference string) bool {
	for _, entry := range entries {
		p := readPostRenderer(entry)
		for _, image := range p.images {
			if image.Get("digest") != nil && strings.HasSuffix(exactOf(fieldpath.NameOf(image)), reference) {
				return true
			}
		}
		if strings.Contains(yamledit.List(p.patches...).JSON(), reference+"@") {
			return true
		}
	}
	return false
}

// EditsOthers reports whether some post-renderers have an edit for an image or a resource that is not
// among the given resources.
func EditsOthers(entries []*yamledit.Node, resources []*resource.Resource) bool {
	for _, entry := range entries {
		p := readPostRenderer(entry)
		for _, image := range p.images {
			edited := exactOf(fieldpath.NameOf(image))
			isEdited := func(s string) bool { return s == edited }
			hasImage := func(r *resource.Resource) bool { return r.Node.HasString(isEdited) }
			if edited != "" && !slices.ContainsFunc(resources, hasImage) {
				return true
			}
		}
		for _, patch := range p.patches {
			if missingTarget(patch, resources) != "" {
				return true
			}
		}
	}
	return false
}
