package crd

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Node returns a derived description as an entry of a policy's kinds. It writes only the fields
// that a derived description can have.
func Node(k *config.Kind) *yamledit.Node {
	var m mapBuilder
	m.addText("group", k.Group)
	m.addText("kind", k.Kind)
	m.add("versions", list(k.Versions, yamledit.String))
	m.addPaths(&k.Fields)
	m.add("parts", list(k.Parts, partNode))
	return yamledit.Map(m...)
}

func partNode(p config.Part) *yamledit.Node {
	var m mapBuilder
	m.addText("name", p.Name)
	m.add("at", list(p.At, pathNode))
	m.addPaths(&p.Fields)
	if p.Fallback {
		m.add("fallback", yamledit.Bool(true))
	}
	return yamledit.Map(m...)
}

func withholdNode(w config.Withhold) *yamledit.Node {
	var m mapBuilder
	m.addText("setting", string(w.Setting))
	m.addText("value", w.Value)
	m.addText("when", w.When.String())
	m.addText("why", w.Why)
	return yamledit.Map(m...)
}

func pathNode(p fieldpath.Pattern) *yamledit.Node { return yamledit.String(p.String()) }

// mapBuilder collects the fields of a map. yamledit.Map leaves out those whose value is nil.
type mapBuilder []yamledit.Field

func (m *mapBuilder) add(key string, value *yamledit.Node) {
	*m = append(*m, yamledit.Field{Key: key, Value: value})
}

// addText adds a string, unless it is empty.
func (m *mapBuilder) addText(key, text string) {
	if text != "" {
		m.add(key, yamledit.String(text))
	}
}

// addPaths adds the fields that a kind and a part have in common.
func (m *mapBuilder) addPaths(f *config.Fields) {
	m.addText("image", f.Image.String())
	m.addText("pullPolicy", f.PullPolicy.String())
	m.add("containers", list(f.Containers, pathNode))
	m.add("volumes", list(f.Volumes, pathNode))
	for _, s := range config.PodSettings {
		m.addText(string(s.Name), s.Path(f).String())
	}
	m.addText("pullSecretNames", f.PullSecretNames.String())
	m.add("withhold", list(f.Withhold, withholdNode))
}

// list returns a list with the node of each entry, or nil if there are no entries.
func list[T any](entries []T, node func(T) *yamledit.Node) *yamledit.Node {
	if len(entries) == 0 {
		return nil
	}
	items := make([]*yamledit.Node, len(entries))
	for i, entry := range entries {
		items[i] = node(entry)
	}
	return yamledit.List(items...)
}
