package workspace

import (
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/engine/site"
	"berth.fn/berth/fn/internal/gitops/repository"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// passOverConfigs takes the documents that may configure another tool, such as k3d, out of a folder
// that no deployer takes. Nothing but their content says that such files are manifests.
func (w *Workspace) passOverConfigs(u *Unit) {
	if u.found.Files == nil || u.found.HasDeployer || u.found.IsPackage || u.role != asked {
		return
	}
	finder := site.NewFinder(&u.engine.Policy().Spec).WithCRDs(w.crdsFor(u))
	for _, f := range u.found.Files {
		var kept []*resource.Resource
		for _, r := range f.Resources {
			evidence := finder.Weigh(r)
			isEdited := repository.HasRecord(r)
			// What berth has edited before may well be deployed, and would lose its pins.
			if evidence == site.ForCluster || evidence == site.OnlyNames && isEdited {
				kept = append(kept, r)
				continue
			}
			if evidence != site.ForTool {
				u.unseen.Warnf(report.OtherToolsFile, report.Place{Resource: r}, "passed over, since nothing deploys it and it may configure another tool").
					Fix("give it a namespace or add its CRD to the repository; if it is not for a cluster, list it in %s", repository.IgnoreFile)
			}
			if isEdited {
				u.editedConfigs = append(u.editedConfigs, document{file: f, resource: r})
			}
		}
		f.Resources = kept
	}
	u.inputs[0].setFiles(u.found.Files)
}

// RevertConfigs takes berth's edits out of the documents that were passed over as another tool's.
func (w *Workspace) RevertConfigs() {
	for _, u := range w.units {
		for _, doc := range u.editedConfigs {
			out := engine.Revert([]*resource.Resource{doc.resource})
			doc.file.Replace(doc.resource, out.Items[0])
			u.results = append(u.results, out.Results...)
		}
	}
}

// RefuseEditedConfigs fails the units in which RevertConfigs would have something to do.
func (w *Workspace) RefuseEditedConfigs() {
	for _, u := range w.units {
		for _, doc := range u.editedConfigs {
			u.results.Errorf(report.OutOfDate, report.Place{Resource: doc.resource}, "it has berth's edits, but is no manifest for a cluster").
				Fix("run `berth compile`")
		}
	}
}
