package plan

import (
	"strings"

	"berth.fn/berth/fn/internal/api/report"
)

// warnOfInstallOnlyHook warns if the resource is a Helm hook for pre-install or post-install alone.
// helm upgrade does not run such a hook, so berth's changes never reach an installed release.
func (p *Plan) warnOfInstallOnlyHook() {
	events := p.resource.Annotations.Get("helm.sh/hook")
	if events == "" || p.pkg.RepeatsHooks {
		return
	}
	for _, event := range splitList(events) {
		if !strings.HasSuffix(event, "-install") {
			return
		}
	}
	p.Results.Warnf(report.EditedInstallHook, report.Place{Resource: p.resource, Field: `metadata.annotations["helm.sh/hook"]`},
		"this hook runs on install only, so `helm upgrade` will never deliver berth's changes to it").
		Fix("apply it by hand if a live release needs them, then excuse it in the policy's ignore")
}
