package admission

// This file says which edits reach a Pod: those that can work on one, in a cluster that has the policy.

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/gitops"
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/problem"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const group = "admissionregistration.k8s.io"

// The kinds of the first two objects in the file.
var (
	policyKind  = gitops.Kind{Group: group, Name: "MutatingAdmissionPolicy"}
	bindingKind = gitops.Kind{Group: group, Name: "MutatingAdmissionPolicyBinding"}
)

// WhyNotIn says why a cluster does not run the file as it is on disk, or returns nil if it does.
func (p *Policy) WhyNotIn(to gitops.Destination) *problem.Error {
	if !p.Exists() {
		return problem.Errorf("the admission policy %s does not exist", p.Path).Fix("run `berth compile`")
	}
	written := p.stored.file.Resources
	deployed := to.ObjectsAt(to.Server, policyKind)
	i := slices.IndexFunc(deployed, func(r *resource.Resource) bool { return hasSameSpec(r, written[0]) })
	if i < 0 {
		return problem.Errorf("its cluster does not deploy the admission policy %s as it is written", p.Path).
			Fix("deploy that file to the same destination from the same entry point, listed in any kustomization there")
	}
	isRival := func(r *resource.Resource) bool { return r.Name == deployed[i].Name && !hasSameSpec(r, written[0]) }
	if slices.ContainsFunc(deployed, isRival) {
		return problem.Errorf("its cluster has another admission policy named %s", deployed[i].Name).Fix("give each WorkloadPolicy a name of its own")
	}
	// kustomize's namePrefix renames the policy, and not the reference to it.
	binds := func(r *resource.Resource) bool { return len(written) > 1 && hasSameSpec(r, written[1]) }
	if deployed[i].Name != written[0].Name || !slices.ContainsFunc(to.ObjectsAt(to.Server, bindingKind), binds) {
		return problem.Errorf("the admission policy %s is deployed under another name, or without its binding", p.Path).Fix("move it to a folder whose build leaves it as it is")
	}
	return nil
}

func hasSameSpec(a, b *resource.Resource) bool {
	return yamledit.Equal(a.Node.Get("spec"), b.Node.Get("spec"))
}

// Reach is the engine.Admission for the resources of one unit.
type Reach struct {
	Policy *Policy
	// Missing says why one of their clusters lacks the policy, if one does.
	Missing *problem.Error
	// AsStored says that only the images in the file on disk count, since the command neither writes nor checks it.
	AsStored bool
}

var (
	errOperatorsPod = problem.Errorf("the admission policy pins it only in a Pod that no operator owns directly").
			Fix("see with `berth audit` that its Pods are pinned, then excuse it in the policy's ignore")
	errUnknownPods = problem.Errorf("the admission policy cannot tell which Pods belong to this kind").Fix("set it in the chart's values, or exclude the resource")
	errCompared    = problem.Errorf("its deployer would take an edit of this Pod for drift").Fix("set it in the chart's values, or exclude the Pod")
	errDaemonSet   = problem.Errorf("a DaemonSet has chosen its nodes before it has a Pod to edit").Fix("set it in the chart's values, or exclude the DaemonSet")
	errMarkedPods  = problem.Errorf(`the admission policy passes over its Pods, which have %s: "false"`, problem.Words(resource.EnabledMarker)).
			Fix("remove the marker from the template, or give it to the workload too")
	errOnlyAdds  = problem.Errorf("the admission policy takes no setting away")
	errNotStored = problem.Errorf("the admission policy lacks it").Fix("run `berth compile`, and follow its warnings")
)

// Refuses implements engine.Admission.
func (reach Reach) Refuses(r *resource.Resource, edit patch.Edit, isImage bool) *engine.Failure {
	slots := SlotsOf(r)
	i := slices.IndexFunc(slots, func(s Slot) bool { return s.Image.Equal(edit.At) || s.pullPolicy.Equal(edit.At) })
	var why *problem.Error
	switch {
	case reach.Missing != nil:
		why = reach.Missing
	case isImage && i < 0:
		return &engine.Failure{Cause: report.OperatorsPod, Problem: errOperatorsPod}
	case isCompared(r):
		why = errCompared
	case hasMarkedPods(r):
		why = errMarkedPods
	case isImage && reach.AsStored && !reach.Policy.stored.gives(r, slots[i], edit.Value.Text()):
		why = errNotStored
	case i < 0:
		why = whyNoSetting(r, edit)
	}
	if why == nil {
		return nil
	}
	return &engine.Failure{Cause: report.PinWithheld, Problem: why}
}

// whyNoSetting is for an edit that is none of a container.
func whyNoSetting(r *resource.Resource, edit patch.Edit) *problem.Error {
	spec := podSpecIn(r, r.Node)
	for _, setting := range config.PodSettings {
		if spec == nil || !edit.At.IsWithin(spec.Key(string(setting.Name))) {
			continue
		}
		if !edit.Appends && !gitops.IsZero(edit.At.Node) {
			return errOnlyAdds
		}
		return whyNotOnPod(r, setting.Name)
	}
	return errUnknownPods
}

// whyNotOnPod says why a setting would not work on a workload's Pods, or returns nil.
func whyNotOnPod(r *resource.Resource, setting config.Setting) *problem.Error {
	if r.Kind == "DaemonSet" && setting != config.ImagePullSecrets {
		return errDaemonSet
	}
	return nil
}
