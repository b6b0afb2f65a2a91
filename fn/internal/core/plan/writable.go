package plan

import (
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

func (w *workload) reportInvalidValues() {
	for _, f := range w.Invalid {
		if f.Limit == nil {
			w.wrongKind(f)
			continue
		}
		w.plan.Results.Errorf(report.InvalidResource, w.place(f.At, nil),
			"holds text that berth cannot search (%v): simplify it, or have berth pass the resource over with %s: \"false\"", f.Limit, enabledMarker)
	}
}

func (w *workload) wrongKind(v site.InvalidValue) {
	// A null cannot contain an image that berth would miss, and a resource inside another may
	// be a template that is not yet valid. Both are only warnings.
	at, want := v.At, v.Want
	severity := report.Error
	if !at.IsSet() || v.Wrapped || w.Resource != w.plan.resource {
		severity = report.Warning
	}
	wanted, found := want.String(), at.Node.Kind().String()
	if want == yamledit.Scalar {
		wanted = "a string"
	}
	switch {
	case at.Node.IsString():
		found = "a string"
	case at.Node.Kind() == yamledit.Scalar && want == yamledit.Scalar:
		found = "the unquoted " + at.Node.Text()
	case at.Node.Kind() == yamledit.Scalar:
		found = "a single value" // What stands in place of a pod setting may come from a Secret.
	}
	w.plan.Results.Addf(severity, report.InvalidResource, w.place(at, nil),
		"must be %s, not %s: correct it, or have berth pass the resource over with %s: \"false\"", wanted, found, enabledMarker)
}

// writable reports whether a value of some kind can go at a place.
func (w *workload) writable(at *fieldpath.Path, kind yamledit.Kind) bool {
	obstacle, want := fieldpath.CanCreate(at, kind)
	if obstacle == nil && kind == yamledit.Scalar && at.IsSet() && !at.Node.IsString() {
		obstacle = at
	}
	if obstacle != nil {
		w.wrongKind(site.InvalidValue{At: obstacle, Want: want})
	}
	return obstacle == nil
}
