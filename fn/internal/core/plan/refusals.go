package plan

import (
	"fmt"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// refusals decides whether a setting may be written to a field of a workload, and warns where it
// may not. The edit and the warning follow from the one answer, so they cannot disagree.
type refusals struct {
	w       *workload
	setting config.Setting
	granted []*source
	refused []refusal
}

type refusal struct {
	*source
	place report.Place
	// why is empty if there is no such field.
	why string
}

// allows reports whether a source can write a value to the field of a part, and notes the answer.
// holder is the place to name if there is no field.
func (r *refusals) allows(s *source, f site.Field, part string, holder *fieldpath.Path, value string) bool {
	why := f.Refuses(value)
	if f.At != nil && why == "" {
		r.granted = append(r.granted, s)
		return true
	}
	// A setting in the spec is meant for every kind that supports it. So it gets a warning only
	// for a pod setting that is held back because berth knows too little.
	isDoubtful := r.w.Undescribed && why != "" && r.setting != config.PullPolicy || why == unseenDefaults
	if s.component == nil && !isDoubtful {
		return false
	}
	if f.At != nil {
		holder = f.At
	}
	refused := refusal{source: s, place: r.w.place(holder, nil), why: why}
	refused.place.Part = part
	isRepeated := slices.ContainsFunc(r.refused, func(o refusal) bool {
		return o.source == s && o.why == why && (s.component != nil || o.place.Field == refused.place.Field)
	})
	if !isRepeated {
		r.refused = append(r.refused, refused)
	}
	return false
}

func (r *refusals) report() {
	for _, o := range r.refused {
		if o.why == "" {
			if slices.Contains(r.granted, o.source) {
				continue
			}
			o.why = "the kind has no such field, so leave it out of the component, or describe the field in the policy's kinds"
		}
		who := "the policy"
		if o.component != nil {
			who = fmt.Sprintf("the component %q", o.component.Name)
		}
		r.w.plan.Results.Warnf(report.Unsupported, o.place, "%s cannot set %s here: %s", who, r.setting, o.why)
	}
}
