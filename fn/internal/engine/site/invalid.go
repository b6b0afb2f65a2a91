package site

import (
	"slices"

	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// This file checks that values have the YAML kind that a description expects. It lists the others
// in Workload.Invalid, as it would the string in "containers: nginx".

// expect reports whether the value at a place has the wanted kind, where a scalar must be a
// string. If not, it lists the value as invalid, unless it is absent or null.
func (s *search) expect(at *fieldpath.Path, want yamledit.Kind) bool {
	ok := at.Node.Kind() == want
	if want == yamledit.Scalar {
		ok = at.Node.IsString()
	}
	if !ok && at.IsSet() {
		s.addWrongKind(at, want)
	}
	return ok
}

// addObstacle lists a value that a pattern could not enter as invalid, unless it is null. It is a
// fieldpath.Obstacle.
func (s *search) addObstacle(at *fieldpath.Path, want yamledit.Kind) { s.expect(at, want) }

func (s *search) addWrongKind(at *fieldpath.Path, want yamledit.Kind) {
	s.addInvalid(InvalidValue{At: at, Want: want})
}

// addInvalid lists an invalid value, unless another path has led to it before.
func (s *search) addInvalid(v InvalidValue) {
	isKnown := slices.ContainsFunc(s.Invalid, func(known InvalidValue) bool { return known.At.Equal(v.At) })
	if !isKnown {
		collect(s, &s.Invalid, v)
	}
}

// expectAll returns the values of the wanted kind that some patterns lead to, and lists the
// others as invalid.
func (s *search) expectAll(from *fieldpath.Path, want yamledit.Kind, patterns ...fieldpath.Pattern) []*fieldpath.Path {
	var found []*fieldpath.Path
	for _, p := range patterns {
		if !p.IsZero() {
			found = append(found, p.Find(from, s.addObstacle)...)
		}
	}
	return slices.DeleteFunc(found, func(at *fieldpath.Path) bool { return !s.expect(at, want) })
}

// expectMaps returns the elements of a list of maps, and lists anything else there as invalid.
func (s *search) expectMaps(list *fieldpath.Path) []*fieldpath.Path {
	if !s.expect(list, yamledit.Sequence) {
		return nil
	}
	return slices.DeleteFunc(list.Items(), func(at *fieldpath.Path) bool { return !s.expect(at, yamledit.Mapping) })
}
