package compile

import (
	"slices"

	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/core/patch"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// looseDocument is a resource that is edited in place, with the state of each edit.
// The edits are those of its record, which may be older than this run. Without a
// record, they are those that this run has made.
type looseDocument struct {
	file   *files.File
	edited *yamledit.Node
	record record.Record
	plannedChange
}

func (u *unit) openLoose() error {
	for _, f := range u.Loose {
		for _, r := range f.Resources {
			doc := looseDocument{file: f, edited: f.Nodes()[r.Index]}
			var err error
			if doc.record, err = record.Undo(doc.edited); err != nil {
				return &files.Error{Path: f.Path, Err: err}
			}
			for _, e := range doc.record.Edits {
				doc.states = append(doc.states, u.newEdit(r, r.Name, e.At.String(), e.Value.JSON()))
			}
			if doc.Resource = r; doc.states == nil && !r.Annotations.Has(record.Annotation) {
				doc.Edits = patch.Diff(r.Node, doc.edited)
			}
			for _, e := range doc.Edits {
				doc.states = append(doc.states, u.newEdit(r, r.Name, e.At.String(), e.Value.JSON()))
			}
			if doc.states != nil {
				u.loose = append(u.loose, doc)
			}
		}
	}
	return nil
}

// editLoose gives the loose files the edits that are on, and returns their content.
func (u *unit) editLoose() (kustomize.Overlay, error) {
	for _, doc := range u.loose {
		node, err := doc.content()
		if err != nil {
			return nil, &files.Error{Path: doc.file.Path, Err: err}
		}
		doc.file.Replace(doc.Resource, node)
	}
	overlay := kustomize.Overlay{}
	for _, f := range u.Loose {
		text, err := files.Join([]*files.File{f})
		if err != nil {
			return nil, err
		}
		overlay[files.Resolve(f.Path)] = text
	}
	return overlay, nil
}

func (doc looseDocument) authored() *yamledit.Node {
	if doc.Edits != nil {
		return doc.Resource.Node
	}
	return doc.record.Authored
}

func (doc looseDocument) content() (*yamledit.Node, error) {
	if !slices.ContainsFunc(doc.states, func(e *edit) bool { return !e.on }) {
		return doc.edited, nil
	}
	if doc.Edits != nil {
		return doc.current().Result(), nil
	}
	kept := doc.record
	kept.Edits = nil
	for i, e := range doc.record.Edits {
		if doc.states[i].on {
			kept.Edits = append(kept.Edits, e)
		}
	}
	return kept.Apply()
}

func withoutRecords(items []*resource.Resource) []*resource.Resource {
	stripped := make([]*resource.Resource, len(items))
	for i, r := range items {
		stripped[i] = r.As(patch.WithoutRecord(nil, r.Node))
		stripped[i].Annotations = resource.New(stripped[i].Node).Annotations
	}
	return stripped
}
