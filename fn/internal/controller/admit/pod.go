package admit

import (
	"context"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// OperatorsWorkload follows a Pod's owners through the built-in kinds, and
// returns the last of those if an operator owns it. It returns nil for any other
// Pod. An operator that makes Pods itself would replace an edited one for ever.
//
// get returns the stored object of a type and name, or nil if there is none.
func OperatorsWorkload(pod *resource.Resource, get func(*resource.Resource) (*resource.Resource, error)) (*resource.Resource, error) {
	const maxDepth = 2 // a ReplicaSet and its Deployment, or a Job and its CronJob
	var workload *resource.Resource
	owner := ControllerOf(pod)
	for depth := 0; owner != nil && KindOf(owner).IsBuiltIn(); depth++ {
		if depth == maxDepth || owner.Kind == "Pod" {
			return nil, nil
		}
		var err error
		if workload, err = get(owner); workload == nil || err != nil {
			return nil, err
		}
		owner = ControllerOf(workload)
	}
	if owner == nil {
		return nil, nil
	}
	return workload, nil
}

// AdmitPod gives a new Pod the edits that its spec would get as the template of
// its workload.
func (a Admitter) AdmitPod(ctx context.Context, pod, workload *resource.Resource) (*yamledit.Node, report.Results) {
	req := Request{Object: pod}
	d, err := newDraft(req, a.policyName())
	if err != nil {
		return invalidRecord(req, err)
	}
	podSpec, template := KindOf(pod).podSpec(d.Authored), KindOf(workload).podSpec(yamledit.Map())
	standIn := workload.As(set(yamledit.Map(), template, podSpec.Node))
	edited, results := a.run(ctx, Request{Object: standIn}, config.Apply, &limits{})

	d.Edits = nil
	undone, _ := record.Undo(edited) // The engine has just written this record.
	// The node of a DaemonSet's Pod is chosen already. If it lacked the label, the Pod would never start.
	hasNode := workload.Kind == "DaemonSet" || podSpec.Key("nodeName").IsSet()
	for _, e := range undone.Edits {
		if hasNode && e.Setting == config.NodeSelector {
			continue
		}
		if e.At = counterpart(e.At, template, podSpec); e.At != nil {
			d.Edits = append(d.Edits, e)
		}
	}
	object, err := d.Apply()
	if err != nil {
		return invalidRecord(req, err)
	}
	return d.complete(object), results
}
