package workspace

import (
	"slices"
	"sync"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/command/explain"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/render"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// ToExplain returns what is known of the units under the paths, after InspectFiles.
func (w *Workspace) ToExplain() []explain.Unit {
	origins := sync.OnceValue(w.originsInPlainBuilds)
	withFile := func(r *resource.Resource) *resource.Resource {
		if r == nil || r.File != "" {
			return r
		}
		return withOrigin(r, origins())
	}
	var units []explain.Unit
	for _, u := range w.units {
		if u.role == asked && u.engine != nil {
			units = append(units, w.toExplain(u, withFile))
		}
	}
	return units
}

func (w *Workspace) toExplain(u *Unit, withFile func(*resource.Resource) *resource.Resource) explain.Unit {
	withheld, excused := u.judge(u.withheld)
	e := explain.Unit{
		Folder:   u.name,
		Policy:   u.engine.Policy(),
		Images:   u.images(),
		Results:  slices.Concat(u.allResults(false), u.allIgnored(), withheld, excused).Distinct(),
		IsBuilt:  HasBuilds(u),
		IsPiped:  slices.Equal(w.options.Paths, []string{render.Stdin}),
		WithFile: withFile,
	}
	if u.policy.admission != nil {
		e.Admission = u.policy.admission.Path
	}
	for _, in := range u.inputs {
		if !in.repeats && !u.isAdmission {
			e.Resources = append(e.Resources, in.items...)
			e.Edits = append(e.Edits, in.out.Edits...)
		}
	}
	if w.IsRepository() {
		for _, to := range u.found.Destinations(nil) {
			if to.Deployer != nil {
				e.Deployers = append(e.Deployers, to.Deployer)
			}
		}
	}

	a := annotator{units: map[string]*Unit{u.name: u}}
	e.WhereTagIsSet = func(image engine.Image) report.Position {
		r := report.Result{Place: image.Place}
		r.Resource = withFile(r.Resource)
		r.ValueInChart = image.Authored
		isInOwnFile := r.Resource.Release == nil && r.HasInFile(image.Authored)
		if isInOwnFile {
			return report.Position{}
		}
		r.Resource = r.Resource.Outermost()
		return whereTagIsSet(r, slices.Concat(e.Deployers, a.customizationsOf(r)))
	}
	return e
}
