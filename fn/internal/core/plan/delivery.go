package plan

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/core/chart"
	"berth.fn/berth/fn/internal/core/site"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
)

const needsHash = "internal.config.kubernetes.io/needsHashSuffix"

// warnUndeliverable warns if berth's changes will not reach a Helm release that is already
// installed.
func (p *Plan) warnUndeliverable() {
	r := p.resource
	if events := splitList(r.Annotations.Get("helm.sh/hook")); events != nil &&
		!slices.ContainsFunc(events, func(e string) bool { return !strings.HasSuffix(e, "-install") }) {
		p.Results.Warnf(report.InstallOnlyHook, report.Place{Resource: r, Field: `metadata.annotations["helm.sh/hook"]`},
			"this hook runs on install only, so `helm upgrade` will never deliver berth's changes to it: apply it by hand if a live release needs them")
	}
}

// isRecreated reports whether the resource is created anew on each deployment, so that it does
// not matter whether it is immutable.
func isRecreated(r *resource.Resource) bool {
	for _, tool := range []string{"helm.sh", "argocd.argoproj.io"} {
		// A hook is deleted before it runs again, unless its policy says otherwise.
		policies := splitList(r.Annotations.Get(tool + "/hook-delete-policy"))
		if r.Annotations.Has(tool+"/hook") && (policies == nil ||
			slices.ContainsFunc(policies, func(p string) bool { return p != "hook-failed" && p != "HookFailed" })) {
			return true
		}
	}
	if r.Annotations.Has(needsHash) || site.WithoutHash(r) != r.Name {
		return true // A generated resource gets a new name with each change.
	}
	if strings.Contains(r.Name, chart.Unknown) {
		return true // So does one whose chart makes its name up.
	}
	options := splitList(r.Annotations.Get("argocd.argoproj.io/sync-options"))
	if slices.Contains(options, "Force=true") && slices.Contains(options, "Replace=true") {
		return true
	}
	force, _ := r.Marker("kustomize.toolkit.fluxcd.io/force")
	return strings.EqualFold(force, "enabled") || fieldpath.NameOf(r.Node.Get("metadata")) == ""
}

func splitList(s string) []string {
	if s == "" {
		return nil
	}
	return strings.FieldsFunc(s, func(r rune) bool { return r == ',' || r == ' ' })
}
