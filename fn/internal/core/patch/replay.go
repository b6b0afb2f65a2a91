package patch

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Replay returns a resource with those edits of some Transformers that still apply to it.
// Unlike kustomize it never fails, so it also reads a file that the manifests have outgrown.
func Replay(transformers []*yamledit.Node, c Change) *yamledit.Node {
	root, moves := c.Resource.Node, moves{}
	for _, t := range transformers {
		if t.Get("imageTag") != nil {
			root = replayRetag(t, root, c.Resource.Kind)
		} else if selects(t.Get("target"), c) {
			root = replayPatch(t.Get("patch").Text(), root, moves)
		}
	}
	return root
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
	isPin := func(entry *yamledit.Node) bool {
		return entry.Get("digest") != nil && fieldpath.NameOf(entry) == exactly(reference)
	}
	return slices.ContainsFunc(entries.Get("images").Items(), isPin) || strings.Contains(entries.Get("patches").JSON(), reference+"@")
}

// matches reports whether a whole text matches a pattern, as in a target. The empty one matches any.
func matches(pattern *yamledit.Node, text string) bool {
	matched, _ := regexp.MatchString("^(?:"+pattern.Text()+")$", text) // A damaged pattern matches nothing.
	return matched || pattern.Text() == ""
}

func selects(target *yamledit.Node, c Change) bool {
	r := c.Resource
	named := matches(target.Get("name"), r.Name) || matches(target.Get("name"), c.firstName()) && target.Get("annotationSelector") == nil
	inNamespace := matches(target.Get("namespace"), r.EffectiveNamespace()) || matches(target.Get("namespace"), c.firstNamespace())
	return named && inNamespace && matches(target.Get("group"), r.Group) && matches(target.Get("kind"), r.Kind)
}

func replayRetag(transformer, root *yamledit.Node, kind string) *yamledit.Node {
	entry := transformer.Get("imageTag")
	var t retag
	for _, spec := range transformer.Get("fieldSpecs").Items() {
		t.specs = append(t.specs, fieldSpec{spec.Get("kind").Text(), spec.Get("path").Text()})
	}
	new(images).walk(&place{at: fieldpath.Root(root), after: root}, imageField{}, kind, func(f *imageField) {
		if !t.reaches(*f) || !matches(entry.Get("name"), f.value) {
			return
		}
		ref := imageref.Ref{Name: entry.Get("newName").Text(), Tag: entry.Get("newTag").Text(), Digest: entry.Get("digest").Text()}
		if ref.Name == "" {
			ref.Name = imageref.Split(f.value).Name
		}
		root = f.place.update(root, func(*yamledit.Node) *yamledit.Node { return yamledit.String(ref.String()) })
	})
	return root
}

// replayPatch follows list elements by their names, and passes over each step whose own place has
// failed its test.
func replayPatch(text string, root *yamledit.Node, moves moves) *yamledit.Node {
	stream, err := yamledit.Parse(text)
	if err != nil || len(stream.Docs()) == 0 {
		return root
	}
	if body := stream.Docs()[0]; body.Kind() == yamledit.Mapping {
		return merged(root, body.With("metadata", body.Get("metadata").With("name", nil)))
	}
	failed := map[string]bool{}
	for _, step := range stream.Docs()[0].Items() {
		path, from, value := step.Get("path").Text(), step.Get("from").Text(), step.Get("value")
		if failed[path] {
			continue
		}
		switch step.Get("op").Text() {
		case "test":
			moves.follow(root, path, value)
			present := valueAt(root, moves.keys(path))
			failed[path] = present.JSON() != value.JSON() && !yamledit.Equal(present, value)
		case "add", "replace", "remove":
			root = withValueAt(root, moves.keys(path), value)
		case "move":
			if moved := valueAt(root, moves.keys(from)); moved != nil {
				root = withValueAt(withValueAt(root, moves.keys(from), nil), moves.keys(path), moved)
			}
		}
	}
	return root
}

// moves holds the present index of each named list element, by the pointer that the patches have
// for it. The index is -1 if the element is gone.
type moves map[string]int

// follow finds the element that a test of a name is about. It passes over any other test.
func (m moves) follow(root *yamledit.Node, pointer string, name *yamledit.Node) {
	element, isName := strings.CutSuffix(pointer, "/name")
	keys := m.keys(element)
	if !isName || len(keys) == 0 || yamledit.Equal(valueAt(root, keys).Get("name"), name) {
		return
	}
	if list := valueAt(root, keys[:len(keys)-1]); list.Kind() == yamledit.Sequence {
		m[element] = slices.IndexFunc(list.Items(), func(item *yamledit.Node) bool { return yamledit.Equal(item.Get("name"), name) })
	}
}

// keys returns the way to the place that a pointer means.
func (m moves) keys(pointer string) []string {
	keys := strings.Split(pointer, "/")[1:]
	prefix := ""
	for i, key := range keys {
		prefix += "/" + key
		keys[i] = pointerUnescaper.Replace(key)
		if index, moved := m[prefix]; moved {
			keys[i] = strconv.Itoa(index)
		}
	}
	return keys
}

// merged applies one of Merges, which write each list whole.
func merged(n, body *yamledit.Node) *yamledit.Node {
	if body.Kind() != yamledit.Mapping {
		return body
	}
	for key, value := range body.Fields() {
		n = n.With(key, merged(n.Get(key), value))
	}
	return n
}

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

func valueAt(n *yamledit.Node, keys []string) *yamledit.Node {
	for _, key := range keys {
		i, err := strconv.Atoi(key)
		if err == nil && i >= 0 && i < len(n.Items()) {
			n = n.Items()[i]
		} else {
			n = n.Get(key)
		}
	}
	return n
}

// withValueAt sets a value, or removes it for nil. It changes nothing if the way there is gone.
func withValueAt(n *yamledit.Node, keys []string, value *yamledit.Node) *yamledit.Node {
	if len(keys) == 0 {
		return value
	}
	if n.Kind() == yamledit.Mapping {
		return n.With(keys[0], withValueAt(n.Get(keys[0]), keys[1:], value))
	}
	if n.Kind() != yamledit.Sequence {
		return n
	}
	items := slices.Clone(n.Items())
	i, err := strconv.Atoi(keys[0])
	switch {
	case keys[0] == "-":
		items = append(items, value)
	case err == nil && i >= 0 && i < len(items):
		items[i] = withValueAt(items[i], keys[1:], value)
	}
	return n.WithItems(slices.DeleteFunc(items, func(item *yamledit.Node) bool { return item == nil }))
}
