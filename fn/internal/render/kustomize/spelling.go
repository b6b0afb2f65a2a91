package kustomize

// kustomize ignores the case of a field's name, so that "nameprefix" means "namePrefix" and
// "Resources" means "resources". This file gives each field of a kustomization its documented name,
// so that the code that reads one can compare names exactly.

import (
	"reflect"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// documentedNames maps the name of each of a kustomization's fields, in lower case, to its documented name.
var documentedNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[types.Kustomization]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names[strings.ToLower(name)] = name
	}
	return names
})

// WithDocumentedNames returns a kustomization whose top-level fields have their documented names.
// A field that has two spellings keeps both, and the build refuses it.
func WithDocumentedNames(k *yamledit.Node) *yamledit.Node {
	renamed := k
	for written := range k.Fields() {
		documented := documentedNames()[strings.ToLower(written)]
		if documented != "" && renamed.Get(documented) == nil {
			renamed = renamed.With(written, nil).With(documented, k.Get(written))
		}
	}
	return renamed
}

// WrittenName returns the name under which a kustomization has a field, given its documented name.
// It returns the documented name if the kustomization has that, or lacks the field.
func WrittenName(k *yamledit.Node, documented string) string {
	if k.Get(documented) != nil {
		return documented
	}
	for written := range k.Fields() {
		if strings.EqualFold(written, documented) {
			return written
		}
	}
	return documented
}

// checkOneSpelling returns an error if a kustomization spells a field in two ways. kustomize accepts
// that, but drops one list in silence, and which one depends on the spellings.
func checkOneSpelling(k *yamledit.Node) error {
	seen := map[string]string{}
	for written := range k.Fields() {
		earlier, isSeen := seen[strings.ToLower(written)]
		if isSeen && earlier != written {
			return problem.Errorf("it has both %q and %q, which are one field to kustomize", earlier, written).
				Fix("merge them")
		}
		seen[strings.ToLower(written)] = written
	}
	return nil
}
