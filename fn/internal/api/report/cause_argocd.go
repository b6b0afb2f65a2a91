package report

// The causes of ImplicitImage for what Argo CD deploys.
var (
	ApplicationChart   = newCause(ImplicitImage, "ApplicationChart", "The chart of an Argo CD Application is not rendered.")
	ApplicationValues  = newCause(ImplicitImage, "ApplicationValues", "An Application that berth does not follow names an image in the values of a chart.")
	Generator          = newCause(ImplicitImage, "Generator", "A generator of an ApplicationSet asks a service, or reads another repository.")
	MissingCluster     = newCause(ImplicitImage, "MissingCluster", "The repository lacks or encrypts the Secrets of the clusters that a generator lists.")
	BrokenSource       = newCause(ImplicitImage, "BrokenSource", "Argo CD cannot build the source of an Application as it is written.")
	AppliedLocalConfig = newCause(ImplicitImage, "AppliedLocalConfig", "A directory source of Argo CD applies a resource that is marked as local config.")
	Plugin             = newCause(ImplicitImage, "Plugin", "A plugin of Argo CD makes the manifests.")
)

// GeneratorReadsGenerated is an error, so no entry of ignore can name it.
var GeneratorReadsGenerated = newCause(InvalidResource, "GeneratorReadsGenerated", "A generator of an ApplicationSet would take a generated file for its parameters.")
