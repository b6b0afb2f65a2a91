package admit

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// draft is a request's object taken apart into what its author wrote, this
// policy's earlier edits, and the API server's defaults.
type draft struct {
	record.Record
	// defaults are the pull policies that were taken out of Authored, each with its value.
	defaults []*fieldpath.Path
	// othersRecord is the request's record, if it lists only edits of others.
	othersRecord *yamledit.Node
}

func newDraft(req Request, policy string) (draft, error) {
	object := req.Object.Node
	if !recordAt(object).IsSet() && len(ownEdits(req.Old, policy)) > 0 {
		// `kubectl replace` drops the annotation, but may keep the edits.
		object = set(object, recordAt(object), recordAt(req.Old.Node).Node)
	}
	undone, err := record.Undo(object)
	if err != nil {
		return draft{}, err
	}
	var d draft
	if len(undone.Edits) > 0 && !slices.ContainsFunc(undone.Edits, func(e record.Edit) bool { return isOwn(e, policy) }) {
		d.othersRecord = recordAt(req.Object.Node).Node
	}

	statements := statementsOf(req.Object)
	var takenOver []*fieldpath.Path
	for _, c := range statements.kind.containers(undone.Authored) {
		at := follow(c.at, c.pullPolicy...)
		switch said := statements.about(c); {
		case said == stated && !at.IsSet():
			takenOver = append(takenOver, at) // The author now states the value that berth had written.
		case said == omitted && fieldpath.Text(at.Node) == defaultPullPolicy(c.imageText()):
			// Any other value is not a default, but the work of an admission plugin.
			undone.Authored, d.defaults = set(undone.Authored, at, nil), append(d.defaults, at)
		}
	}
	d.Record, err = giveToAuthor(undone, func(e record.Edit) bool { return !isOwn(e, policy) || slices.ContainsFunc(takenOver, e.At.Equal) })
	return d, err
}

// isOwn reports whether an edit is the policy's, which undoes it and decides anew.
// Any other edit counts as the author's.
//
// Anybody can write a record. The engine would take another policy's edit on
// trust: a line could claim that a whole container is a toleration, and so hide
// it from verify. A line about metadata could likewise hide a marker.
func isOwn(e record.Edit, policy string) bool {
	return e.Owner == policy && e.Mirror == nil && !strings.HasPrefix(e.At.String(), "metadata")
}

// giveToAuthor makes some edits part of the authored object.
func giveToAuthor(r record.Record, gives func(record.Edit) bool) (record.Record, error) {
	r.Former = resource.Former{} // Selectors see only the name and namespace that the object has now.
	if !slices.ContainsFunc(r.Edits, gives) {
		return r, nil
	}
	for i, e := range r.Edits {
		if gives(e) {
			r.Edits[i].Owner = ""
		}
	}
	object, err := r.Apply()
	if err != nil {
		return r, err
	}
	return record.Undo(object)
}

// complete puts back the defaults and the record of others, unless the policy has replaced them.
func (d draft) complete(object *yamledit.Node) *yamledit.Node {
	for _, at := range d.defaults {
		if fieldpath.NewEditor(object).Get(at) == nil {
			object = set(object, at, at.Node)
		}
	}
	if d.othersRecord != nil && !recordAt(object).IsSet() {
		object = set(object, recordAt(object), d.othersRecord)
	}
	return object
}

// undo takes a stored object apart. One that is nil or has a damaged record has no edits.
func undo(r *resource.Resource) record.Record {
	if r == nil {
		return record.Record{}
	}
	undone, _ := record.Undo(r.Node)
	return undone
}

// ownEdits returns the policy's edits that stand in a stored object, which may be nil.
func ownEdits(r *resource.Resource, policy string) []record.Edit {
	return slices.DeleteFunc(undo(r).Edits, func(e record.Edit) bool { return !isOwn(e, policy) })
}

func recordAt(object *yamledit.Node) *fieldpath.Path { return annotationAt(object, record.Annotation) }

func annotationAt(object *yamledit.Node, key string) *fieldpath.Path {
	return follow(fieldpath.Root(object), "metadata", "annotations", key)
}

// annotate returns an object with an annotation, or without it if value is empty.
func annotate(object *yamledit.Node, key, value string) *yamledit.Node {
	at := annotationAt(object, key)
	switch {
	case fieldpath.Text(at.Node) == value:
		return object
	case value == "":
		return set(object, at, nil)
	}
	return set(object, at, yamledit.String(value))
}

// set returns an object with a new value at a place, or without the field if value is nil.
func set(object *yamledit.Node, at *fieldpath.Path, value *yamledit.Node) *yamledit.Node {
	editor := fieldpath.NewEditor(object)
	editor.Set(at, value)
	object, _ = editor.Done() // Only a place inside a string can fail.
	return object
}

// counterpart follows the path that leads from "from" to "at", but starts at "to".
// The fields on the way need not exist. If a list's element is missing, it returns nil.
func counterpart(at, from, to *fieldpath.Path) *fieldpath.Path {
	if at.Equal(from) {
		return to
	}
	if pattern, err := fieldpath.Parse(strings.TrimPrefix(at.String(), from.String()+".")); err == nil {
		if found := pattern.Find(to, nil); len(found) == 1 {
			return found[0]
		}
	}
	if at.Parent() == nil || !at.Parent().Key(at.Field()).Equal(at) {
		return nil
	}
	if parent := counterpart(at.Parent(), from, to); parent != nil {
		return parent.Key(at.Field())
	}
	return nil
}
