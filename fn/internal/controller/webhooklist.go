package controller

// This file checks that the webhooks which the controller needs are installed, and that no unsigned
// image can get past the one that verifies. Users patch the manifests in deploy/, and nothing else
// would show that a webhook has become too narrow.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.fn/berth/fn/internal/controller/admit"
	"berth.fn/berth/fn/internal/problem"
)

// These are the names of the webhooks in deploy/.
const (
	// workloadsWebhook edits workloads. While the controller is down, its requests go through.
	workloadsWebhook = "workloads.berth.fn"
	// pinnedWebhook is for workloads that have berth.fn/enabled: "true", or that berth has edited.
	// While the controller is down, its requests are refused, so that the workloads keep their pins.
	pinnedWebhook = "pinned.berth.fn"
	// podsWebhook edits the new Pods of operators' workloads. --pods needs it.
	podsWebhook = "pods.berth.fn"
	// verifyWebhook refuses unsigned images. A policy with verify entries needs it.
	verifyWebhook = "verify.berth.fn"
)

// verifyConditions are the CEL expressions of the matchConditions in deploy/verify. The first exempts
// Kubernetes' own workload controllers. The second skips an update that leaves the pods' spec alone.
// No other condition is accepted, because the controller cannot tell from an expression's text
// which requests it would let past.
var verifyConditions = []string{
	withoutSpace(`request.userInfo.username != 'system:kube-controller-manager' &&
		!['deployment', 'replicaset', 'replication', 'statefulset', 'daemon-set', 'job', 'cronjob']
		.exists(c, request.userInfo.username == 'system:serviceaccount:kube-system:' + c + '-controller')`),
	withoutSpace(`oldObject == null || (request.kind.group in ['apps', 'batch'] ?
		object.spec.?jobTemplate.orValue(object).spec.template.spec != oldObject.spec.?jobTemplate.orValue(oldObject).spec.template.spec :
		object.spec != oldObject.spec)`),
}

// withoutSpace lets two expressions be compared however their lines are broken.
func withoutSpace(expression string) string { return strings.Join(strings.Fields(expression), "") }

// webhookList holds the webhooks of the MutatingWebhookConfiguration.
type webhookList []registrationv1.MutatingWebhook

// find returns the webhook of a name, or nil.
func (l webhookList) find(name string) *registrationv1.MutatingWebhook {
	for i := range l {
		if l[i].Name == name {
			return &l[i]
		}
	}
	return nil
}

// features says which optional features are in use. Each needs a webhook of its own.
type features struct {
	// verify says that the policy has verify entries, and pods that --pods is given.
	verify, pods bool
}

// problems lists what is wrong with the webhooks.
type problems []*problem.Error

// asError joins the problems into one error. It returns nil if there are none.
func (ps problems) asError() error {
	var errs []error
	for _, p := range ps {
		errs = append(errs, p)
	}
	return errors.Join(errs...)
}

// check says why the API server would not send all the requests that the controller has to see.
func (l webhookList) check(used features) problems {
	for _, required := range []string{workloadsWebhook, pinnedWebhook} {
		if l.find(required) == nil {
			return problems{problem.Errorf("the MutatingWebhookConfiguration %s lacks the webhook %s", controllerName, required).
				Fix("copy this version's folder deploy, drop any patch that removes a webhook, and apply it")}
		}
	}
	found := l.checkNamespaces(pinnedWebhook)
	if used.pods && l.find(podsWebhook) == nil {
		found = append(found, problem.Errorf("--pods needs the webhook %s", podsWebhook).Fix(addComponent, "pods"))
	}
	if used.verify {
		found = append(found, l.checkVerify()...)
	}
	return found
}

// addComponent is the remedy for a webhook that is missing. It takes the component's folder.
const addComponent = "add deploy/%s to the `components` of your kustomization.yaml, and apply it"

// checkNamespaces checks that a webhook covers the same namespaces as workloadsWebhook. The caller
// must have checked that both exist.
func (l webhookList) checkNamespaces(webhook string) problems {
	if equality.Semantic.DeepEqual(l.find(webhook).NamespaceSelector, l.find(workloadsWebhook).NamespaceSelector) {
		return nil
	}
	return problems{problem.Errorf("the webhooks %s and %s cover different namespaces", workloadsWebhook, webhook).
		Fix("give them the same namespaceSelector")}
}

func (l webhookList) checkVerify() problems {
	webhook := l.find(verifyWebhook)
	if webhook == nil {
		return problems{problem.Errorf("the policy has verify, but unsigned images can get in without the webhook %s", verifyWebhook).
			Fix(addComponent, "verify")}
	}
	remedies := verifyRemedies(webhook)
	if remedies != nil {
		return problems{problem.Errorf("the policy has verify, but unsigned images can get past the webhook %s", verifyWebhook).
			Fix("%s, as in deploy/verify", strings.Join(remedies, ", "))}
	}
	return l.checkNamespaces(verifyWebhook)
}

// verifyRemedies lists what has to change so that no image gets past a webhook. The pointers
// that it follows are never nil, since the API server fills in their defaults.
func verifyRemedies(webhook *registrationv1.MutatingWebhook) []string {
	var remedies []string
	if *webhook.FailurePolicy != registrationv1.Fail {
		remedies = append(remedies, "set its failurePolicy to Fail")
	}
	if *webhook.ReinvocationPolicy != registrationv1.IfNeededReinvocationPolicy {
		remedies = append(remedies, "set its reinvocationPolicy to IfNeeded")
	}
	if !selectsAll(webhook.ObjectSelector) {
		remedies = append(remedies, "remove its objectSelector")
	}
	for _, condition := range webhook.MatchConditions {
		if !slices.Contains(verifyConditions, withoutSpace(condition.Expression)) {
			remedies = append(remedies, fmt.Sprintf("remove or restore its matchCondition %q", condition.Name))
		}
	}
	for _, kind := range admit.Kinds {
		if !covers(webhook, registrationv1.Create, kind) || !covers(webhook, registrationv1.Update, kind) {
			remedies = append(remedies, "have its rules cover CREATE and UPDATE of "+kind.Resource)
		}
	}
	ephemeralContainers := admit.Kind{APIVersion: "v1", Resource: "pods/ephemeralcontainers"}
	if !covers(webhook, registrationv1.Update, ephemeralContainers) {
		remedies = append(remedies, "have its rules cover UPDATE of "+ephemeralContainers.Resource)
	}
	return remedies
}

func selectsAll(selector *metav1.LabelSelector) bool {
	return selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0
}

// covers reports whether a webhook's rules name an operation on a kind. The resource has to be listed
// by its name. A rule's Scope is never nil, since the API server fills in its default.
func covers(webhook *registrationv1.MutatingWebhook, operation registrationv1.OperationType, kind admit.Kind) bool {
	group, version, hasGroup := strings.Cut(kind.APIVersion, "/")
	if !hasGroup {
		group, version = "", kind.APIVersion
	}
	for _, rule := range webhook.Rules {
		hasAPIVersion := listsOrHasWildcard(rule.APIGroups, group) && listsOrHasWildcard(rule.APIVersions, version)
		hasResource := *rule.Scope != registrationv1.ClusterScope && slices.Contains(rule.Resources, kind.Resource)
		if hasAPIVersion && hasResource && listsOrHasWildcard(rule.Operations, operation) {
			return true
		}
	}
	return false
}

func listsOrHasWildcard[T ~string](list []T, value T) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*")
}
