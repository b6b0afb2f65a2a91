package site

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Immutable is a resource that a cluster does not let change, or only in some fields, as a Job.
type Immutable struct {
	Resource *resource.Resource
	At       *fieldpath.Path
	// Why says what the cluster refuses, and what to do about it.
	Why *problem.Error
	// Except holds the paths of the values that may change, and of the lists that may gain
	// entries. They are spelled by fieldpath.Path.General, as in spec.containers[].image.
	Except map[string]bool
}

// Holder returns the resource whose field is at a place: the outermost one, or one that is
// wrapped in it. Resources in text do not count, since they are templates for new ones.
func Holder(at *fieldpath.Path) *fieldpath.Path {
	// If the path leads into text, start from the outermost string on it.
	for up := at.Parent(); up != nil; up = up.Parent() {
		if up.Node.IsString() {
			at = up
		}
	}
	return enclosingResource(at)
}

// Immutable returns what a cluster refuses to change in the resource at a place, or nil.
func (f *Finder) Immutable(r *resource.Resource, at *fieldpath.Path) *Immutable {
	kinds, _ := f.kindsOf(r)
	for _, k := range kinds {
		if k.Immutable != nil && isInForce(k.Immutable, at) {
			return &Immutable{
				Resource: r,
				At:       at,
				Why:      readReason(k.Immutable.Why),
				Except:   changeablePaths(k.Immutable, at),
			}
		}
	}
	return nil
}

// isInForce reports whether a rule applies to the resource at a place. A rule with
// "when: immutable" applies to a ConfigMap that has "immutable: true", but not "immutable: false".
func isInForce(rule *config.Immutability, at *fieldpath.Path) bool {
	if rule.When.IsZero() {
		return true
	}
	for _, condition := range placesOf(rule.When, at) {
		if condition.IsSet() && condition.Node.Text() != "false" {
			return true
		}
	}
	return false
}

// changeablePaths returns Immutable.Except for the resource at a place.
func changeablePaths(rule *config.Immutability, at *fieldpath.Path) map[string]bool {
	paths := map[string]bool{}
	for _, pattern := range rule.Except {
		for _, place := range placesOf(pattern, at) {
			paths[place.General()] = true
		}
		if pattern.IsKeys() {
			// The field counts even if it is absent, since berth may be about to create it.
			paths[pattern.Follow(at).General()] = true
		}
	}
	return paths
}
