package config

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"

	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/textindex"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Selector chooses resources as a kustomize patch target does, and containers
// or parts within them. All fields that are given must match.
type Selector struct {
	// Group is a regular expression that must match the entire API group.
	Group Regexp `json:"group"`
	// Version is a regular expression that must match the entire API version.
	Version Regexp `json:"version"`
	// Kind is a regular expression that must match the entire kind.
	Kind Regexp `json:"kind"`
	// Name is a regular expression that must match the entire name. A name from before
	// kustomize's namePrefix or nameSuffix matches too.
	Name Regexp `json:"name"`
	// Namespace is a regular expression that must match the entire namespace.
	Namespace Regexp `json:"namespace"`
	// LabelSelector is matched against the resource's own labels, in kubectl's syntax.
	LabelSelector LabelSelector `json:"labelSelector"`
	// AnnotationSelector is the same for its annotations.
	AnnotationSelector LabelSelector `json:"annotationSelector"`
	// Container is a regular expression that must match a container's entire name. It narrows
	// image rules and the pull policy to those containers, and the other
	// settings to their pods.
	Container Regexp `json:"container"`
	// Part is a regular expression that must match the entire name of a part of a custom
	// resource, such as the relay of a KubeArmorConfig.
	Part Regexp `json:"part"`
}

// Selects reports whether the selector matches r, leaving Container and Part
// aside. A nil selector matches everything. A selector that matches a HelmRelease also
// matches the resources of its chart. A resource has to match as every cluster gets it.
func (s *Selector) Selects(r *resource.Resource) bool {
	if s == nil {
		return true
	}
	return s.matchesEverywhere(r) || r.Release != nil && s.Selects(r.Release)
}

func (s *Selector) matchesEverywhere(r *resource.Resource) bool {
	if r.Applied == nil {
		return s.matches(r)
	}
	return !slices.ContainsFunc(r.Applied, func(applied *resource.Resource) bool { return !s.matches(applied) })
}

// SelectsInPart reports whether the selector matches r as only some clusters get it, or may match it once
// a variable that berth does not know is filled in.
func (s *Selector) SelectsInPart(r *resource.Resource) bool {
	if !r.VariesByCluster() || s.Selects(r) {
		return false
	}
	return slices.ContainsFunc(r.Applied, s.mayMatch) || r.Release != nil && s.SelectsInPart(r.Release)
}

func (s *Selector) matches(r *resource.Resource) bool {
	return s.matchesKind(r) && s.matchesName(r) && s.matchesNamespace(r) && s.matchesLabels(r)
}

func (s *Selector) mayMatch(r *resource.Resource) bool {
	isOpen := func(text string) bool { return r.Unfilled != nil && strings.Contains(text, "${") }
	return s.matchesKind(r) && (isOpen(r.Name) || s.matchesName(r)) && (isOpen(r.Namespace) || s.matchesNamespace(r)) && s.matchesLabels(r)
}

func (s *Selector) matchesKind(r *resource.Resource) bool {
	return s.Kind.matches(r.Kind) && s.Group.matches(r.Group) && s.Version.matches(r.Version)
}

func (s *Selector) matchesName(r *resource.Resource) bool {
	return s.Name.matches(r.Name) || slices.ContainsFunc(r.Former.Names, s.Name.matches)
}

func (s *Selector) matchesNamespace(r *resource.Resource) bool {
	return s.Namespace.matches(r.EffectiveNamespace()) || slices.ContainsFunc(r.Former.Namespaces, s.Namespace.matches)
}

func (s *Selector) matchesLabels(r *resource.Resource) bool {
	return s.LabelSelector.matches(r.Labels) && s.AnnotationSelector.matches(r.Annotations)
}

// SelectsNames reports whether the selector's Part and Container match these names.
func (s *Selector) SelectsNames(part, container string) bool {
	if s == nil {
		return true
	}
	return s.Part.matchesName(part) && s.Container.matchesName(container)
}

// NamesKind reports whether the selector has a kind.
func (s *Selector) NamesKind() bool { return s != nil && s.Kind.isSet() }

// Narrows reports whether the selector names a container or a part.
func (s *Selector) Narrows() bool {
	if s == nil {
		return false
	}
	return s.Container.isSet() || s.Part.isSet()
}

// OnPods returns the expressions for the namespace and the container, of which one may be empty. It reports
// false if the selector has any other field, which a Pod does not show of its workload, or has neither.
func (s *Selector) OnPods() (namespace, container string, ok bool) {
	if s == nil || !s.Namespace.isSet() && !s.Container.isSet() {
		return "", "", false
	}
	hasOther := slices.ContainsFunc([]Regexp{s.Group, s.Version, s.Kind, s.Name, s.Part}, Regexp.isSet)
	return s.Namespace.anchored(), s.Container.anchored(), !hasOther && s.LabelSelector.selector == nil && s.AnnotationSelector.selector == nil
}

// Regexp is a regular expression that is anchored at both ends. The zero value
// matches everything.
type Regexp struct {
	re *regexp.Regexp
	// demands is text that must occur in any match. SelectorList indexes selectors by it.
	demands []textindex.Demand
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Regexp) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	bare, err := syntax.Parse(string(text), syntax.Perl)
	if err != nil {
		return notARegexp(text, err)
	}
	anchored, err := regexp.Compile("^(?:" + string(text) + ")$")
	if err != nil {
		return notARegexp(text, err)
	}
	*r = Regexp{re: anchored, demands: textindex.Demands(bare)}
	return nil
}

func notARegexp(text []byte, err error) error {
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return problem.Errorf("%q is not a regular expression (%s)", text, bad.Code).Fix("write .* for any characters")
	}
	return err
}

// isSet reports whether the selector gives this field.
func (r Regexp) isSet() bool { return r.re != nil }

func (r Regexp) anchored() string {
	if !r.isSet() {
		return ""
	}
	return r.re.String()
}

func (r Regexp) matches(s string) bool { return !r.isSet() || r.re.MatchString(s) }

// matchesName is like matches, but an empty name matches only the zero Regexp. So part: ".*"
// does not select a Deployment, which has no parts.
func (r Regexp) matchesName(s string) bool {
	if !r.isSet() {
		return true
	}
	return s != "" && r.re.MatchString(s)
}

// LabelSelector is a Kubernetes label selector. The zero value matches everything.
type LabelSelector struct{ selector labels.Selector }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *LabelSelector) UnmarshalText(text []byte) error {
	selector, err := labels.Parse(string(text))
	if err != nil {
		return fmt.Errorf("not a selector such as app=web,tier!=db: %w", err)
	}
	l.selector = selector
	return nil
}

func (l LabelSelector) matches(s resource.Strings) bool {
	return l.selector == nil || l.selector.Matches(s)
}

// demands returns text that must occur among the key=value pairs of any resource that matches,
// such as "app=web". SelectorList indexes selectors by it.
func (l LabelSelector) demands() []textindex.Demand {
	if l.selector == nil {
		return nil
	}
	requirements, _ := l.selector.Requirements()
	var demands []textindex.Demand
	for _, r := range requirements {
		switch r.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			var either textindex.Demand
			for _, value := range r.ValuesUnsorted() {
				either = append(either, r.Key()+"="+value)
			}
			demands = append(demands, either)
		case selection.Exists:
			demands = append(demands, textindex.Demand{r.Key() + "="})
		}
	}
	return demands
}

// pairs returns each label or annotation as key=value. Values are cut to the greatest length
// that a selector can name.
func pairs(s resource.Strings) []string {
	var pairs []string
	for key, value := range s.All() {
		pairs = append(pairs, key+"="+value[:min(len(value), validation.LabelValueMaxLength)])
	}
	return pairs
}

// SelectorList is an ordered list of selectors that is quick to search however
// long it is. The zero value is empty.
type SelectorList struct {
	selectors []*Selector
	index     textindex.Index
}

// Add appends a selector.
func (l *SelectorList) Add(s *Selector) {
	var demands []textindex.Demand
	if s != nil {
		demands = slices.Concat(s.Name.demands, s.Container.demands, s.Namespace.demands, s.Kind.demands, s.Group.demands,
			s.LabelSelector.demands(), s.AnnotationSelector.demands())
	}
	l.index.Add(len(l.selectors), demands...)
	l.selectors = append(l.selectors, s)
}

// Matching returns the positions of the selectors that select r, in ascending order. It may
// omit a selector whose container matches none of the given names.
func (l *SelectorList) Matching(r *resource.Resource, containers []string) []int {
	if len(l.selectors) == 0 {
		return nil
	}
	subjects := containers // These are all the texts that a selector could match.
	for selectable := r; selectable != nil; selectable = selectable.Release {
		subjects = withTextsOf(selectable, subjects)
		for _, applied := range selectable.Applied {
			subjects = withTextsOf(applied, subjects)
		}
	}
	return slices.DeleteFunc(l.index.Candidates(subjects...), func(i int) bool { return !l.selectors[i].Selects(r) })
}

func withTextsOf(r *resource.Resource, texts []string) []string {
	return slices.Concat(texts, r.Names(), []string{r.Kind, r.Group, r.EffectiveNamespace()}, r.Former.Namespaces, pairs(r.Labels), pairs(r.Annotations))
}
