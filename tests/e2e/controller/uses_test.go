//go:build e2e

package controller

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"berth.fn/berth/tests/testregistry"
)

// TestBothUses has a snapshot and a release in one Deployment, so that neither
// way of moving can disturb the other pin unnoticed.
func TestBothUses(t *testing.T) {
	shared := newSpace(t, testregistry.Options{})
	schedule := shared.startSchedule("1s")
	for _, d := range deployers {
		t.Run(d.name, func(t *testing.T) {
			s := shared.another(t)
			snapshot, release := "shop/"+s.namespace+":1.0.1-SNAPSHOT", "shop/"+s.namespace+":1.0"
			m := app(s.image(snapshot), s.image(release))
			snapshot1, release1 := s.push(snapshot, 1), s.push(release, 1)
			d.deploy(s, m)
			s.wantImages(snapshot1, release1)
			s.wantRollouts(1)

			t.Log("The schedule moves the release to its rebuild, and leaves the snapshot.")
			snapshot2, release2 := s.push(snapshot, 2), s.push(release, 2)
			await(t, "the schedule", func() bool { return s.get("Deployment", "app").images() != snapshot1+" "+release1 })
			schedule.awaitWholePass()
			s.wantImages(snapshot1, release2)
			s.wantRollouts(2)

			t.Log("A deployment gets the newest snapshot, with no conflict over the release.")
			d.deploy(s, m)
			s.wantImages(snapshot2, release2)
			s.wantRollouts(3)

			t.Log("One with nothing new restarts nothing.")
			generation := s.get("Deployment", "app").Generation
			d.deploy(s, m)
			want(t, "the generation", s.get("Deployment", "app").Generation, generation)
			s.wantRollouts(3)
		})
	}
}

func TestRollbackKeepsTheOlderDigests(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	m := app(s.image("shop/a:2-SNAPSHOT"), s.image("shop/a:1"))
	snapshot1, release1 := s.push("shop/a:2-SNAPSHOT", 1), s.push("shop/a:1", 1)
	m.metadata = "annotations: {berth.fn/refresh: first}"
	s.apply(m)
	s.wantRollouts(1)

	snapshot2, release2 := s.push("shop/a:2-SNAPSHOT", 2), s.push("shop/a:1", 2)
	s.apply(m)
	s.wantRollouts(2)
	s.kubectl("", "annotate", "--overwrite", "deployment/app", refreshKey+"=second")
	s.wantImages(snapshot2, release2)
	s.wantRollouts(3)

	// This brings back the annotation's first value, which must not count as a refresh.
	s.registry.ResetCounts()
	s.kubectl("", "rollout", "undo", "deployment/app")
	s.wantImages(snapshot2, release1)
	s.wantRollouts(3)
	s.kubectl("", "rollout", "undo", "deployment/app", "--to-revision=1")
	s.wantImages(snapshot1, release1)
	s.wantRollouts(3)
	want(t, "the number of requests to the registry", s.registry.Counts().Requests(), 0)

	t.Log("Neither a deployment nor a refresh brings those builds back, until the tags move again.")
	wantText(t, s.apply(m).Stderr, "Warning: OutOfDate", digestOf(snapshot2), "rolled back", rolledBackKey)
	s.kubectl(m.String(), "replace", "-f-")
	s.kubectl("", "annotate", "--overwrite", "deployment/app", refreshKey+"=third")
	s.wantImages(snapshot1, release1)
	snapshot3 := s.push("shop/a:2-SNAPSHOT", 3)
	s.apply(m)
	s.wantImages(snapshot3, release1)
	want(t, "what is still held", s.get("Deployment", "app").Annotations[rolledBackKey], release2)
	s.kubectl("", "annotate", "--overwrite", "deployment/app", refreshKey+"=fourth", rolledBackKey+"-")
	s.wantImages(snapshot3, release2)
}

// TestRollbackKeepsPinsOnSchedule covers the kinds that kubectl rolls back without their annotations.
func TestRollbackKeepsPinsOnSchedule(t *testing.T) {
	shared := newSpace(t, testregistry.Options{})
	for _, kind := range []string{"StatefulSet", "DaemonSet"} {
		t.Run(kind, func(t *testing.T) {
			s := shared.another(t)
			name := "shop/" + s.namespace
			tagged := func(image string) manifest { return manifest{kind: kind, images: []string{image}} }
			expect := func(image string) {
				t.Helper()
				s.settle(kind, "app")
				want(t, "the image", s.get(kind, "app").images(), image)
			}
			refresh := func() {
				must(t, s.patch(kind, "app", "metadata: {annotations: {berth.fn/refresh: "+rand.Text()+"}}"))
			}
			undo := func() { s.kubectl("", "rollout", "undo", kind+"/app") }

			first := s.push(name+":1", 1)
			s.apply(tagged(s.image(name + ":1")))
			expect(first)
			second := s.push(name+":1", 2)
			refresh()
			expect(second)

			t.Log("The earlier build is still berth's pin, so applying the tag again keeps it.")
			undo()
			expect(first)
			s.apply(tagged(s.image(name + ":1")))
			expect(first)

			t.Log("A rollback to another tag follows that tag's rebuilds.")
			next := s.push(name+":2", 1)
			s.apply(tagged(s.image(name + ":2")))
			expect(next)
			undo()
			expect(first)
			refresh()
			expect(second)

			t.Log("An author who writes the earlier digest stays on it.")
			s.kubectl("", "set", "image", kind+"/app", "c0="+first)
			refresh()
			expect(first)

			t.Log("A rollback to a digest that was the author's leaves it theirs.")
			authored := s.push(name+":1", 3)
			s.push(name+":1", 2)
			s.apply(tagged(authored))
			expect(authored)
			s.apply(tagged(s.image(name + ":1")))
			expect(second)
			undo()
			refresh()
			expect(authored)
		})
	}
}

func TestDryRunChangesNothing(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	m := app(s.image("shop/a:1-SNAPSHOT"))
	first := s.push("shop/a:1-SNAPSHOT", 1)
	wantText(t, s.kubectl(m.String(), "apply", "--dry-run=server", "-oyaml", "-f-").Stdout, first)
	want(t, "the number of Deployments", len(s.list("Deployment")), 0)

	s.apply(m)
	second := s.push("shop/a:1-SNAPSHOT", 2)
	wantText(t, s.try(m.String(), "diff", "-f-").Stdout, second)
	s.wantImages(first)
	s.wantRollouts(1)
	want(t, "the number of berth's Events", len(s.events()), 0)
}

// TestServerSideDiffShowsNoDrift makes the request that Argo CD's server-side diff does.
func TestServerSideDiffShowsNoDrift(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	m := manifest{images: []string{s.image("shop/a:1")}, metadata: "labels: {tier: edge}", pod: "tolerations: [{key: own, operator: Exists}]"}
	s.push("shop/a:1", 1)
	s.kubectl(m.String(), "apply", "--server-side", "-f-")
	second := s.push("shop/a:1", 2)
	must(t, s.patch("Deployment", "app", "metadata: {annotations: {berth.fn/refresh: now}}"))
	s.wantImages(second)
	s.wantRollouts(2)
	s.push("shop/a:1", 3)
	// The controller manager may still be writing the status, which the diff would show.
	await(t, "an empty diff", func() bool { return s.try(m.String(), "diff", "--server-side", "-f-").Status == 0 })
}

// TestBesideFlux makes the requests of kustomize-controller, which applies with force, sees drift
// in any difference from a dry run, and takes over the fields that kubectl has written.
func TestBesideFlux(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	m := app(s.image("shop/a:1"))
	reconcile := func(flags ...string) (w workload) {
		t.Helper()
		args := []string{"apply", "--server-side", "--force-conflicts", "--field-manager=kustomize-controller", "-oyaml", "-f-"}
		must(t, yaml.Unmarshal([]byte(s.kubectl(m.String(), append(args, flags...)...).Stdout), &w))
		return w
	}
	wantNoDrift := func(image string) {
		t.Helper()
		s.settle("Deployment", "app")
		stored, dryRun := s.get("Deployment", "app"), reconcile("--dry-run=server")
		want(t, "the image", stored.images(), image)
		want(t, "the spec of a dry run", new(dryRun.pod()).String(), new(stored.pod()).String())
		want(t, "its annotations", fmt.Sprint(dryRun.Annotations), fmt.Sprint(stored.Annotations))
	}
	first := s.push("shop/a:1", 1)
	reconcile()
	wantNoDrift(first)
	second := s.push("shop/a:1", 2)
	schedule := s.startSchedule("1s")
	s.awaitRunning(second, "app")
	wantNoDrift(second)

	s.kubectl("", "rollout", "undo", "deployment/app")
	await(t, "kubectl's fields to be taken over", func() bool {
		stored := s.get("Deployment", "app")
		i := slices.IndexFunc(stored.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "kubectl" })
		stored.ManagedFields[i].Manager, stored.ManagedFields[i].Operation = "kustomize-controller", metav1.ManagedFieldsOperationApply
		fields, err := json.Marshal(stored.ManagedFields[i : i+1])
		must(t, err)
		return s.patch("Deployment", "app", fmt.Sprintf("metadata: {resourceVersion: %q, managedFields: %s}", stored.ResourceVersion, fields)) == nil
	})
	reconcile()
	schedule.awaitWholePass()
	wantNoDrift(first)
}

func TestTolerationsReachADaemonSetsPods(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	must(t, cluster.Post("/api/v1/nodes", `{metadata: {name: `+s.namespace+`, labels: {pool: `+s.namespace+`}}, spec: {taints: [{key: dedicated, value: edge, effect: NoSchedule}]}}`))
	pinned := s.push("shop/agent:1", 1)
	m := manifest{kind: "DaemonSet", name: "other", images: []string{s.image("shop/agent:1")}, pod: "nodeSelector: {pool: " + s.namespace + "}"}
	must(t, s.create(m))
	m.name, m.metadata = "edge", "labels: {tier: edge}"
	must(t, s.create(m))

	pod := s.awaitPod("edge")
	want(t, "the pod's image", pod.images(), pinned)
	want(t, "the pod's first toleration", pod.pod().Tolerations[0].Key, "dedicated")
	s.settle("DaemonSet", "other")
	want(t, "the number of pods on the tainted node", len(s.list("Pod")), 1)
}
