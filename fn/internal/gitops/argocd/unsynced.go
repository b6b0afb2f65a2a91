package argocd

// Argo CD can be told to leave some fields as the cluster has them. A change in Git, such as a new
// digest, may then never be deployed. This file warns where that concerns images or pods.

import (
	"regexp"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

var (
	// editedField matches a JSON pointer or a jq path that ends at a field which berth edits, or at one
	// above it, such as /spec/template/spec/containers/0 or .spec.template.spec.containers[].image.
	editedField = memo.Regexp(`(?:[./](?:image|imagePullPolicy|imagePullSecrets|tolerations|nodeSelector|containers|initContainers|template|jobTemplate)|(?:^|[./]template)[./]spec)` +
		`(?:/\d+|\[[^\]]*\]\??)?(?:\s*\|\s*select\(.*\))?\s*$`)
	// sourceField matches one that leads into the sources of an Application.
	sourceField = memo.Regexp(`^\s*[./]spec(?:[./]source|\s*$)`)
)

// unsyncedFields warns of the entries in an Application's ignoreDifferences.
func unsyncedFields(application *resource.Resource) report.Results {
	return ignoredDifferences(application, "ignoreDifferences", editedField)
}

// unsyncedApplications warns if an ApplicationSet leaves the sources of its Applications as they are.
func unsyncedApplications(set *resource.Resource) report.Results {
	warnings := ignoredDifferences(set, "ignoreApplicationDifferences", sourceField)
	policy := fieldpath.Root(set.Node).Key("spec").Key("syncPolicy").Key("applicationsSync")
	if mode := policy.Node.Text(); mode == "create-only" || mode == "create-delete" {
		warnings.Warnf(report.UnfollowedField, report.Place{Resource: set, Field: policy.String()},
			"Argo CD never updates the Applications of this set, so they may be other than berth has seen").Fix("remove the field, or excuse it in the policy's ignore")
	}
	return warnings
}

func ignoredDifferences(object *resource.Resource, list string, matters func() *regexp.Regexp) report.Results {
	var warnings report.Results
	for _, entry := range fieldpath.Root(object.Node).Key("spec").Key(list).Items() {
		for _, at := range append(entry.Key("jsonPointers").Items(), entry.Key("jqPathExpressions").Items()...) {
			if matters().MatchString(at.Node.Text()) {
				warnings.Warnf(report.UnfollowedField, report.Place{Resource: object, Field: at.String()},
					"Argo CD does not compare %q, so the cluster may run something else than berth has seen", at.Node.Text()).Fix("narrow the entry, or excuse it in the policy's ignore")
			}
		}
	}
	return warnings
}
