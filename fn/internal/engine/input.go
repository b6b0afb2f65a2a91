package engine

import (
	"cmp"

	"berth.fn/berth/fn/internal/api/lock"
	"berth.fn/berth/fn/internal/engine/crd"
	"berth.fn/berth/fn/internal/engine/plan"
	"berth.fn/berth/fn/internal/memo"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Input is the resources of one run, and what is known about their surroundings. Only Items is
// required.
type Input struct {
	Items []*resource.Resource
	// CRDs are those for discover from outside the items, whose own come first.
	CRDs *crd.Set

	// Releases are the kinds of resource whose charts are rendered, if the policy asks for that.
	Releases []ReleaseKind
	// Find returns the resources outside the items that a reference may mean.
	Find func(group, kind, namespace, name string) []*resource.Resource
	// Applied returns what belongs into an item's field of that name.
	Applied func(item *resource.Resource) []*resource.Resource
	// AccountSecrets returns the names of the pull secrets of a ServiceAccount that is neither
	// among the items nor known to Find. It is called, perhaps from several goroutines, only
	// for a pod whose list berth starts. The namespace is the resource's own.
	AccountSecrets func(namespace, name string) []string

	// Stored, if not nil, says that a deployer applies the outcome over what is stored at present,
	// so that a change which a cluster would refuse is withheld. It returns an item with the edits
	// that a generated file has for it, or nil if it has none but those in its record.
	Stored func(item *resource.Resource) *yamledit.Node
	// Patched says that the items get their edits from a generated file, which cannot make every edit.
	Patched bool
	// Forced says that the deployer recreates an item whose change a cluster refuses.
	Forced bool
	// RepeatsHooks says that the deployer runs Helm's install hooks on every deployment.
	RepeatsHooks bool

	// Admission, if not nil, edits the Pods that are made of the items. ListsDecided asks for the outcome's
	// Decided, and has to be set with it.
	Admission    Admission
	ListsDecided bool

	// Charts are those that kustomize has rendered into the items. They belong into the lock.
	Charts []lock.Chart

	// Remedy is what to do about a resource that is out of date, or an image that the lock
	// lacks. By default it is to render the one, and to lock the other.
	Remedy string
	// NoRuleRemedy is what to do about an image that has to be signed, and that no rule pins. By
	// default it is to add a rule.
	NoRuleRemedy string
}

func (in *Input) outOfDateRemedy() problem.Words {
	return problem.Words(cmp.Or(in.Remedy, "render it with berth (under kustomize, check that the function was allowed to run)"))
}

func (in *Input) notLockedRemedy() problem.Words {
	return problem.Words(cmp.Or(in.Remedy, "run `berth lock` on the same input"))
}

func (in *Input) noRuleRemedy() problem.Words {
	return problem.Words(cmp.Or(in.NoRuleRemedy, "pin it with an image rule"))
}

// addApplied replaces those items whose metadata a deployer changes by copies that say how.
func (in *Input) addApplied(items []*resource.Resource) {
	if in.Applied == nil {
		return
	}
	for i, item := range items {
		if applied := in.Applied(item); applied != nil {
			items[i] = item.As(item.Node)
			items[i].Applied = applied
		}
	}
}

// outside returns what is known beyond the items. It searches once for each reference, since many
// pods share one.
func (in *Input) outside() plan.Outside {
	outside := plan.Outside{AccountSecrets: in.AccountSecrets}
	if in.Find == nil {
		return outside
	}
	type reference struct{ group, kind, namespace, name string }
	var found memo.Map[reference, []*resource.Resource]
	outside.Find = func(group, kind, namespace, name string) []*resource.Resource {
		return found.Get(reference{group: group, kind: kind, namespace: namespace, name: name}, func() []*resource.Resource {
			return in.Find(group, kind, namespace, name)
		})
	}
	return outside
}
