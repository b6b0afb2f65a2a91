package report

import (
	"cmp"
	"fmt"
	"strings"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Place is what a result is about. Every field is optional.
type Place struct {
	// Unit is the folder of the unit, where a command works on several.
	Unit     string
	Resource *resource.Resource
	// Field is a path in the resource, in the syntax of package fieldpath.
	Field string
	// Line is set where no field leads to the line, as for a syntax error. Read it through
	// [Place.LineInFile].
	Line int

	// Embedded, Container and Part are not printed with a result. They let the policy's ignore
	// list select a result as a component selects a container.
	Embedded        *resource.Resource
	Container, Part string
	// Image is the one that berth cannot edit here, for `berth explain`. It may come from a Secret.
	Image string
}

// Position is a line of a file. Line is 0 for a folder, or if the line is not known.
type Position struct {
	File string
	Line int
}

// String returns file:line, as compilers print it.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Position returns the place's file and its line there. It is the zero value if the file is not known.
func (p Place) Position() Position {
	if p.Resource == nil || p.Resource.File == "" {
		return Position{}
	}
	return Position{File: p.Resource.File, Line: p.LineInFile()}
}

// InFile returns the place of a file or a folder as a whole.
func InFile(path string) Place {
	return Place{Resource: &resource.Resource{Origin: resource.Origin{File: path}}}
}

// LineInFile returns the place's line in the file that it names, or 0 if that is not known.
//
// It is the line on which the field's value starts. If the file lacks the field, as it does when
// a patch or berth adds that, it is the line of the nearest parent that the file has. A chart's
// resource is in no file, and gets the line on which its HelmRelease chooses the chart. So does
// a HelmRelease as a whole.
//
// The line is looked up only here, so that a run which prints none pays nothing.
func (p Place) LineInFile() int {
	if p.Line != 0 || p.Resource == nil {
		return p.Line
	}
	if p.Resource.IsOfChart() {
		return chartOf(p.Resource.Release.Document).Line()
	}
	if p.Resource.Kind == "HelmRelease" && p.Field == "" {
		return chartOf(p.Resource.Document).Line()
	}
	return nearestValue(p.Resource.Document, p.Field).Line()
}

// ValueFromElsewhere returns the text of the place's field, unless the resource's file has the same
// there. Such a value comes from an overlay or a chart.
func (p Place) ValueFromElsewhere() string {
	if p.Resource == nil {
		return ""
	}
	value := nearestValue(p.Resource.Node, p.Field).Text()
	if value == nearestValue(p.Resource.Document, p.Field).Text() {
		return ""
	}
	return value
}

// HasInFile reports whether the place's field holds a text as it stands in the resource's file.
func (p Place) HasInFile(text string) bool {
	return strings.Contains(nearestValue(p.Resource.Document, p.Field).Text(), text)
}

// chartOf returns the value with which a HelmRelease chooses its chart, or else the whole document.
func chartOf(release *yamledit.Node) *yamledit.Node {
	spec := release.Get("spec")
	chart := spec.Get("chart").Get("spec")
	return cmp.Or(chart.Get("version"), chart.Get("chart"), spec.Get("chartRef"), release)
}

// nearestValue returns the value of a field or else of its nearest parent, which may be the document.
func nearestValue(document *yamledit.Node, field string) *yamledit.Node {
	// A document inside a string counts its lines from the start of that string.
	field, _, _ = strings.Cut(field, "[doc=")
	for field != "" {
		pattern, err := fieldpath.Parse(field)
		if err == nil && pattern.IsSingle() {
			found := pattern.Find(fieldpath.Root(document), nil)
			if len(found) > 0 && found[0].Node.Line() != 0 {
				return found[0].Node
			}
		}
		lastStep := max(strings.LastIndexAny(field, ".["), 0)
		field = field[:lastStep]
	}
	return document
}

// outerUnit returns the unit, unless the place's file lies in its folder and so tells it already.
func (p Place) outerUnit() string {
	if p.Resource != nil && strings.HasPrefix(p.Resource.File+"/", p.Unit+"/") {
		return ""
	}
	return p.Unit
}
