// Package deliver defines how a policy's edits get from berth to a cluster.
//
// The engine says how each resource should look. A Delivery works out which files make a deployer
// arrive at that, and withholds the edits that it cannot get there. Each has a package below this one.
package deliver

import (
	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/render/files"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Delivery is one way in which edits reach a cluster.
type Delivery interface {
	// Deliver fills in the Outcome of the units that it serves, and passes over the others. It gets
	// all units at once, since one may include another, and it sees what earlier deliveries have
	// made of them. It writes nothing.
	Deliver(units []*Unit)
}

// Unit is a folder that is deployed by itself, with the policy's edits.
type Unit struct {
	// Dir must be another folder for each unit.
	Dir string
	// Policy has made the edits. It may be nil for a unit that has failed or has no builds.
	Policy *config.Spec
	// Builds has one build for each deployment of the folder. Each was made without any generated
	// file, and its File has been updated with the policy's edits.
	Builds []*kustomize.Result
	// Loose are the manifests of a folder without a kustomization, updated with the policy's edits.
	// A Delivery takes those out again that it withholds, and the caller saves the files.
	Loose []*files.File
	// UsesKustomize says that kustomize builds the folder or some of its files, or that the folder
	// has a generated file from a time when it did.
	UsesKustomize bool
	// ShowsGenerated says that a deployer would apply the present generated file as a manifest.
	ShowsGenerated bool
	// Ignored are the builds that include the unit, and are no unit themselves. They limit its
	// edits. Units that are in the same build share the Result.
	Ignored []*kustomize.Result
	// Run returns resources as the unit's policy would in one of its deployments. It must not change the
	// lock, and is called for several units at once.
	Run func(items []*resource.Resource, deployment *kustomize.Deployment) ([]*yamledit.Node, error)

	// Keep leaves the unit's files as they are. It still limits the edits of the units that it includes.
	Keep bool
	// Failed says that the policy or a Delivery has failed on the unit. Its files stay as they are,
	// and so do those of the units that it includes.
	Failed bool
	// Guess says why the unit may be built in a further way than Builds has, if it may. No stored edit
	// can be taken for needless then.
	Guess *problem.Error

	Outcome Outcome
}

// MayBeLost is the error for a unit that would lose a stored edit although it is a guess.
func MayBeLost(guess *problem.Error) *problem.Error {
	return problem.Errorf("a stored edit may be lost, so the files stay as they are: %v", guess)
}

// Outcome is what came of delivering one unit.
type Outcome struct {
	// Files are those to save besides the unit's Loose ones, such as a generated file. There are
	// none if the unit is up to date, or if it has failed.
	Files []*files.File
	// OnlyTidies says that the unit deploys the same whether or not Files are saved, so that a
	// check need not ask for them.
	OnlyTidies bool
	// Deployed holds, for each of the unit's Builds, the resources as they are deployed once the
	// files are saved. It is nil if the unit has failed.
	Deployed [][]*resource.Resource
	// Results has an Unsupported warning for each withheld edit, or the unit's errors.
	Results report.Results
	// ForIgnored has the warnings for the edits that are withheld for the sake of an ignored build.
	ForIgnored report.Results
}
