package kustomize

import "berth.fn/berth/fn/internal/yaml/yamledit"

// This file reads and edits the fields of a kustomization. An entry is one item of a list such as
// "resources". Nodes are immutable, so an edit returns a new kustomization.

// settingsOf returns a kustomization without "apiVersion" and "kind", or nil if it is not a map.
func settingsOf(k *yamledit.Node) *yamledit.Node {
	if k.Kind() != yamledit.Mapping {
		return nil
	}
	return k.With("apiVersion", nil).With("kind", nil)
}

// withoutEntries returns a kustomization without the unwanted entries of one of its lists.
func withoutEntries(k *yamledit.Node, list string, unwanted func(entry string) bool) *yamledit.Node {
	var kept []*yamledit.Node
	for _, entry := range k.Get(list).Items() {
		if !unwanted(entry.Text()) {
			kept = append(kept, entry)
		}
	}
	return withEntries(k, list, kept)
}

// withEntries sets one of a kustomization's lists. A field that is not a list is
// left as it is, so that kustomize reports it.
func withEntries(k *yamledit.Node, list string, entries []*yamledit.Node) *yamledit.Node {
	old := k.Get(list)
	updated := yamledit.List(entries...) // This drops the entries that are nil.
	isNoList := old.Kind() == yamledit.Scalar || old.Kind() == yamledit.Mapping
	staysEmpty := old.Len() == 0 && updated.Len() == 0
	if isNoList || staysEmpty {
		return k
	}
	return k.With(list, updated)
}
