package gitops

import "berth.fn/berth/fn/internal/yaml/yamledit"

// MergePatch applies a JSON merge patch: maps are merged, null removes a field, and any other value
// replaces the old one.
func MergePatch(old, patch *yamledit.Node) *yamledit.Node {
	if patch.Kind() == yamledit.Null {
		return nil
	}
	if patch.Kind() != yamledit.Mapping {
		return patch
	}
	if old.Kind() != yamledit.Mapping {
		old = yamledit.Map()
	}
	for key, value := range patch.Fields() {
		old = old.With(key, MergePatch(old.Get(key), value))
	}
	return old
}

// IsZero reports whether a value is the same to a Go program as leaving its field out.
func IsZero(value *yamledit.Node) bool {
	if value.IsCollection() {
		return value.Len() == 0
	}
	return value == nil || value.Kind() == yamledit.Null || value.Text() == "" || !value.IsString() && value.Text() == "false"
}
