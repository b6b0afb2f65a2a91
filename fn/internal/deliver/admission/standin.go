package admission

import (
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const anyNamespace = "*"

// IsListed reports whether a resource is a stand-in, as for an entry of spec.admission.images.
func IsListed(r *resource.Resource) bool { return r.Namespace == anyNamespace }

// inPod returns the reference with which a Pod comes to the API server. No edit of a stand-in is deployed.
func inPod(decided engine.Decided, image engine.DecidedImage) string {
	if IsListed(decided.Resource) {
		return image.Authored
	}
	return image.Deployed
}

// standIn returns a resource that stands for any Pod which berth has not seen. Its kind and its namespace are
// such that hardly a selector names them.
func standIn(name, image string) *resource.Resource {
	container := yamledit.Map().With("name", yamledit.String("any")).With("image", yamledit.String(image))
	template := yamledit.Map().With("spec", yamledit.Map().With("containers", yamledit.List(container)))
	metadata := yamledit.Map().With("name", yamledit.String(name)).With("namespace", yamledit.String(anyNamespace))
	node := yamledit.Map().With("apiVersion", yamledit.String("v1")).With("kind", yamledit.String("PodTemplate"))
	return resource.New(node.With("metadata", metadata).With("template", template))
}

// optedIn returns a resource with the marker that spec.optIn asks for.
func optedIn(r *resource.Resource) *resource.Resource {
	annotations := yamledit.Map().With(resource.EnabledMarker, yamledit.String("true"))
	return r.Reread(r.Node.With("metadata", r.Node.Get("metadata").With("annotations", annotations)))
}
