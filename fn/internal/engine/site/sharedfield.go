package site

// Several pods or containers can have a Field for the same place. Two descriptions can lead
// there, and so can a description and the search by shape. This file makes such Fields equal.
// Otherwise berth would write a value through one Field, and warn through the other that it has
// withheld that value.

// reconcileSharedFields replaces all Fields for one place with the one of highest precedence.
func (s *search) reconcileSharedFields() {
	if len(s.Pods) < 2 {
		return
	}
	s.nameImagelessTemplates()

	var fields []*Field
	for _, field := range s.podFields {
		fields = append(fields, field)
	}
	for _, c := range s.Containers {
		if c.PullPolicy.isSupported() {
			fields = append(fields, &c.PullPolicy)
		}
	}

	winners := map[string]*Field{}
	for _, field := range fields {
		place := field.At.ID()
		if winners[place] == nil || field.precedence() > winners[place].precedence() {
			winners[place] = field
		}
	}
	for _, field := range fields {
		*field = *winners[field.At.ID()]
	}
}

// nameImagelessTemplates deals with the pod templates that name no image. A description may have a
// part, a named piece of the resource, whose settings are in the same pod spec. The template then
// takes on that part's name and parent, so that a selector chooses or excludes both.
func (s *search) nameImagelessTemplates() {
	for _, template := range s.Pods {
		if !template.tolerations().isInImagelessTemplate() {
			continue
		}
		for p, field := range s.podFields {
			if p != template && p.isPart() && field.At.Parent().Equal(template.At) {
				template.Part = p.Part
				template.Spec = p.Spec
				template.Parent = p.Parent
				break
			}
		}
	}
}

// isInImagelessTemplate reports whether the field is withheld because its pod spec names no image.
func (f *Field) isInImagelessTemplate() bool { return f.Withheld == errImagelessTemplate }

// precedence says which of the Fields for one place wins: the one with the highest. That a template
// without an image must not be edited is only a guess, so it yields to any description. Among
// descriptions, the one that withholds most wins.
type precedence int

const (
	withheldOnAGuess precedence = iota
	writable
	writableWithBuiltIns
	oneValueWithheld
	allWithheld
)

func (f *Field) precedence() precedence {
	switch {
	case f.isInImagelessTemplate():
		return withheldOnAGuess
	case !f.isWithheld() && f.BuiltIn == nil:
		return writable
	case !f.isWithheld():
		return writableWithBuiltIns
	case f.OnlyValue != "":
		return oneValueWithheld
	}
	return allWithheld
}
