package config

// This file merges a policy with the one that its spec.extends names.

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// policiesNamed returns the policies among the items that have a name, or had it
// before kustomize gave them a prefix.
func policiesNamed(name string, items []*resource.Resource) []*resource.Resource {
	var found []*resource.Resource
	for _, r := range items {
		if r.Group == resource.Group && r.Kind == PolicyKind && slices.Contains(r.Names(), name) {
			found = append(found, r)
		}
	}
	return found
}

// loadFull reads a WorkloadPolicy, and merges in those that it extends.
func loadFull(doc *resource.Resource, items []*resource.Resource, results *report.Results) *WorkloadPolicy {
	return loadExtendedBy(doc, items, nil, results)
}

// loadExtendedBy is loadFull for a policy that others extend. If A extends B and B extends C, the
// children of C are A and B. findParent rejects a child as a parent, so a cycle ends the recursion.
func loadExtendedBy(doc *resource.Resource, items, children []*resource.Resource, results *report.Results) *WorkloadPolicy {
	p := &WorkloadPolicy{source: doc}
	reportMistakes(results, doc, strict.Decode(doc.Node, p))
	if p.Spec.Extends == "" {
		return p
	}

	children = append(children, doc)
	parent, err := findParent(p.Spec.Extends, items, children)
	if err != nil {
		results.Errorf(report.InvalidConfig, report.Place{Resource: doc, Field: "spec.extends"}, "%v", err)
		return p
	}
	p.parent = loadExtendedBy(parent, items, children, results)
	inherited := p.parent.Spec
	inherited.Admission = nil // Its file is made from the parent's own lock.
	inherit(reflect.ValueOf(&p.Spec).Elem(), reflect.ValueOf(inherited), doc.Node.Get("spec"))
	if p.Spec.ForcePullPolicy && p.Spec.PullPolicy == "" && !p.parent.Spec.ForcePullPolicy {
		results.Errorf(report.InvalidConfig, report.Place{Resource: doc, Field: "spec.forcePullPolicy"}, "there is nothing to force").
			Fix("set pullPolicy here or in the policy %q", p.Spec.Extends)
	}
	return p
}

// findParent returns the policy with a name that is none of the children, nor a copy of one.
func findParent(name string, items, children []*resource.Resource) (*resource.Resource, error) {
	var candidates []*resource.Resource
	for _, candidate := range policiesNamed(name, items) {
		isSame := func(child *resource.Resource) bool { return child.Name == candidate.Name && sameSpec(child, candidate) }
		if !slices.ContainsFunc(children, isSame) {
			candidates = append(candidates, candidate)
		}
	}
	if candidates == nil && policiesNamed(name, children) != nil {
		return nil, problem.Errorf("%q leads back to this policy", name).Fix("remove extends from one policy of the cycle")
	}
	if candidates == nil {
		return nil, problem.Errorf("there is no %s named %q", PolicyKind, name).
			Fix("put it in a berth.yaml in a folder above or, for the function, among its items, such as a kustomization's resources")
	}
	for _, other := range candidates[1:] {
		if !sameSpec(other, candidates[0]) {
			return nil, problem.Errorf("%d different policies are named %q", len(candidates), name).Fix("rename all but one")
		}
	}
	return candidates[0], nil
}

func sameSpec(a, b *resource.Resource) bool {
	return yamledit.Equal(a.Node.Get("spec"), b.Node.Get("spec"))
}

// inherit merges a parent's value into the child's. written is the YAML from which the child's
// value was decoded, or nil if the child leaves the field out.
//
// Lists are joined, with the child's entries first. Maps and structs merge key by key. For all
// else, the child's value wins if the child has one.
func inherit(child, parent reflect.Value, written *yamledit.Node) {
	if written == nil || written.Kind() == yamledit.Null {
		child.Set(parent)
		return
	}
	if child.Kind() == reflect.Slice {
		child.Set(reflect.AppendSlice(child, parent))
		return
	}
	if written.Kind() != yamledit.Mapping || parent.IsZero() {
		return
	}
	switch child.Kind() {
	case reflect.Pointer:
		if !child.IsNil() {
			inherit(child.Elem(), parent.Elem(), written)
		}
	case reflect.Map:
		inheritEntries(child, parent)
	case reflect.Struct:
		inheritFields(child, parent, written)
	}
}

func inheritEntries(child, parent reflect.Value) {
	if child.IsNil() {
		return // The map could not be read.
	}
	for key, value := range parent.Seq2() {
		if !child.MapIndex(key).IsValid() {
			child.SetMapIndex(key, value)
		}
	}
}

func inheritFields(child, parent reflect.Value, written *yamledit.Node) {
	for i := range child.NumField() {
		field := child.Type().Field(i)
		if field.Anonymous { // Its fields are written among those of the struct that embeds it.
			inherit(child.Field(i), parent.Field(i), written)
			continue
		}
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inherit(child.Field(i), parent.Field(i), written.Get(key))
	}
}

// listEntry matches a path such as spec.components[3].select, and captures components, 3 and .select.
var listEntry = regexp.MustCompile(`^spec\.(\w+)\[(\d+)\](.*)`)

// Place returns a field of the policy, for a result. An entry that the policy has
// inherited, such as spec.components[3], is placed in the policy that declares it. If this policy
// declares two components, that entry is spec.components[1] of its parent.
func (p *WorkloadPolicy) Place(field string) report.Place {
	here := report.Place{Resource: p.source, Field: field}
	if p.parent == nil {
		return here
	}
	match := listEntry.FindStringSubmatch(field)
	if match == nil {
		return here
	}
	list, rest := match[1], match[3]
	position, _ := strconv.Atoi(match[2]) // The group matches only digits.
	declared := p.source.Node.Get("spec").Get(list).Len()
	if position < declared {
		return here
	}
	return p.parent.Place(fmt.Sprintf("spec.%s[%d]%s", list, position-declared, rest))
}

// Documents returns the policy's own document, and then those of the policies that
// it extends. The first is nil for the default policy.
func (p *WorkloadPolicy) Documents() []*resource.Resource {
	if p == nil {
		return nil
	}
	return append([]*resource.Resource{p.source}, p.parent.Documents()...)
}

// File returns the path of the policy's own document, or "" if it has none.
func (p *WorkloadPolicy) File() string {
	if p.source == nil {
		return ""
	}
	return p.source.File
}
