package plan

// A pod setting is a list, as tolerations and imagePullSecrets are, or a map, as nodeSelector is.
// This file gives both shapes one form, a list of entries, so that one algorithm plans all three.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// entry is one element of a pod setting: a toleration, a node label or a pull secret.
type entry struct {
	// id tells the entries of a setting apart. It is a toleration in kubectl's syntax, such as
	// dedicated=web:NoSchedule, the key of a node label, or the name of a pull secret.
	id    string
	value *yamledit.Node
	// owner is the policy that is to own the entry's edit. If it is empty, Plan.add fills in this policy.
	owner string
	// account names the ServiceAccount that a pull secret is copied from, if that is not in the input.
	account string
}

// entries holds the elements of one pod setting, in their order.
type entries []entry

func (es entries) ids() []string {
	var ids []string
	for _, e := range es {
		ids = append(ids, e.id)
	}
	return ids
}

// maxScanned is the length up to which a list is searched without an index. Nearly all lists are
// that short, and an index for each would take more memory than the plan itself.
const maxScanned = 16

// byID finds the entries of a list in constant time. The zero value has none.
type byID struct {
	list entries
	// positions is nil for a list of up to maxScanned entries.
	positions map[string]int
}

func (es entries) byID() byID {
	index := byID{list: es}
	if len(es) > maxScanned {
		index.positions = make(map[string]int, len(es))
		for i, e := range slices.Backward(es) {
			index.positions[e.id] = i
		}
	}
	return index
}

// valueOf returns the value of the first entry with an id, or nil.
func (index byID) valueOf(id string) *yamledit.Node {
	if index.positions != nil {
		if i, ok := index.positions[id]; ok {
			return index.list[i].value
		}
		return nil
	}
	for _, e := range index.list {
		if e.id == id {
			return e.value
		}
	}
	return nil
}

func (index byID) hasID(id string) bool { return index.valueOf(id) != nil }

// hasEqual reports whether the list has an entry with the id and the value of e. Only node labels
// can have one id and different values. The id of an entry that is a map identifies its value.
func (index byID) hasEqual(e entry) bool {
	value := index.valueOf(e.id)
	return value != nil && (value.Text() == e.value.Text() || e.value.Kind() == yamledit.Mapping)
}

// plus returns a list with the entries of more appended, except those whose id is there already.
func (es entries) plus(more ...entries) entries {
	es = slices.Clip(es) // Appending must not write into the caller's list.
	seen := map[string]bool{}
	for _, e := range es {
		seen[e.id] = true
	}
	for _, list := range more {
		for _, e := range list {
			if !seen[e.id] {
				seen[e.id] = true
				es = append(es, e)
			}
		}
	}
	return es
}

// minus returns the entries whose ids are not in other. The result is nil only if es is nil.
func (es entries) minus(other entries) entries {
	if es == nil {
		return nil
	}
	unwanted := other.byID()
	rest := make(entries, 0, len(es))
	for _, e := range es {
		if !unwanted.hasID(e.id) {
			rest = append(rest, e)
		}
	}
	return rest
}

// entriesAt returns the entries in a setting's field. It returns nil if at is nil, or if the field
// is absent or empty.
func entriesAt(setting config.Setting, at *fieldpath.Path) entries {
	if at == nil {
		return nil
	}
	return entriesIn(setting, at.Node)
}

// entriesIn returns the entries in a setting's value. It skips list items of the wrong type.
func entriesIn(setting config.Setting, n *yamledit.Node) entries {
	var list entries
	id := setting.Describe().ID
	if id == nil {
		id = fieldpath.NameOf // The author wrote a list where a map belongs.
	}
	for _, item := range n.Items() {
		isSecretName := setting == config.ImagePullSecrets && item.IsString()
		if item.Kind() == yamledit.Mapping || isSecretName {
			list = append(list, entry{id: id(item), value: item})
		}
	}
	for key, value := range n.Fields() {
		list = append(list, entry{id: key, value: yamledit.String(fieldpath.Text(value))})
	}
	return list
}

// edit returns the edit that adds the entry to a setting's field.
func (e entry) edit(setting config.Setting, at *fieldpath.Path) record.Edit {
	if setting.Shape() == config.MapEntry {
		at = at.Key(e.id)
	}
	return record.Edit{Owner: e.owner, Setting: setting, At: at, Value: e.value, Account: e.account}
}
