package workspace

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/engine"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/source/files"
	"berth.fn/berth/fn/internal/source/repository"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// passOverConfigs takes the documents that may configure another tool out of a folder that no
// deployer takes. Nothing but their content says that such files are manifests.
func (w *Workspace) passOverConfigs(u *unit) {
	if u.found.Files == nil || u.found.HasDeployer || u.found.IsPackage || u.role != asked {
		return
	}
	finder := site.NewFinder(&u.engine.Policy().Spec).WithCRDs(w.crdsFor(u))
	for _, f := range u.found.Files {
		f.Resources = slices.DeleteFunc(slices.Clone(f.Resources), func(r *resource.Resource) bool {
			evidence := finder.Weigh(r)
			// What berth has edited before may well be deployed, and would lose its pins.
			if evidence == site.ForCluster || evidence == site.OnlyNames && repository.HasRecord(r) {
				return false
			}
			if evidence != site.ForTool {
				u.unseen.Warnf(report.Skipped, report.Place{Resource: r}, "passed over, since nothing deploys it and it may configure another tool: "+
					"if it is for a cluster, give it a namespace or add its CRD to the repository, and otherwise list it in %s", repository.IgnoreFile)
			}
			w.takeBack(u, f, r)
			return true
		})
	}
	u.inputs[0] = newInput(u.found.Files)
}

// takeBack removes berth's edits from a document that is passed over.
func (w *Workspace) takeBack(u *unit, f *files.File, r *resource.Resource) {
	switch {
	case !repository.HasRecord(r) || w.task.onlyLocks():
	case w.task.Mode == config.Check:
		u.results.Errorf(report.OutOfDate, report.Place{Resource: r}, "it has berth's edits, but is no manifest for a cluster: run `berth compile`")
	default:
		out := engine.Revert([]*resource.Resource{r})
		f.Replace(r, out.Items[0])
		u.results = append(u.results, out.Results...)
	}
}
