package patch

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// retag is an ImageTagTransformer that replaces one exact reference.
//
// It has no target. It reaches the image of each element of any list named
// containers or initContainers, and the fields that its fieldSpecs name.
type retag struct {
	from, to string
	// anyDigest says that it also replaces the reference if that has a digest.
	anyDigest bool
	specs     []fieldSpec
}

type fieldSpec struct{ kind, path string }

// imageField is a place that a retag can reach.
type imageField struct {
	change int
	place  *place
	// spec is zero for the image of a container.
	spec fieldSpec
	// value is what the field holds when the next retag runs. want is its final value.
	value, want string
	// pending says that a retag has to set the field.
	pending bool
}

// round is a set of retags that do not affect each other, and the places that have
// to be hidden from them. One such place is the image of an exempt workload, if
// another workload uses the same image.
type round struct {
	retags []retag
	hidden []imageField
}

// images decides which edits retags make.
type images struct {
	fields []imageField
	// unreadable are lists named containers on which any retag fails, because their
	// elements are not maps or their images are not strings.
	unreadable []imageField
	// done holds the edits that retags make.
	done map[*place]bool
	// overridden holds the references whose retags take any digest.
	overridden map[string]bool
}

// source returns the reference in the retag that replaces a value.
func (im *images) source(value string) string {
	if im.overridden[withoutDigest(value)] {
		return withoutDigest(value)
	}
	return value
}

// planImages returns the rounds of retags, and the changes with the other edits,
// which have to be made first. canHide tells whether patches can run before and
// after a retag to hide a place of a resource. If it is nil, there are no fieldSpecs either.
func planImages(changes []Change, canHide func(change int) bool) ([]round, []Change) {
	byPatch := map[string]bool{}
	for {
		im := findImages(changes, canHide != nil, byPatch)
		rounds := im.rounds()
		before := len(byPatch)
		for _, r := range rounds {
			for _, f := range r.hidden {
				if canHide != nil && canHide(f.change) {
					continue
				}
				for _, t := range r.retags {
					if im.source(f.value) == t.from || f.value == "" {
						byPatch[t.from] = true
					}
				}
			}
		}
		if len(byPatch) > before {
			continue
		}
		rest := slices.Clone(changes)
		for i, c := range rest {
			rest[i].Edits = slices.DeleteFunc(slices.Clone(c.Edits), func(e Edit) bool { return im.done[e.place] || e.changesNothing() })
		}
		return rounds, rest
	}
}

// findImages collects the fields that retags reach. References in byPatch get none.
func findImages(changes []Change, withSpecs bool, byPatch map[string]bool) *images {
	im := &images{done: map[*place]bool{}, overridden: map[string]bool{}}
	usable := map[fieldSpec]bool{{}: true}
	isUsable := func(spec fieldSpec) bool {
		if _, known := usable[spec]; !known {
			usable[spec] = withSpecs && leadsToStrings(changes, spec)
		}
		return usable[spec]
	}
	for i, c := range changes {
		if c.Resource.Kind == "CustomResourceDefinition" {
			continue // The transformer skips these.
		}
		edits := map[string]Edit{}
		for _, e := range c.Edits {
			edits[e.place.pointer()] = e
		}
		// What the edits add can hold images too, so the search is in their result.
		for _, r := range c.builds() {
			after := Change{Resource: r, Edits: c.Edits}.Result()
			im.walk(&place{at: fieldpath.Root(after), after: after}, imageField{change: i}, r.Kind, func(f *imageField) {
				e, edited := edits[f.place.pointer()]
				if !edited || slices.ContainsFunc(f.place.elements(), func(item *place) bool { return isUnreadable(item.parent) }) {
					return
				}
				from := e.At.Node.Text()
				if byPatch[from] || e.overrides && byPatch[withoutDigest(from)] || !canRetag(from, f.want) || !isUsable(f.spec) {
					return
				}
				f.value, f.pending, im.done[e.place] = from, true, true
				if e.overrides {
					im.overridden[withoutDigest(from)] = true
				}
			})
		}
	}
	im.fields = slices.DeleteFunc(im.fields, func(f imageField) bool { return changes[f.change].Unprinted })
	return im
}

// walk adds the fields below a place, inner ones first. claim may give each its
// value from before the edits.
func (im *images) walk(p *place, f imageField, kind string, claim func(*imageField)) {
	n := p.at.Node
	if n.IsString() && (p.key == "image" || p.key == "reference" && p.parent.key == "image") {
		f.place, f.value, f.want = p, n.Text(), n.Text()
		if holder := p.parent; !holder.isItem || !isContainerList(holder.parent) {
			f.spec = fieldSpec{kind, strings.Join(p.keys(), "/")}
		}
		claim(&f)
		im.fields = append(im.fields, f)
	}
	for _, inner := range p.children() {
		im.walk(inner, f, kind, claim)
	}
	if isUnreadable(p) {
		f.place = p
		im.unreadable = append(im.unreadable, f)
	}
}

func isContainerList(p *place) bool { return p.key == "containers" || p.key == "initContainers" }

func isUnreadable(list *place) bool {
	return isContainerList(list) && slices.ContainsFunc(list.at.Node.Items(), func(item *yamledit.Node) bool {
		return item.Kind() == yamledit.Scalar || item.Kind() == yamledit.Sequence || isCollection(item.Get("image"))
	})
}

func isCollection(n *yamledit.Node) bool {
	return n.Kind() == yamledit.Mapping || n.Kind() == yamledit.Sequence
}

// plainPath matches a fieldSpec's path in which no key needs an escape.
var plainPath = regexp.MustCompile(`^([A-Za-z][\w-]*/)*[a-z]+$`)

// leadsToStrings reports whether kustomize can follow a fieldSpec in every resource.
func leadsToStrings(changes []Change, spec fieldSpec) bool {
	return plainPath.MatchString(spec.path) &&
		!slices.ContainsFunc(changes, func(c Change) bool { return c.Resource.Kind == spec.kind && !canFollow(c.Resource.Node, spec.path) })
}

// imagesFieldPaths are the fieldSpecs that the images field of a kustomization
// applies to resources of every kind.
var imagesFieldPaths = []string{
	"spec/containers/image", "spec/initContainers/image", "spec/volumes/image/reference",
	"spec/template/spec/containers/image", "spec/template/spec/initContainers/image", "spec/template/spec/volumes/image/reference",
	"spec/jobTemplate/spec/template/spec/volumes/image/reference",
}

// allowsImagesField reports whether a kustomization with images builds a resource.
// It fails on a custom resource whose spec.template is a string, for example.
func allowsImagesField(r *resource.Resource) bool {
	return !slices.ContainsFunc(imagesFieldPaths, func(path string) bool { return !canFollow(r.Node, path) })
}

// canFollow reports whether a fieldSpec's path meets no scalar on its way, and no
// map or list at its end.
func canFollow(n *yamledit.Node, path string) bool {
	switch key, rest, _ := strings.Cut(path, "/"); {
	case path == "":
		return !isCollection(n)
	case n.Kind() == yamledit.Mapping:
		return canFollow(n.Get(key), rest)
	}
	return n.Kind() != yamledit.Scalar && !slices.ContainsFunc(n.Items(), func(item *yamledit.Node) bool { return !canFollow(item, path) })
}

// canRetag reports whether a retag can turn one text into another. It cannot just
// remove a tag or a digest.
func canRetag(from, to string) bool {
	old, oldErr := imageref.Parse(from)
	ref, err := imageref.Parse(to)
	return oldErr == nil && err == nil && (ref.Tag+ref.Digest != "" || old.Tag+old.Digest == "")
}

// rounds orders the retags, and follows the fields' values through them.
func (im *images) rounds() []round {
	specs := map[[2]string][]fieldSpec{}
	for _, f := range im.fields {
		key := [2]string{im.source(f.value), f.want}
		if f.pending && !slices.Contains(specs[key], f.spec) {
			specs[key] = append(specs[key], f.spec)
		}
	}
	pending := slices.SortedFunc(maps.Keys(specs), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	var rounds []round
	for len(pending) > 0 {
		var r round
		byFrom, results := map[string]retag{}, map[string]bool{}
		pending = slices.DeleteFunc(pending, func(key [2]string) bool {
			if _, taken := byFrom[key[0]]; taken || results[key[0]] {
				return false
			}
			t := retag{from: key[0], to: key[1], anyDigest: im.overridden[key[0]], specs: slices.DeleteFunc(specs[key], func(s fieldSpec) bool { return s == fieldSpec{} })}
			slices.SortFunc(t.specs, func(a, b fieldSpec) int {
				return cmp.Or(strings.Compare(a.kind, b.kind), strings.Compare(a.path, b.path))
			})
			byFrom[t.from], results[im.source(t.to)], r.retags = t, true, append(r.retags, t)
			return true
		})
		for i, f := range im.fields {
			switch t, matched := byFrom[im.source(f.value)]; {
			case !matched || !t.reaches(f):
			case t.to == f.want:
				im.fields[i].value = t.to
			default:
				r.hidden = append(r.hidden, f)
			}
		}
		r.hidden = append(r.hidden, im.unreadable...)
		rounds = append(rounds, r)
	}
	return rounds
}

// reaches also counts image volumes, which a kustomization's images field reaches.
func (t retag) reaches(f imageField) bool {
	return f.spec == fieldSpec{} || slices.Contains(t.specs, f.spec) || strings.HasSuffix(f.spec.path, "volumes/image/reference")
}

// node returns the retag as an entry of a kustomization's images.
func (t retag) node() *yamledit.Node {
	old, ref := imageref.Split(t.from), imageref.Split(t.to)
	if ref.Name == old.Name {
		ref.Name = ""
	}
	name := exactly(t.from)
	if t.anyDigest {
		name = regexp.QuoteMeta(t.from) + "(@.*)?$"
	}
	return yamledit.Map(text("name", name), text("newName", ref.Name), text("newTag", ref.Tag), text("digest", ref.Digest))
}

// exactly returns the name that matches one reference. kustomize lets any tag and digest follow
// a name, unless that ends in $.
func exactly(reference string) string { return regexp.QuoteMeta(reference) + "$" }

// hiding returns the sections that rename the round's hidden fields, and those
// that give them their names back.
func (r round) hiding() (hide, restore []section) {
	moves, tests := map[int][]operation{}, map[int][]operation{}
	seen := map[int]map[string]bool{}
	for _, f := range r.hidden {
		if seen[f.change] == nil {
			seen[f.change] = map[string]bool{}
		}
		// Variants of a resource bring the same places again.
		isNew := func(p *place) bool {
			pointer := p.pointer()
			defer func() { seen[f.change][pointer] = true }()
			return !seen[f.change][pointer]
		}
		for _, element := range f.place.elements() {
			if isNew(element) {
				tests[f.change] = append(tests[f.change], element.identity()...)
			}
		}
		if isNew(f.place) {
			moves[f.change] = append(moves[f.change], operation{op: "move", from: f.place.pointer(), path: f.place.pointer() + "-hidden-by-berth"})
		}
	}
	for _, change := range slices.Sorted(maps.Keys(moves)) {
		var back []operation
		for _, move := range slices.Backward(moves[change]) {
			back = append(back, operation{op: "move", from: move.path, path: move.from})
		}
		hide = append(hide, section{change: change, purpose: "hide", operations: append(tests[change], moves[change]...)})
		restore = append(restore, section{change: change, purpose: "restore", operations: back})
	}
	return hide, restore
}
