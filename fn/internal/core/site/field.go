package site

import "berth.fn/berth/fn/internal/api/config"

// Refuses returns why a value must not be written to the field, or "" if it may be.
func (f *Field) Refuses(value string) string {
	if f.OnlyValue != "" && f.OnlyValue != value {
		return ""
	}
	return f.Withheld
}

func (f *Field) hasEntries() bool { return f.At != nil && f.At.Node.Len() > 0 }

// agreeOnFields gives the pods and containers that share a field one verdict on it. Two
// descriptions can lead to the same place, and so can a description and the search by shape.
// One of them would otherwise write what the other reports as withheld.
func (s *search) agreeOnFields() {
	if len(s.Pods) < 2 {
		return
	}
	s.nameOverlays()
	var fields []*Field
	for _, p := range s.Pods {
		for _, setting := range config.PodSettings {
			fields = append(fields, p.Fields.Of(setting.Name))
		}
	}
	for _, c := range s.Containers {
		fields = append(fields, &c.PullPolicy)
	}

	verdicts := map[string]*Field{}
	for _, f := range fields {
		if f.At == nil {
			continue
		}
		known := verdicts[f.At.ID()]
		if known == nil || f.weight() > known.weight() {
			verdicts[f.At.ID()] = f
		}
	}
	for _, f := range fields {
		if f.At != nil {
			*f = *verdicts[f.At.ID()]
		}
	}
}

// nameOverlays makes each overlay the part that a description has at the same place, so that a
// selector chooses or excludes both.
func (s *search) nameOverlays() {
	for _, p := range s.Pods {
		if p.Fields.Of(config.Tolerations).Withheld != overlay {
			continue
		}
		for part, f := range s.podFields {
			if part != p && part.Spec != nil && f.At.Parent().Equal(p.At) {
				p.Part, p.Spec, p.Parent = part.Part, part.Spec, part.Parent
				break
			}
		}
	}
}

// weight orders the verdicts on one field. The guess that a template is an overlay yields to any
// description, and among those the most careful one wins.
func (f *Field) weight() int {
	switch {
	case f.Withheld == overlay:
		return 0
	case f.Withheld == "" && f.BuiltIn == nil:
		return 1
	case f.Withheld == "":
		return 2
	case f.OnlyValue != "":
		return 3
	}
	return 4
}
