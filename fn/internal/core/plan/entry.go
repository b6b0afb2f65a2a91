package plan

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// entry is one element of a pod setting, such as a toleration or a node label.
type entry struct {
	// id is the ID of a list entry (see config.Description), or the key of a map entry.
	id    string
	value *yamledit.Node
	// owner is the other policy that wrote the entry, if one did.
	owner string
	// account is as in record.Edit.
	account string
}

// entries is a list in which no id is repeated.
type entries []entry

// byID holds entries for looking them up.
type byID map[string]entry

func (es entries) byID() byID {
	if len(es) == 0 {
		return nil
	}
	index := make(byID, len(es))
	for _, e := range slices.Backward(es) {
		index[e.id] = e
	}
	return index
}

func (index byID) has(e entry) bool { return index.hasID(e.id) }

func (index byID) hasID(id string) bool { return index[id].value != nil }

// holds reports whether there is such an entry, and for a label with the same value.
func (index byID) holds(e entry) bool {
	return index.has(e) && (index[e.id].value.Text() == e.value.Text() || e.value.Kind() == yamledit.Mapping)
}

// plus returns the list with the entries of more appended, except those that it has.
func (es entries) plus(more ...entries) entries {
	es, seen := slices.Clip(es), map[string]bool{}
	for _, e := range es {
		seen[e.id] = true
	}
	for _, list := range more {
		for _, e := range list {
			if !seen[e.id] {
				es, seen[e.id] = append(es, e), true
			}
		}
	}
	return es
}

// minus returns the list without the entries that other has.
func (es entries) minus(other entries) entries {
	return slices.DeleteFunc(slices.Clone(es), other.byID().has)
}

// entriesAt reads a setting's field. at may be nil.
func entriesAt(setting config.Setting, at *fieldpath.Path) entries {
	if at == nil {
		return nil
	}
	return entriesIn(setting, at.Node)
}

func entriesIn(setting config.Setting, n *yamledit.Node) entries {
	var list entries
	id := setting.Describe().ID
	if id == nil {
		id = fieldpath.NameOf // The author wrote a list where a map belongs.
	}
	for _, item := range n.Items() {
		if item.Kind() == yamledit.Mapping || setting == config.ImagePullSecrets && item.IsString() {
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
