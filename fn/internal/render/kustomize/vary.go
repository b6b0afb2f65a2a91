package kustomize

import "berth.fn/berth/fn/internal/yaml/yamledit"

// MayVary reports whether building the same files again may give something else, as when a chart
// makes up a password. Only a second build shows what varies, so Rebuild then always runs kustomize.
func (r *Result) MayVary() bool { return r.input.mayVary }

// mayRunProgram reports whether a kustomization may have Helm or a plugin make some of its resources.
// One such kustomization in a build makes MayVary true.
func (o *Options) mayRunProgram(k *yamledit.Node) bool {
	has := func(list string) bool { return k.Get(list).Len() > 0 }
	// An entry of "generators" may be a HelmChartInflationGenerator.
	mayRunHelm := has("helmCharts") || has("helmChartInflationGenerator") || has("generators")
	mayRunPlugin := has("generators") || has("transformers")
	if o.EnableHelm && mayRunHelm {
		return true
	}
	return o.EnableAlphaPlugins && mayRunPlugin
}
