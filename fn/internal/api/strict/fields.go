package strict

import (
	"reflect"
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/memo"
)

// A field is what the tags of a struct's field say, such as `json:"mode" jsonschema:"required,enum=a,enum=b"`.
type field struct {
	name     string
	index    []int
	required bool
	// enum holds the values that are allowed. It is nil if all are.
	enum []string
}

type fields []field

var fieldsByType memo.Map[reflect.Type, fields]

func fieldsOf(t reflect.Type) fields {
	return fieldsByType.Get(t, func() fields { return readTags(t) })
}

func readTags(t reflect.Type) fields {
	var tagged fields
	for _, declared := range reflect.VisibleFields(t) {
		f := field{name: declared.Tag.Get("json"), index: declared.Index}
		if f.name == "" {
			continue
		}
		for option := range strings.SplitSeq(declared.Tag.Get("jsonschema"), ",") {
			if option == "required" {
				f.required = true
			}
			if value, ok := strings.CutPrefix(option, "enum="); ok {
				f.enum = append(f.enum, value)
			}
		}
		tagged = append(tagged, f)
	}
	return tagged
}

// named returns nil if there is no such field.
func (fs fields) named(name string) *field {
	for i := range fs {
		if fs[i].name == name {
			return &fs[i]
		}
	}
	return nil
}

func (fs fields) names() []string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.name
	}
	return names
}

func (f *field) allows(value string) bool { return f.enum == nil || slices.Contains(f.enum, value) }
