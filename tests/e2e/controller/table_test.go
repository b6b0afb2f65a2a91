//go:build e2e

package controller

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"berth.fn/berth/tests/testregistry"
)

const ownedByOperator = "ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: db, uid: '1', controller: true}]"

// createUnpinned makes an object like one that is older than the webhook.
func (s *space) createUnpinned(m manifest) {
	s.t.Helper()
	m.metadata = `labels: {berth.fn/enabled: "false"}`
	must(s.t, s.create(m))
	must(s.t, s.patch(m.kind, m.name, "metadata: {labels: {berth.fn/enabled: null, tier: edge}}"))
}

func TestCreateGetsThePolicyAndTheRecord(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	pinned := s.push("shop/a:1", 1)
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Pod"} {
		name := strings.ToLower(kind)
		must(t, s.create(manifest{kind: kind, name: name, images: []string{s.image("shop/a:1")}, metadata: "labels: {tier: forced}"}))
		w := s.get(kind, name)
		want(t, "the image of the "+kind, w.images(), pinned)
		want(t, "its pull policy", w.pod().Containers[0].ImagePullPolicy, corev1.PullAlways)
		wantText(t, w.Annotations[recordKey], "v2 policy cluster\n", "pinned image, crc ")
	}
}

func TestOwnedObjectsAreLeftAlone(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	s.push("shop/a:1", 1)
	bare := s.image("shop/a:1")

	t.Log("Pinning the ReplicaSet of an unpinned Deployment would make the next one, for ever.")
	s.createUnpinned(manifest{kind: "Deployment", name: "app", images: []string{bare}})
	want(t, "the pod's image", s.awaitPod("app").images(), bare)
	s.wantRollouts(1)
	want(t, "the ReplicaSet's image", s.list("ReplicaSet")[0].images(), bare)

	for _, kind := range []string{"StatefulSet", "Pod"} {
		m := manifest{kind: kind, name: "owned", images: []string{bare}, metadata: ownedByOperator}
		must(t, s.create(m))
		want(t, "the image of an operator's "+kind, s.get(kind, "owned").images(), bare)
		// The controller must not rely on the matchConditions, which users can change.
		want(t, "the patch", s.patchFrom(webhook, m), "")
	}
}

func TestPodsOfAnOperatorsWorkloadAreEdited(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	pinned, bare := s.push("shop/a:1", 1), s.image("shop/a:1")
	for _, kind := range []string{"Deployment", "StatefulSet", "Job"} {
		name := strings.ToLower(kind)
		must(t, s.create(manifest{kind: kind, name: name, images: []string{bare}, metadata: "labels: {tier: edge}, " + ownedByOperator}))
		pod := s.awaitPod(name)
		want(t, "the image of the pod of a "+kind, pod.images(), pinned)
		wantText(t, fmt.Sprint(pod.pod().Tolerations), "dedicated") // The label is the workload's alone.
		wantText(t, pod.Annotations[recordKey], "\nspec\n  containers[name=c0]\n    pinned image, ")
		want(t, "the image of the "+kind, s.get(kind, name).images(), bare)
	}
	s.settle("Deployment", "deployment")
	want(t, "the number of ReplicaSets", len(s.list("ReplicaSet")), 1)

	must(t, s.create(manifest{name: "excluded", images: []string{bare}, metadata: `labels: {berth.fn/enabled: "false"}, ` + ownedByOperator}))
	want(t, "the image of an excluded workload's pod", s.awaitPod("excluded").images(), bare)

	pod := manifest{kind: "Pod", images: []string{bare}, metadata: "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job, uid: '1', controller: true}]"}
	wantText(t, s.patchFrom(webhook, pod), pinned)
	plain, _ := startReplica(t, policy, "--update-every", "0")
	want(t, "the patch without --pods", s.patchFrom(plain, pod), "")
}

func TestAPodThatHasItsNodeGetsNoNodeSelector(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	pinned, images := s.push("shop/a:1", 1), []string{s.image("shop/a:1")}
	onNode := s.addNode()
	for _, c := range []struct {
		manifest
		pool string
	}{
		{manifest{kind: "DaemonSet", name: "agent", pod: onNode}, ""},
		{manifest{name: "bound", pod: "nodeName: " + s.namespace}, ""},
		{manifest{name: "free"}, "other"},
	} {
		c.images, c.metadata = images, "labels: {tier: placed}, "+ownedByOperator
		must(t, s.create(c.manifest))
		pod := s.awaitPod(c.name)
		want(t, "the image of "+pod.Name, pod.images(), pinned)
		want(t, "the pool of "+pod.Name, pod.pod().NodeSelector["pool"], c.pool)
	}
}

func TestJobsAndPodsGetWhatTheyHad(t *testing.T) {
	shared := newSpace(t, testregistry.Options{})
	for _, d := range deployers {
		for _, kind := range []string{"Job", "Pod"} {
			t.Run(d.name+"/"+kind, func(t *testing.T) {
				s := shared.another(t)
				name := "shop/" + s.namespace + ":1-SNAPSHOT"
				first := s.push(name, 1)
				m := manifest{kind: kind, images: []string{s.image(name)}, metadata: "labels: {tier: edge}", pod: "tolerations: [{key: own, operator: Exists}]"}
				d.deploy(s, m)
				before := s.get(kind, "app")
				want(t, "the image", before.images(), first)

				s.push(name, 2)
				m.metadata = "labels: {tier: edge, again: 'yes'}, annotations: {berth.fn/refresh: now}"
				d.deploy(s, m)
				must(t, s.patch(kind, "app", "metadata: {labels: {tier: forced}}"))
				after := s.get(kind, "app")
				want(t, "the spec", new(after.pod()).String(), new(before.pod()).String())
				want(t, "the record", after.Annotations[recordKey], before.Annotations[recordKey])
			})
		}
	}
}

func TestOlderJobsAndPodsGetNothingNew(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	for kind, change := range map[string]string{"Job": "parallelism: 2", "Pod": "activeDeadlineSeconds: 600"} {
		s.createUnpinned(manifest{kind: kind, name: "old", images: []string{s.image("shop/a:1")}})
		s.kubectl("", "label", kind, "old", "team=a")
		must(t, s.patch(kind, "old", "spec: {"+change+"}"))
		want(t, "the image of the "+kind, s.get(kind, "old").images(), s.image("shop/a:1"))
	}
	s.kubectl("", "set", "image", "pod/old", "c0="+s.image("shop/a:2"))
	want(t, "the Pod's new image", s.get("Pod", "old").images(), s.image("shop/a:2"))
	want(t, "the number of requests to the registry", s.registry.Counts().Requests(), 0)
}

func TestOnlyARefreshMovesPinsWithoutANewSpec(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	first := s.push("shop/a:1", 1)
	must(t, s.create(app(s.image("shop/a:1"))))
	must(t, s.create(manifest{name: "manual", images: []string{s.image("shop/a:1")}, metadata: "labels: {berth.fn/update: manual}"}))
	s.createUnpinned(manifest{kind: "Deployment", name: "old", images: []string{s.image("shop/a:1")}})
	second := s.push("shop/a:1", 2)

	s.registry.ResetCounts()
	for _, name := range []string{"app", "old"} {
		s.kubectl("", "rollout", "restart", "deployment", name)
		for _, patch := range []string{"metadata: {labels: {team: a}}", "spec: {replicas: 2}", "metadata: {annotations: {berth.fn/refresh: ''}}"} {
			must(t, s.patch("Deployment", name, patch))
		}
	}
	s.wantImages(first)
	want(t, "the older image", s.get("Deployment", "old").images(), s.image("shop/a:1"))
	want(t, "the number of requests to the registry", s.registry.Counts().Requests(), 0)

	for name, image := range map[string]string{"app": second, "old": second, "manual": first} {
		must(t, s.patch("Deployment", name, "metadata: {annotations: {berth.fn/refresh: one}}"))
		want(t, "the refreshed image of "+name, s.get("Deployment", name).images(), image)
	}
	s.push("shop/a:1", 3)
	must(t, s.patch("Deployment", "app", "spec: {replicas: 1}"))
	must(t, s.patch("Deployment", "app", "metadata: {annotations: {berth.fn/refresh: null}}"))
	s.wantImages(second)
}

func TestTheSameTagKeepsItsDigest(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	m := app(s.image("shop/a:1"))
	first := s.push("shop/a:1", 1)
	s.apply(m)

	// A refresh of another workload puts the rebuild into the cache.
	second := s.push("shop/a:1", 2)
	must(t, s.create(manifest{name: "other", images: m.images}))
	must(t, s.patch("Deployment", "other", "metadata: {annotations: {berth.fn/refresh: now}}"))
	want(t, "the other image", s.get("Deployment", "other").images(), second)

	s.registry.ResetCounts()
	s.apply(m)
	s.wantImages(first)
	s.kubectl(m.String(), "replace", "-f-")
	s.wantImages(first)
	m.container = "env: [{name: MODE, value: new}]"
	s.apply(m)
	s.wantImages(first)
	want(t, "the number of requests to the registry", s.registry.Counts().Requests(), 0)

	t.Log("Another tag is looked up, and an author's digest stays.")
	next, authored := s.push("shop/a:2", 1), s.push("shop/b:1", 1)
	s.push("shop/b:1", 2)
	s.apply(app(s.image("shop/a:2"), authored))
	s.wantImages(next, authored)
	must(t, s.patch("Deployment", "app", "metadata: {annotations: {berth.fn/refresh: now}}"))
	s.wantImages(next, authored)
}

func TestPullPolicyIsDefaultedOnlyWhereTheAuthorStatedNone(t *testing.T) {
	shared := newSpace(t, testregistry.Options{OnDemand: true})
	for _, d := range deployers {
		t.Run(d.name, func(t *testing.T) {
			s := shared.another(t)
			m := manifest{images: []string{s.image("shop/a:1")}, metadata: "labels: {tier: edge}"}
			deploy := func(policy corev1.PullPolicy) {
				t.Helper()
				d.deploy(s, m)
				want(t, "the pull policy", s.get("Deployment", "app").pod().Containers[0].ImagePullPolicy, policy)
			}
			defaulted := corev1.PullAlways
			if d.name == "helm client-side" {
				defaulted = corev1.PullIfNotPresent // Its requests do not show what the author wrote.
			}
			deploy(defaulted)
			deploy(defaulted)
			s.wantRollouts(1)

			m.container = "imagePullPolicy: IfNotPresent"
			deploy(corev1.PullIfNotPresent)
			m.metadata = "labels: {tier: forced}"
			deploy(corev1.PullAlways)
		})
	}
}

func TestErrorsDenyAndWarningsAreShown(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	s.wantDenied(app(s.image("shop/missing:1"), s.image("shop/absent:1")), "NotFound", "shop/missing:1", "containers[name=c1].image", "shop/absent:1")
	want(t, "the number of Deployments", len(s.list("Deployment")), 0)

	wantText(t, s.apply(app(s.image("optional/missing:1"))).Stderr, "Warning: NotFound", "optional/missing:1")
	s.wantImages(s.image("optional/missing:1"))

	// No component matches this Job, and the function would also warn that it is immutable.
	s.push("shop/a:1", 1)
	want(t, "what kubectl warns of", s.apply(manifest{kind: "Job", images: []string{s.image("shop/a:1")}}).Stderr, "")
}
