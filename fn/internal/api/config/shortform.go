package config

import (
	"cmp"
	"strings"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// defaultName is the name of the policy in a run without config. It is the name that kpt
// gives to key=value arguments.
const defaultName = "function-input"

// shortForm is the data of a ConfigMap, such as {pin: "ghcr.io/*", tolerations: "spot:NoSchedule"}.
// A setting is nil if its key is absent, and empty if berth's earlier edits of it are to be undone.
type shortForm struct {
	Pin         *string       `json:"pin"`
	PullPolicy  *string       `json:"pullPolicy" jsonschema:"enum=,enum=Always,enum=IfNotPresent,enum=Never"`
	Tolerations *string       `json:"tolerations"`
	Mode        Mode          `json:"mode" jsonschema:"enum=apply,enum=update,enum=check"`
	Offline     strict.Scalar `json:"offline" jsonschema:"enum=true,enum=false"`
	Discover    strict.Scalar `json:"discover" jsonschema:"enum=true,enum=false"`
	Policy      string        `json:"policy"`
}

type configMap struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Immutable  bool      `json:"immutable"`
	Data       shortForm `json:"data"`
}

func loadShortForm(config *resource.Resource, items []*resource.Resource, results *report.Results) *WorkloadPolicy {
	var m configMap
	reportMistakes(results, config, strict.Decode(config.Node.With("metadata", nil), &m))
	form := m.Data

	var policy *WorkloadPolicy
	if form.Policy == "" {
		policy = form.expand(config, results)
	} else {
		policy = form.loadNamedPolicy(config, items, results)
	}
	policy.Spec.Mode = cmp.Or(form.Mode, policy.Spec.Mode)
	if form.Offline != "" {
		policy.Spec.Offline = form.Offline == "true"
	}
	if form.Discover != "" {
		policy.Spec.Discover = form.Discover == "true"
	}
	return policy
}

func (f shortForm) givesSettings() bool {
	return f.Pin != nil || f.PullPolicy != nil || f.Tolerations != nil
}

// loadNamedPolicy loads the policy that the short form names.
func (f shortForm) loadNamedPolicy(config *resource.Resource, items []*resource.Resource, results *report.Results) *WorkloadPolicy {
	at := report.Place{Resource: config, Field: "data.policy"}
	if f.givesSettings() {
		results.Errorf(report.InvalidConfig, at, "cannot stand beside pin, pullPolicy or tolerations").Fix("move those into the policy")
	}
	found := policiesNamed(f.Policy, items)
	if len(found) != 1 {
		results.Errorf(report.InvalidConfig, at, "%d of the items are a %s named %q", len(found), PolicyKind, f.Policy).
			Fix("put exactly one into the package")
		return &WorkloadPolicy{}
	}
	policy, problems := Load(found[0], items)
	*results = append(*results, problems...)
	policy.Metadata.Name = f.Policy // The document's own name may have got a namePrefix.
	return policy
}

// defaultPolicy returns the policy of a run without config, which is that of an empty short form.
func defaultPolicy(results *report.Results) *WorkloadPolicy { return shortForm{}.expand(nil, results) }

// expand returns the policy that the short form stands for. config is its ConfigMap, or nil.
func (f shortForm) expand(config *resource.Resource, results *report.Results) *WorkloadPolicy {
	p := &WorkloadPolicy{Metadata: strict.Metadata{Name: defaultName}, source: config}
	if config != nil && config.Name != "" {
		p.Metadata.Name = config.Name
	}
	if !f.givesSettings() {
		f.Pin = new("*")
		p.impliesPin = true
	}
	var mistakes strict.Mistakes
	if f.Pin != nil {
		p.shortFormSettings = append(p.shortFormSettings, Images)
		p.Spec.Images = readImageRules(*f.Pin, &mistakes)
	}
	if f.PullPolicy != nil {
		p.shortFormSettings = append(p.shortFormSettings, PullPolicy)
		p.Spec.PullPolicy = *f.PullPolicy
	}
	if f.Tolerations != nil {
		p.shortFormSettings = append(p.shortFormSettings, Tolerations)
		p.Spec.Tolerations = readTolerations(*f.Tolerations, &mistakes)
	}
	reportMistakes(results, config, mistakes)
	return p
}

func readImageRules(list string, mistakes *strict.Mistakes) []ImageRule {
	var rules []ImageRule
	for _, text := range splitList(list) {
		pattern, err := imageref.ParsePattern(text)
		if err != nil {
			mistakes.Addf("data.pin", "%s: %v", imageref.Quote(text), err)
		}
		rules = append(rules, ImageRule{Match: pattern})
	}
	return rules
}

func readTolerations(list string, mistakes *strict.Mistakes) []Toleration {
	var tolerations []Toleration
	for _, text := range splitList(list) {
		notATaint := problem.Errorf("%q is not key[=value][:effect]", text)
		if strings.HasSuffix(text, ":") {
			// "key:" is probably a typing error, and would tolerate every effect.
			mistakes.Addf("data.tolerations", "%v", notATaint).Fix("add the effect, or remove the colon")
		}
		// Decoding validates the toleration as it would in a full policy.
		var toleration Toleration
		for _, mistake := range strict.Decode(parseTaint(text).Node(), &toleration) {
			mistakes.Addf("data.tolerations", "%v: %s: %v", notATaint, mistake.Field, mistake.Problem)
		}
		tolerations = append(tolerations, toleration)
	}
	return tolerations
}

func splitList(s string) []string {
	var list []string
	for entry := range strings.SplitSeq(s, ",") {
		entry = strings.TrimSpace(entry)
		if entry != "" {
			list = append(list, entry)
		}
	}
	return list
}
