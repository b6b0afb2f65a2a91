package config

import (
	"slices"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/api/strict"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// PolicyKind is the kind of a full policy.
const PolicyKind = "WorkloadPolicy"

const defaultTimeout = 60 * time.Second

// Load reads a function's config, which is nil or empty where there is none.
// The config is a WorkloadPolicy, or a ConfigMap, which is called the short form. Either may
// name another policy, which is looked for among the items.
//
// It returns every error at once, and with them as much of the policy as it
// could read, so that callers can add errors of their own.
func Load(config *resource.Resource, items []*resource.Resource) (*WorkloadPolicy, report.Results) {
	var results report.Results
	policy := &WorkloadPolicy{source: config}
	switch {
	case config == nil || isEmpty(config.Node):
		policy = defaultPolicy(&results)
	case config.Kind == "ConfigMap" && config.APIVersion == "v1":
		policy = loadShortForm(config, items, &results)
	case config.Kind == PolicyKind:
		policy = loadFull(config, items, &results)
	default:
		results.Errorf(report.InvalidConfig, report.Place{Resource: config, Field: "kind"},
			"berth cannot read a config of kind %q in %q", config.Kind, config.APIVersion).
			Fix("give it a %s in %s, or a ConfigMap in v1", PolicyKind, resource.APIVersion)
	}
	if policy.Spec.Mode == "" {
		policy.Spec.Mode = Apply
	}
	if policy.Spec.Timeout.Duration == 0 {
		policy.Spec.Timeout.Duration = defaultTimeout
	}
	return policy, results
}

func isEmpty(n *yamledit.Node) bool {
	if n.Kind() == yamledit.Mapping {
		return n.Len() == 0
	}
	return n == nil || n.Kind() == yamledit.Null
}

// reportMistakes adds an error for each mistake in a config.
func reportMistakes(results *report.Results, config *resource.Resource, mistakes strict.Mistakes) {
	for _, mistake := range mistakes {
		results.Errorf(report.InvalidConfig, report.Place{Resource: config, Field: mistake.Field}, "%v", mistake.Problem)
	}
}

// Name returns the name under which the policy owns edits and locks.
func (p *WorkloadPolicy) Name() string { return p.Metadata.Name }

// IsShortForm reports whether the policy came from a ConfigMap or from nothing.
func (p *WorkloadPolicy) IsShortForm() bool { return p.shortFormSettings != nil }

// ImpliesPin reports whether this is a short form without settings, which pins every image by
// default. Such a policy may update the digest of an image that another policy pinned, but
// leaves its name and tag alone.
func (p *WorkloadPolicy) ImpliesPin() bool { return p.impliesPin }

// Manages reports whether the policy undoes its earlier edits of a setting once it no longer
// asks for them. A full policy manages all settings. A short form manages only those that it
// gives, so pullPolicy=Always leaves earlier pins alone.
func (p *WorkloadPolicy) Manages(s Setting) bool {
	return !p.IsShortForm() || slices.Contains(p.shortFormSettings, s)
}

// Records reports whether the policy's edits go into the berth.fn/applied annotation.
func (p *WorkloadPolicy) Records() bool { return p.Spec.Record == nil || *p.Spec.Record }
