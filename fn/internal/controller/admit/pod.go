package admit

// This file is for the controller's flag --pods. An operator would undo an edit to a workload that
// it owns, such as the Deployment that it has made for a custom resource. So berth edits the new
// Pods of such a workload instead.

import (
	"context"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/record"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// OperatorsWorkload returns the workload that an operator owns and that a Pod belongs to. It
// follows the Pod's chain of owners:
//
//	Pod, ReplicaSet, Deployment, custom resource   returns the Deployment
//	Pod, ReplicaSet, Deployment                    returns nil, as berth edits the Deployment itself
//	Pod, custom resource                           returns nil, as the operator would replace an edited Pod for ever
//
// get returns the stored object with a type and a name, or nil if there is none.
func OperatorsWorkload(pod *resource.Resource, get func(*resource.Resource) (*resource.Resource, error)) (*resource.Resource, error) {
	const maxDepth = 2 // a ReplicaSet and its Deployment, or a Job and its CronJob
	var workload *resource.Resource
	owner := ControllerOf(pod)
	for depth := 0; owner != nil && KindOf(owner).IsBuiltIn(); depth++ {
		if depth == maxDepth || owner.Kind == "Pod" {
			return nil, nil // Kubernetes' own controllers make no such chain.
		}
		var err error
		workload, err = get(owner)
		if err != nil || workload == nil {
			return nil, err
		}
		owner = ControllerOf(workload)
	}
	if owner == nil {
		return nil, nil // Nobody owns the workload, so berth has edited its template.
	}
	return workload, nil
}

// AdmitPod gives a new Pod the edits that its spec would get as the template of
// its workload.
func (a Admitter) AdmitPod(ctx context.Context, pod, workload *resource.Resource) (*yamledit.Node, report.Results) {
	req := Request{Object: pod}
	d, err := newDraft(req, a.policyName())
	if err != nil {
		return pod.Node, invalidRecord(req, err)
	}
	// The engine edits a stand-in that has the workload's identity and the Pod's spec, so that
	// selectors and markers see the workload. Its edits are then moved over to the Pod.
	podSpec := KindOf(pod).podSpec(d.Authored)
	standIn := workload.As(KindOf(workload).withOnlyPodSpec(podSpec.Node))
	out := a.applyPolicy(ctx, Request{Object: standIn}, deploying, moveFilter{})

	d.Edits = nil // The stand-in's edits replace any that the Pod came with.
	template := KindOf(workload).podSpec(yamledit.Map())
	undone, _ := record.Undo(out.object) // The engine has just written this record, so it is not damaged.
	// A DaemonSet has chosen the node before it creates a Pod, and so has whoever sets nodeName. Such
	// a Pod gets no nodeSelector, because it would never start if its node did not match.
	hasNode := workload.Kind == "DaemonSet" || podSpec.Key("nodeName").IsSet()
	for _, e := range undone.Edits {
		if hasNode && e.Setting == config.NodeSelector {
			continue
		}
		e.At = counterpart(e.At, template, podSpec)
		if e.At != nil {
			d.Edits = append(d.Edits, e)
		}
	}
	object, err := d.Apply()
	if err != nil {
		return pod.Node, invalidRecord(req, err)
	}
	return d.putBack(object), out.results
}
