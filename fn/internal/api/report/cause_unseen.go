package report

// The causes of ImplicitImage that lie in one resource.
var (
	OperatorDefault    = newCause(ImplicitImage, "OperatorDefault", "A custom resource names no image, so its operator runs a default.")
	AddedByOperator    = newCause(ImplicitImage, "AddedByOperator", "An operator adds an image of its own choice to the pods that it starts.")
	UnnamedImage       = newCause(ImplicitImage, "UnnamedImage", "The policy's `kinds` say that this kind runs images which its manifest does not name.")
	SplitImage         = newCause(ImplicitImage, "SplitImage", "The repository and the tag of an image are in separate fields.")
	UntaggedAnnotation = newCause(ImplicitImage, "UntaggedAnnotation", "An annotation names an image without a tag, and its reader may add one.")
	EncryptedImage     = newCause(ImplicitImage, "EncryptedImage", "An image is in a text or a resource that sops has encrypted.")
)

// The causes of ImplicitImage that lie with a deployer.
var (
	SetByDeployer = newCause(ImplicitImage, "SetByDeployer", "A Flux Kustomization or an Argo CD Application sets an image over what its source has.")
	OtherSource   = newCause(ImplicitImage, "OtherSource", "A deployer takes its manifests from a source other than this repository.")
	Jsonnet       = newCause(ImplicitImage, "Jsonnet", "A folder that is deployed holds jsonnet.")
	ChartFolder   = newCause(ImplicitImage, "ChartFolder", "A folder is a Helm chart that nothing is known to deploy, or that is not rendered.")
)

// The causes of ImplicitImage for a HelmRelease whose chart is not rendered.
var (
	ChartNotRendered  = newCause(ImplicitImage, "ChartNotRendered", "The policy does not ask for the charts of HelmReleases to be rendered.")
	NestedRelease     = newCause(ImplicitImage, "NestedRelease", "A HelmRelease comes out of a chart, or stands inside another resource.")
	NoChartRenderer   = newCause(ImplicitImage, "NoChartRenderer", "berth runs where it renders no charts, as in berth-controller.")
	ChartSourceKind   = newCause(ImplicitImage, "ChartSourceKind", "A chart comes from a kind of source that berth cannot fetch.")
	ChartVariable     = newCause(ImplicitImage, "ChartVariable", "The name, version or URL of a chart holds a variable whose value berth does not know.")
	ChartNeedsValues  = newCause(ImplicitImage, "ChartNeedsValues", "A chart does not render without values that berth cannot read.")
	EncryptedRelease  = newCause(ImplicitImage, "EncryptedRelease", "A HelmRelease is in a file that sops has encrypted.")
	RemovedPatchField = newCause(ImplicitImage, "RemovedPatchField", "A post-renderer has a field for patches that Flux has removed.")
)

// UncoveredImage is the only cause of Uncovered.
var UncoveredImage = newCause(Uncovered, "UncoveredImage", "A string looks like an image, in a field that berth does not know to hold one.")

// The causes of Skipped.
var (
	Placeholder         = newCause(Skipped, "Placeholder", "An image is a placeholder, which another tool fills in.")
	Template            = newCause(Skipped, "Template", "A file looks like a template.")
	NestedKustomization = newCause(Skipped, "NestedKustomization", "A folder of plain manifests has a kustomization below it.")
	SymbolicLink        = newCause(Skipped, "SymbolicLink", "Manifests are deployed through a symbolic link.")
	IgnoredIncluder     = newCause(Skipped, "IgnoredIncluder", "Only a hidden or ignored kustomization includes a file or a folder.")
	OtherToolsFile      = newCause(Skipped, "OtherToolsFile", "Nothing deploys a resource, and it may configure another tool.")
	PolicyAbove         = newCause(Skipped, "PolicyAbove", "A policy lies above a folder that is in no git repository.")
	UnusedPolicy        = newCause(Skipped, "UnusedPolicy", "No unit uses a policy.")
	NotPruned           = newCause(Skipped, "NotPruned", "A lock is not pruned, since the run has not seen all that may use it.")
	OnlyLockWritten     = newCause(Skipped, "OnlyLockWritten", "`render -w` was given a kustomization, whose files it does not rewrite.")
)
