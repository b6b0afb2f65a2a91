// Package gitops defines what berth needs to know about a deployer: a tool, such as Flux or
// Argo CD, that takes folders from a repository and applies them to a cluster.
//
// Each deployer has a package below this one. The package repository follows a list of them to
// find a repository's units, the folders that are each built and deployed as a whole. It knows no
// deployer by name.
package gitops

import (
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/kustomize"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Deployer reads the objects of one tool.
type Deployer interface {
	// Kinds returns the kinds of the objects that tell the tool to deploy something.
	Kinds() []Kind

	// ImagesField returns the field in which such an object can set images for its targets, such as
	// spec.images. berth sees those images in the targets, so it need not warn of them in the object.
	ImagesField() string
	// Expand returns the objects that the tool makes out of an object of one of those kinds, and
	// applies to the cluster. Targets returns the folders that the object deploys. Both also return
	// a warning for each thing that berth cannot see, and must give the same answer each time.
	// They ask the cluster for all objects before they return, since releases are rendered side by side.
	Expand(object *resource.Resource, cluster Cluster) ([]*resource.Resource, report.Results)
	Targets(object *resource.Resource, cluster Cluster) ([]Target, report.Results)
}

// Kind is a kind of object, in any version. Name is the kind's, such as Kustomization.
type Kind struct{ Group, Name string }

// KindOf returns the kind of a resource.
func KindOf(r *resource.Resource) Kind { return Kind{Group: r.Group, Name: r.Kind} }

// Target is a folder that an object deploys.
type Target struct {
	// Origin is the object, and the field that describes the target.
	Origin report.Place
	// Path is the folder, relative to the top of the source that it is taken from.
	Path string
	// URL is that of the source, if it is known. It may hold a login, so it is not for messages.
	URL string
	// Follow says that the source is this repository, and that berth can build the folder.
	//
	// A target that is not followed still matters. An earlier `berth compile` may have followed it
	// and written edits into a folder of that path, and a later one must not take those away.
	Follow bool
	// MayBeElsewhere says that the source is only probably the checkout, and that a warning says so.
	// It then needs no second one if the checkout lacks the folder.
	MayBeElsewhere bool
	// PathVaries says that Path has variables, as ./apps/${CLUSTER} has, so that it may stand for
	// any folder.
	PathVaries bool

	// Deployment says how the folder is built.
	Deployment *kustomize.Deployment
	// Variant stands for the object's settings that affect the build. Targets with the same folder
	// and the same Variant give the same resources, so only the first of them is built.
	Variant string
	// Apply returns a built resource as the deployer applies it. It is nil if that changes nothing.
	Apply func(built *resource.Resource) *resource.Resource
	// Recursive says that the manifests in subfolders are deployed too, if the folder has no
	// kustomization.
	Recursive bool

	// Files is set if the deployer builds nothing, and applies some files as they stand. It returns
	// their paths, relative to the top of the repository.
	Files func() []string

	// Release is set if the deployer renders something that berth can read, but not edit. Path is then
	// the folder of a chart, if Follow is set.
	Release *Release

	// Server names the API server that gets the resources. It is empty for the one that has the object.
	Server string
	// RepeatsHooks says that the deployer runs Helm's install hooks on every deployment.
	RepeatsHooks bool
	// ChangesImages says that the build may have other images than `kustomize build` gives.
	ChangesImages bool
}
