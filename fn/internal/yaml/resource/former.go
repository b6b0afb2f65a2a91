package resource

import (
	"cmp"
	"slices"
	"strings"
)

// The annotations in which kustomize keeps a resource's earlier identities,
// oldest first and separated by commas.
const (
	PreviousNames      = "internal.config.kubernetes.io/previousNames"
	PreviousNamespaces = "internal.config.kubernetes.io/previousNamespaces"
)

// ClusterScoped is what kustomize writes for the earlier namespace of a kind that has no namespaces.
const ClusterScoped = "_non_namespaceable_"

// Former holds the names and namespaces that a resource had before kustomize
// changed them.
type Former struct {
	Names      []string `json:"formerNames,omitempty"`
	Namespaces []string `json:"formerNamespaces,omitempty"`
}

// FormerOf reads the values of kustomize's annotations, for a resource that has
// the given name and namespace now.
func FormerOf(names, namespaces, name, namespace string) Former {
	return Former{
		Names:      valuesOtherThan(name, names),
		Namespaces: valuesOtherThan(cmp.Or(namespace, DefaultNamespace), namespaces),
	}
}

// valuesOtherThan splits one of those annotations. kustomize adds to both when either the name or
// the namespace changes, so a value may stand there several times in a row.
func valuesOtherThan(current, annotation string) []string {
	var values []string
	for value := range strings.SplitSeq(annotation, ",") {
		if value != "" && value != current && value != ClusterScoped {
			values = append(values, value)
		}
	}
	return slices.Compact(values)
}
