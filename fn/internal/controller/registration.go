package controller

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.fn/berth/fn/internal/controller/admit"
)

// The webhooks in deploy/.
const (
	workloadsWebhook = "workloads.berth.fn"
	pinnedWebhook    = "pinned.berth.fn"
	podsWebhook      = "pods.berth.fn"
	verifyWebhook    = "verify.berth.fn"
)

// verifyConditions are the matchConditions in deploy/verify, without their white space.
// Any other could let a request past, and there is no telling from its text.
var verifyConditions = []string{
	`request.userInfo.username!='system:kube-controller-manager'&&` +
		`!['deployment','replicaset','replication','statefulset','daemon-set','job','cronjob']` +
		`.exists(c,request.userInfo.username=='system:serviceaccount:kube-system:'+c+'-controller')`,
	`oldObject==null||(request.kind.groupin['apps','batch']?` +
		`object.spec.?jobTemplate.orValue(object).spec.template.spec!=oldObject.spec.?jobTemplate.orValue(oldObject).spec.template.spec:` +
		`object.spec!=oldObject.spec)`,
}

// registration is the webhooks of the MutatingWebhookConfiguration.
type registration []registrationv1.MutatingWebhook

// find returns the webhook of a name, or nil.
func (r registration) find(name string) *registrationv1.MutatingWebhook {
	i := slices.IndexFunc(r, func(w registrationv1.MutatingWebhook) bool { return w.Name == name })
	if i < 0 {
		return nil
	}
	return &r[i]
}

// check returns an error if the API server would not send all the requests that the
// controller has to see, with or without verify in the policy and --pods.
func (r registration) check(verify, pods bool) error {
	for _, required := range []string{workloadsWebhook, pinnedWebhook} {
		if r.find(required) == nil {
			return fmt.Errorf("the MutatingWebhookConfiguration %s lacks the webhook %s: copy this version's folder deploy, drop any patch that removes a webhook, and apply it", name, required)
		}
	}
	err := r.checkNamespaces(pinnedWebhook)
	if pods && r.find(podsWebhook) == nil {
		err = errors.Join(err, fmt.Errorf("--pods needs the webhook %s: %s", podsWebhook, addComponent("pods")))
	}
	if verify {
		err = errors.Join(err, r.checkVerify())
	}
	return err
}

func addComponent(folder string) string {
	return fmt.Sprintf("add deploy/%s to the `components` of your kustomization.yaml, and apply it", folder)
}

func (r registration) checkNamespaces(webhook string) error {
	if equality.Semantic.DeepEqual(r.find(webhook).NamespaceSelector, r.find(workloadsWebhook).NamespaceSelector) {
		return nil
	}
	return fmt.Errorf("the webhooks %s and %s cover different namespaces: give them the same namespaceSelector", workloadsWebhook, webhook)
}

func (r registration) checkVerify() error {
	w := r.find(verifyWebhook)
	if w == nil {
		return fmt.Errorf("the policy has verify, but unsigned images can get in without the webhook %s: %s", verifyWebhook, addComponent("verify"))
	}
	var remedies []string
	if *w.FailurePolicy != registrationv1.Fail {
		remedies = append(remedies, "set its failurePolicy to Fail")
	}
	if *w.ReinvocationPolicy != registrationv1.IfNeededReinvocationPolicy {
		remedies = append(remedies, "set its reinvocationPolicy to IfNeeded")
	}
	if cmp.Or(w.ObjectSelector, new(metav1.LabelSelector)).Size() > 0 {
		remedies = append(remedies, "remove its objectSelector")
	}
	for _, condition := range w.MatchConditions {
		if !slices.Contains(verifyConditions, strings.Join(strings.Fields(condition.Expression), "")) {
			remedies = append(remedies, fmt.Sprintf("remove or restore its matchCondition %q", condition.Name))
		}
	}
	for _, kind := range admit.Kinds {
		if !covers(w, registrationv1.Create, kind.APIVersion, kind.Resource) || !covers(w, registrationv1.Update, kind.APIVersion, kind.Resource) {
			remedies = append(remedies, "have its rules cover CREATE and UPDATE of "+kind.Resource)
		}
	}
	if !covers(w, registrationv1.Update, "v1", "pods/ephemeralcontainers") {
		remedies = append(remedies, "have its rules cover UPDATE of pods/ephemeralcontainers")
	}
	if remedies != nil {
		return fmt.Errorf("the policy has verify, but unsigned images can get past the webhook %s: %s, as in deploy/verify", verifyWebhook, strings.Join(remedies, ", "))
	}
	return r.checkNamespaces(verifyWebhook)
}

// covers reports whether a webhook's rules name an operation on a resource.
func covers(w *registrationv1.MutatingWebhook, operation registrationv1.OperationType, apiVersion, resource string) bool {
	group, version, named := strings.Cut(apiVersion, "/")
	if !named {
		group, version = "", apiVersion
	}
	return slices.ContainsFunc(w.Rules, func(rule registrationv1.RuleWithOperations) bool {
		return *rule.Scope != registrationv1.ClusterScope && slices.Contains(rule.Resources, resource) &&
			lists(rule.Operations, operation) && lists(rule.APIGroups, group) && lists(rule.APIVersions, version)
	})
}

func lists[T ~string](list []T, value T) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*")
}
