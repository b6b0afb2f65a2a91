package report

import "slices"

// These are the ways in which a deployer's object leads to something that berth does not see.
var (
	OtherRevision   = newCause(ImplicitImage, "OtherRevision", "A source is this repository at another branch, tag or commit than the checkout stands for.")
	MissingSource   = newCause(ImplicitImage, "MissingSource", "Nothing in the repository deploys the source that an object refers to.")
	UnknownPath     = newCause(ImplicitImage, "UnknownPath", "The path of a deployer holds a variable whose value berth does not know.")
	UnknownOverride = newCause(ImplicitImage, "UnknownOverride", "A Flux Kustomization may set an image from a variable whose value berth does not know.")
	MissingFolder   = newCause(ImplicitImage, "MissingFolder", "The path of a deployer is no folder of this repository.")
	HiddenFolder    = newCause(ImplicitImage, "HiddenFolder", "The path of a deployer is hidden, or is part of a chart.")
	MixedArtifact   = newCause(ImplicitImage, "MixedArtifact", "An ArtifactGenerator arranges files otherwise than the repository has them.")
	UnfollowedField = newCause(ImplicitImage, "UnfollowedField", "A deployer or a source uses a field that berth does not follow, or does not know.")
	NestedDeployer  = newCause(ImplicitImage, "NestedDeployer", "A chart renders a deployer's object that berth does not follow, or a ResourceSet makes a ResourceSet or a FluxInstance.")
	EndlessCluster  = newCause(ImplicitImage, "EndlessCluster", "Deployers are nested too deeply, or keep changing each other.")
)

// HidesDeployment reports whether a result says that some folder may be deployed in a way that berth
// has not built.
func (r Result) HidesDeployment() bool {
	return slices.ContainsFunc([]Cause{UnknownPath, UnknownOverride, MissingProvider, OutsideInputs, UnknownInput, BrokenTemplate, MissingCluster, BrokenSource}, r.Is)
}

// OmittedFile is an error, so no entry of ignore can name it.
var OmittedFile = newCause(InvalidResource, "OmittedFile", "Flux leaves the generated file out of its copy of the repository.")
