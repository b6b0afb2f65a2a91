package crd

import (
	"iter"
	"regexp"
	"slices"

	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// schema is an OpenAPI v3 schema, or a piece of one. What is malformed reads as absent. The zero
// schema is that of a field which does not exist, and all methods work on it.
type schema struct{ *yamledit.Node }

func (s schema) exists() bool { return s.Node != nil }

// hasType reports whether the schema has a type, such as string. JSON Schema allows a list of them.
func (s schema) hasType(name string) bool {
	return s.Get("type").Text() == name || slices.Contains(s.texts("type"), name)
}

// texts returns the elements of a keyword that is a list, such as enum.
func (s schema) texts(keyword string) []string {
	var texts []string
	for _, item := range s.Get(keyword).Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// field returns the schema of an object's field.
func (s schema) field(key string) schema { return schema{Node: s.Get("properties").Get(key)} }

// hasFields reports whether an object has all of some fields.
func (s schema) hasFields(keys ...string) bool {
	for _, key := range keys {
		if !s.field(key).exists() {
			return false
		}
	}
	return true
}

// fields yields the key and the schema of each field of an object.
func (s schema) fields() iter.Seq2[string, schema] {
	return func(yield func(string, schema) bool) {
		for key, field := range s.Get("properties").Fields() {
			if !yield(key, schema{Node: field}) {
				return
			}
		}
	}
}

// items returns the schema of a list's elements. A field without a type may be a list of anything.
func (s schema) items() schema {
	if s.isUntyped() && s.Get("type") == nil {
		return s
	}
	return schema{Node: s.Get("items")}
}

// mapValues returns the schema of the values of a map with arbitrary keys, such as labels. It
// returns the zero schema for any other type.
func (s schema) mapValues() schema {
	values := s.Get("additionalProperties")
	if values.Kind() != yamledit.Mapping || s.Get("properties").Len() > 0 {
		return schema{}
	}
	return schema{Node: values}
}

// requiresOnly reports whether an object is valid with no other field than key. Given "", it
// reports whether an empty object is.
func (s schema) requiresOnly(key string) bool {
	for _, required := range s.Get("required").Items() {
		if required.Text() != key {
			return false
		}
	}
	return true
}

// isUntyped reports whether the schema admits any fields and names none.
func (s schema) isUntyped() bool {
	if s.Get("x-kubernetes-preserve-unknown-fields").Text() != "true" {
		return false
	}
	return s.Get("properties").Len() == 0 && !s.hasType("array") && !s.hasType("string")
}

// validations returns the list of the schema's rules in the language CEL, or nil.
func (s schema) validations() *yamledit.Node { return s.Get("x-kubernetes-validations") }

// hasValidation reports whether the text of one of those rules matches an expression.
func (s schema) hasValidation(expression *regexp.Regexp) bool {
	for _, validation := range s.validations().Items() {
		if expression.MatchString(validation.Get("rule").Text()) {
			return true
		}
	}
	return false
}
