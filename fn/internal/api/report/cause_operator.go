package report

// The causes of ImplicitImage for what flux-operator makes.
var (
	FluxControllers = newCause(ImplicitImage, "FluxControllers", "flux-operator chooses the images of the controllers of a FluxInstance.")
	OutsideInputs   = newCause(ImplicitImage, "OutsideInputs", "A ResourceSet takes inputs from a service, such as the pull requests of a repository.")
	MissingProvider = newCause(ImplicitImage, "MissingProvider", "Nothing in the repository deploys a provider of a ResourceSet's inputs.")
	UnknownInput    = newCause(ImplicitImage, "UnknownInput", "An input of a ResourceSet holds a variable whose value berth does not know.")
	BrokenTemplate  = newCause(ImplicitImage, "BrokenTemplate", "A template of a ResourceSet or an ApplicationSet, or a patch of a FluxInstance, fails or goes past a limit.")
)
