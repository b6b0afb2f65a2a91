package config

import (
	"fmt"
	"regexp"

	"berth.fn/berth/fn/internal/api/strict"
)

// Charts says what berth does about the charts of Flux HelmReleases and Argo CD Applications.
type Charts struct {
	// Render makes berth run helm on each chart and apply the policy to the output. berth writes
	// the edits as a post-renderer at the end of the HelmRelease's postRenderers, so that Flux makes
	// them when it installs the chart. An Application has no place for edits, so its chart is only
	// locked and judged. By default a chart is only reported.
	Render bool `json:"render"`
	// KubeVersion is the cluster's version, such as 1.34.0. A chart's templates read it as
	// .Capabilities.KubeVersion. Without it, a release counts as not seen if its images or pods
	// depend on the version.
	KubeVersion string `json:"kubeVersion"`
	// APIVersions are those that the cluster serves besides Kubernetes' own, such as
	// monitoring.coreos.com/v1. A chart's templates read them as .Capabilities.APIVersions, together
	// with those of the repository's CRDs. Without the field, a release counts as not seen if its
	// images or pods depend on any other. An empty list says that there are none.
	APIVersions []string `json:"apiVersions"`
}

var (
	// kubeVersion matches 1.34, v1.34.0 and 1.34.0-gke.1.
	kubeVersion = regexp.MustCompile(`^v?\d+\.\d+(\.\d+)?([-+][\w.+-]+)?$`)
	// apiVersion matches v1, policy/v1 and policy/v1/PodDisruptionBudget.
	apiVersion = regexp.MustCompile(`^\w[\w.-]*(/\w+){0,2}$`)
)

// Validate checks the syntax of the versions.
func (c *Charts) Validate(mistakes *strict.Mistakes) {
	if c.KubeVersion != "" && !kubeVersion.MatchString(c.KubeVersion) {
		mistakes.Addf("kubeVersion", "%q is not a version of Kubernetes", c.KubeVersion).Fix("write it like 1.34.0")
	}
	for i, version := range c.APIVersions {
		if !apiVersion.MatchString(version) {
			mistakes.Addf(fmt.Sprintf("apiVersions[%d]", i), "%q is not an API version", version).
				Fix("write it like policy/v1 or policy/v1/PodDisruptionBudget")
		}
	}
}
