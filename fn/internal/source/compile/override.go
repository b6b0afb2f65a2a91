package compile

import (
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// hasLastWord reports whether the unit's generated file runs after the edits of the units that
// it includes, and so can put its own in their place.
func (u *unit) hasLastWord() bool {
	return u.isCompiled() && u.stored != nil && !slices.ContainsFunc(u.Builds, (*kustomize.Result).RunsBerth)
}

// override makes a view want the policy's result for the uncompiled build, whatever the files of
// the included units have made of the input.
func (b *build) override(v *view) {
	transformers := transformersIn(v.input.Compiled, v.overlay)
	given := map[string]patch.Change{}
	for _, c := range b.given.Changes(b.given.File.Nodes()) {
		given[idOf(c.Resource)] = c
	}
	a := aligner{names: firstNames(b.given.File.Resources, v.input.File.Resources)}
	v.want, v.authored = nil, nil
	for _, in := range v.input.Changes(v.input.File.Nodes()) {
		want, authored := in.Resource.Node, in.Resource.Node
		c, paired := given[idOf(in.Resource)]
		if paired {
			authored = c.Resource.Node
			want = a.align("", values{authored: authored, wanted: c.Result(), replayed: patch.Replay(transformers, c), input: in.Resource.Node})
		}
		v.want, v.authored = append(v.want, want), append(v.authored, authored)
	}
}

// undoneRenamings warns of each image that an included unit's policy renames, and that the build's
// own file gives the author's name and tag again.
func (b *build) undoneRenamings() (results report.Results) {
	v := b.look()
	for i, node := range v.authored {
		r, before := v.input.File.Resources[i], fieldpath.NewEditor(node)
		for _, e := range patch.Diff(r.Node, v.want[i]) {
			authored := imageref.Split(fieldpath.Text(before.Get(e.At)))
			renamed, wanted := imageref.Split(fieldpath.Text(e.At.Node)), imageref.Split(fieldpath.Text(e.Value))
			if e.At.Field() == "image" && !isCopyOf(renamed, authored) && isCopyOf(wanted, authored) {
				results.Warnf(report.Conflict, report.Place{Resource: r, Field: e.At.String()},
					"an included unit's policy makes %s of this image, but this unit deploys its own policy, and so %s: repeat that rule here, or ignore Conflict if that is meant",
					imageref.Ref{Name: renamed.Name, Tag: renamed.Tag}, imageref.Ref{Name: wanted.Name, Tag: wanted.Tag})
			}
		}
	}
	return results
}

// isCopyOf reports whether a reference is the author's, but for a pin or a mirror.
func isCopyOf(ref, authored imageref.Ref) bool {
	hasTag := ref.Tag == "" || ref.Tag == authored.EffectiveTag()
	return hasTag && (ref.Repository() == authored.Repository() || ref.Mirrors(authored))
}

func idOf(r *resource.Resource) string { return r.APIVersion + " " + r.String() }

// firstNames returns the name that each resource has in its file, by each that kustomize gives it.
func firstNames(builds ...[]*resource.Resource) map[string]string {
	first := map[string]string{}
	for _, r := range slices.Concat(builds...) {
		names := append(slices.Clone(r.Former.Names), r.Name, r.Node.Get("metadata").Get("name").Text())
		for _, name := range names {
			if first[name] == "" {
				first[name] = names[0]
			}
		}
	}
	return first
}

// values are what one place in a resource holds.
type values struct {
	// authored is from the uncompiled build, and wanted is what the policy makes of that.
	authored, wanted *yamledit.Node
	// replayed is authored with the edits that the included units have for this very place.
	// input is from the build with their files, and so also has the side effects of those.
	replayed, input *yamledit.Node
}

func (v values) inner(get func(*yamledit.Node) *yamledit.Node) values {
	return values{get(v.authored), get(v.wanted), get(v.replayed), get(v.input)}
}

// aligner decides which differences between the input and the wanted resource become edits.
type aligner struct{ names map[string]string }

// align returns the wanted value of a field, but leaves the side effects in it.
//
// Some are harmless, such as the hash in a name or a password that a chart makes up. Others are
// not, as when a replacement copies the tag of a pinned image to a label. A patch against that
// would fail on the next tag, so it is left to protect to withhold the pin.
func (a aligner) align(field string, v values) *yamledit.Node {
	switch {
	case yamledit.Equal(v.wanted, v.input):
		return v.input
	case v.wanted.Kind() == yamledit.Mapping && v.input.Kind() == yamledit.Mapping:
		aligned := v.wanted
		for key := range v.wanted.Fields() {
			aligned = aligned.With(key, a.align(key, v.inner(func(n *yamledit.Node) *yamledit.Node { return n.Get(key) })))
		}
		return aligned
	case v.wanted.Kind() == yamledit.Sequence && v.input.Kind() == yamledit.Sequence:
		items := slices.Clone(v.wanted.Items())
		for i := range items {
			items[i] = a.align(field, v.inner(func(n *yamledit.Node) *yamledit.Node { return item(n, i) }))
		}
		return v.wanted.WithItems(items)
	case v.input.Kind() == yamledit.Scalar && a.isSideEffect(field, v):
		return v.input
	default:
		return v.wanted
	}
}

func (a aligner) isSideEffect(field string, v values) bool {
	name := a.names[v.input.Text()]
	if name != "" && name == a.names[v.wanted.Text()] {
		return true
	}
	if field == "image" {
		// A retag overrides any reference, also one that was renamed after it was pinned.
		_, err := imageref.Parse(v.input.Text())
		return err != nil
	}
	return yamledit.Equal(v.wanted, v.authored) && yamledit.Equal(v.replayed, v.authored)
}

func item(list *yamledit.Node, i int) *yamledit.Node {
	if i >= len(list.Items()) {
		return nil
	}
	return list.Items()[i]
}
