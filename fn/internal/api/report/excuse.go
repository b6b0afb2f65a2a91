package report

// This file writes the entries of the policy's ignore list that berth offers. It offers one for each
// warning that the gate or `strict` has turned into an error:
//
//	{reason: ImplicitImage, cause: Plugin, select: {kind: Application, namespace: argocd, name: shop}}

import (
	"regexp"
	"slices"

	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// IgnoreEntry returns the narrowest entry that matches a cause at a place, as YAML on one line.
func IgnoreEntry(cause Cause, at Place) string {
	return printableFlow(ignoreEntry(cause, at.selector()))
}

func ignoreEntry(cause Cause, selector []yamledit.Field) *yamledit.Node {
	entry := []yamledit.Field{
		{Key: "reason", Value: yamledit.String(string(cause.Reason))},
		{Key: "cause", Value: yamledit.String(cause.Name)},
	}
	if len(selector) > 0 {
		entry = append(entry, yamledit.Field{Key: "select", Value: yamledit.Map(selector...)})
	}
	return yamledit.Map(entry...)
}

// selector returns the fields of the narrowest selector that matches a place and shows no Secret.
// There are none for a file or a folder, which no selector can name.
func (p Place) selector() []yamledit.Field {
	shown := p.Shown()
	var fields []yamledit.Field
	add := func(key, pattern string) {
		if pattern != "" {
			fields = append(fields, yamledit.Field{Key: key, Value: yamledit.String(pattern)})
		}
	}
	if r := p.selectable(); r != nil {
		add("kind", regexp.QuoteMeta(r.Kind))
		add("namespace", regexp.QuoteMeta(r.Namespace))
		add("name", r.NamePattern())
	}
	if shown.Part == p.Part {
		add("part", regexp.QuoteMeta(p.Part))
	}
	if shown.Container == p.Container {
		add("container", regexp.QuoteMeta(p.Container))
	}
	return fields
}

// selectable returns the innermost resource at a place whose name may be shown, or nil.
func (p Place) selectable() *resource.Resource {
	if p.Resource == nil {
		return nil
	}
	shown := p.Shown()
	switch {
	case p.Embedded != nil && p.Embedded.Name != "" && shown.Embedded.String() == p.Embedded.String():
		return p.Embedded
	case shown.Resource.String() == p.Resource.String():
		return p.Resource
	default:
		return p.Resource.Release
	}
}

// canBeExcused reports whether a result is an error that an entry of the ignore list would take away.
func (r Result) canBeExcused() bool { return r.Severity == Error && r.wasMild }

// excuse is an entry that is offered.
type excuse struct {
	entry *yamledit.Node
	// places is how many entries this one stands for, if they are too many to list.
	places int
}

// excuses returns the entries that excuse all results that can be excused. Those of a cause that
// would need many become one, which selects by what they have in common.
func (rs Results) excuses() []excuse {
	var causes []Cause
	selectorsOf := map[Cause][][]yamledit.Field{}
	seen := map[string]bool{}
	for _, r := range rs.filter(Result.canBeExcused) {
		cause, selector := r.tags(), r.selector()
		id := ignoreEntry(cause, selector).JSON()
		if seen[id] {
			continue
		}
		seen[id] = true
		if selectorsOf[cause] == nil {
			causes = append(causes, cause)
		}
		selectorsOf[cause] = append(selectorsOf[cause], selector)
	}

	var excuses []excuse
	for _, cause := range causes {
		selectors := selectorsOf[cause]
		if len(selectors) > fewOfOneCause {
			excuses = append(excuses, excuse{entry: ignoreEntry(cause, commonFields(selectors)), places: len(selectors)})
			continue
		}
		for _, selector := range selectors {
			// An entry that a wider one makes needless would excuse nothing, which is a warning.
			isWider := func(other []yamledit.Field) bool {
				return len(other) < len(selector) && len(commonFields([][]yamledit.Field{other, selector})) == len(other)
			}
			if !slices.ContainsFunc(selectors, isWider) {
				excuses = append(excuses, excuse{entry: ignoreEntry(cause, selector)})
			}
		}
	}
	return excuses
}

// commonFields returns the fields that are the same in all of some selectors.
func commonFields(selectors [][]yamledit.Field) []yamledit.Field {
	common := slices.Clone(selectors[0])
	for _, selector := range selectors[1:] {
		other := yamledit.Map(selector...)
		common = slices.DeleteFunc(common, func(f yamledit.Field) bool { return !yamledit.Equal(f.Value, other.Get(f.Key)) })
	}
	return common
}
