package resource

import (
	"iter"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Strings is a map of labels or annotations. It implements apimachinery's
// labels.Labels.
type Strings struct{ node *yamledit.Node }

// Lookup returns a value and whether it is there.
func (s Strings) Lookup(key string) (string, bool) {
	n := s.node.Get(key)
	return fieldpath.Text(n), n != nil
}

// Has reports whether the key is there.
func (s Strings) Has(key string) bool { return s.node.Get(key) != nil }

// Get returns a value, or "".
func (s Strings) Get(key string) string { return fieldpath.Text(s.node.Get(key)) }

// All yields each key with its value.
func (s Strings) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for key, value := range s.node.Fields() {
			if !yield(key, fieldpath.Text(value)) {
				return
			}
		}
	}
}
