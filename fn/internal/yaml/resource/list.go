package resource

import (
	"strings"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// ListKind is the kind of a function's input and output.
const ListKind = "ResourceList"

// IsList reports whether the document only wraps other resources.
func (r *Resource) IsList() bool {
	return strings.HasSuffix(r.Kind, "List") && r.Node.Get("items") != nil
}

// Members returns the items of a List.
func (r *Resource) Members() []*Resource {
	items := r.Node.Get("items").Items()
	members := make([]*Resource, len(items))
	for i, item := range items {
		members[i] = r.member(item)
	}
	return members
}

// WithoutLists returns some resources with the members of each List in its place.
func WithoutLists(resources []*Resource) []*Resource {
	var objects []*Resource
	for _, r := range resources {
		if r.IsList() {
			objects = append(objects, WithoutLists(r.Members())...)
		} else {
			objects = append(objects, r)
		}
	}
	return objects
}

// member reads an item, and fills in from the List what the item does not say itself.
func (r *Resource) member(item *yamledit.Node) *Resource {
	m := New(item)
	m.Encrypted = m.Encrypted || r.Encrypted
	m.Patch = r.Patch
	if m.File == "" {
		m.Origin = r.Origin
		isAsInFile := r.Document == r.Node
		if isAsInFile {
			m.Document = item
		}
	}
	// The API server prints a typed list, such as a PodList, without a kind on its items.
	if m.APIVersion == "" && m.Kind == "" && r.Kind != ListKind {
		m.APIVersion = r.APIVersion
		m.Group = r.Group
		m.Version = r.Version
		m.Kind = strings.TrimSuffix(r.Kind, "List")
	}
	return m
}
