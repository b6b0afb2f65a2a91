package patch

import (
	"maps"
	"slices"
)

// section is a part of one resource's patch that can run by itself: the edits
// inside one list, such as containers, or those outside any list. Resources with
// an equal section share a patch, because each patch slows the whole build down.
type section struct {
	change int
	// purpose goes into the name of the transformer.
	purpose    string
	operations []operation
	// unnamed does the same without testing the elements' names. It is set only if
	// every element of the list gets the same edits, so that their order does not matter.
	unnamed []operation
}

// testedSections splits the edits of a resource into sections that test what they change.
func testedSections(change int, edits []Edit) []section {
	byList := map[string][]Edit{}
	for _, e := range edits {
		list := outermostList(e.place)
		byList[list] = append(byList[list], e)
	}
	var sections []section
	for _, list := range slices.Sorted(maps.Keys(byList)) {
		inList := byList[list]
		sections = append(sections, section{
			change:     change,
			purpose:    inList[0].At.Field(),
			operations: namedOperations(inList),
			unnamed:    unnamedOperations(inList),
		})
	}
	return sections
}

// untestedSections puts all edits of a resource into one section that tests nothing.
func untestedSections(change int, edits []Edit) []section {
	s := section{change: change}
	for _, e := range edits {
		s.operations = append(s.operations, e.operation())
	}
	return []section{s}
}

// outermostList returns the pointer of the first list that a place is inside, or "".
func outermostList(p *place) string {
	elements := p.elements()
	if elements == nil {
		return ""
	}
	return elements[0].parent.pointer()
}

// namedOperations returns the steps of edits, with tests of the elements on their paths.
func namedOperations(edits []Edit) []operation {
	var operations []operation
	tested := map[*place]bool{}
	for _, e := range edits {
		for _, element := range e.place.elements() {
			// An element that is itself replaced gets a test of its whole value instead.
			if !tested[element] && element != e.place {
				tested[element] = true
				operations = append(operations, identityTests(element)...)
			}
		}
		operations = append(operations, e.testedOperations()...)
	}
	return operations
}

// unnamedOperations returns the steps of the edits inside one list, with a test of its length in
// place of those of its elements. It returns nil unless the edits add the same to each element.
func unnamedOperations(edits []Edit) []operation {
	if !addSameToEachElement(edits) {
		return nil
	}
	element := edits[0].place.parent
	operations := lengthTest(element.parent)
	for _, e := range edits {
		operations = append(operations, e.testedOperations()...)
	}
	return operations
}

func addSameToEachElement(edits []Edit) bool {
	added := map[*place]string{} // the new fields of each element, as text
	for _, e := range edits {
		elements := e.place.elements()
		isFieldOfElement := len(elements) == 1 && e.place.parent == elements[0]
		if !isFieldOfElement || e.At.IsSet() {
			return false
		}
		added[elements[0]] += e.place.key + ": " + e.Value.JSON() + "\n"
	}
	first := edits[0].place.parent
	for _, fields := range added {
		if fields != added[first] {
			return false
		}
	}
	list := first.parent.at.Node
	return len(added) == list.Len()
}
