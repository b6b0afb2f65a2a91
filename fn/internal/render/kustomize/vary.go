package kustomize

import "berth.fn/berth/fn/internal/yaml/yamledit"

// MayVary reports whether building the same files again may give something else, as when a chart
// makes up a password. Only a second build shows what varies, so Rebuild then always runs kustomize.
func (r *Result) MayVary() bool { return r.input.mayVary }

// mayRunProgram reports whether a kustomization may have Helm or a plugin make some of its resources.
func (o *Options) mayRunProgram(k *yamledit.Node) bool {
	mayRunHelm := hasField(k, "helmCharts") || hasField(k, "helmChartInflationGenerator") || hasField(k, "generators")
	mayRunPlugin := hasField(k, "generators") || hasField(k, "transformers")
	if o.EnableHelm && mayRunHelm {
		return true
	}
	return o.EnableAlphaPlugins && mayRunPlugin
}
