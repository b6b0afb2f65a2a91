package plan

// A Kptfile lists the functions that kpt runs on a package, in their order:
//
//	pipeline:
//	  mutators:
//	    - {exec: berth, configPath: base.yaml}
//	    - {exec: berth, configPath: overlay.yaml}
//
// This file reads from it which policies run after this one, and which functions have no digest.

import (
	"path"
	"slices"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// policiesAfter returns the names of the function configs that a Kptfile among the items runs
// after a policy. It returns nil if policy is nil.
func policiesAfter(policy *resource.Resource, items []*resource.Resource) []string {
	if policy == nil {
		return nil
	}
	var later []string
	for _, r := range items {
		if !r.IsKptfile() {
			continue
		}
		names := configNames(r, append([]*resource.Resource{policy}, items...))
		if i := slices.Index(names, policy.Name); i >= 0 {
			later = append(later, names[i+1:]...)
		}
	}
	return later
}

// configNames returns the names of the configs of a Kptfile's mutators, in their order.
func configNames(kptfile *resource.Resource, items []*resource.Resource) []string {
	var names []string
	for _, mutator := range kptfile.Node.Get("pipeline").Get("mutators").Items() {
		file := path.Join(path.Dir(kptfile.File), fieldpath.Text(mutator.Get("configPath")))
		if i := slices.IndexFunc(items, func(r *resource.Resource) bool { return r.File == file }); i >= 0 {
			names = append(names, items[i].Name)
		}
	}
	return names
}

// UnpinnedFunctions returns a Skipped note for each function image in a Kptfile that has no digest. It
// returns nil for any other resource.
func UnpinnedFunctions(r *resource.Resource) report.Results {
	if !r.IsKptfile() {
		return nil
	}
	var results report.Results
	pipeline := fieldpath.Root(r.Node).Key("pipeline")
	for _, function := range append(pipeline.Key("mutators").Items(), pipeline.Key("validators").Items()...) {
		at := function.Key("image")
		image := fieldpath.Text(at.Node)
		if image != "" && imageref.Split(image).Digest == "" {
			results.Infof(report.Skipped, report.Place{Resource: r, Field: at.String()},
				"%s is a function that kpt runs, so berth does not pin it", imageref.Quote(image)).
				Fix("add its digest by hand for a repeatable render")
		}
	}
	return results
}
