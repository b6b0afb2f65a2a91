//go:build e2e

package controller

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"berth.fn/berth/tests/testregistry"
)

// awaitEvent returns the message of berth's first Event with a reason about a workload.
func (s *space) awaitEvent(name, reason string) (message string) {
	s.t.Helper()
	await(s.t, "the Event "+reason+" of "+name, func() bool {
		for _, e := range s.events() {
			if e.InvolvedObject.Name == name && e.Reason == reason {
				message = e.Message
				return true
			}
		}
		return false
	})
	return message
}

// running returns the names of the Deployments, StatefulSets and CronJobs that have an image.
func (s *space) running(image string) string {
	s.t.Helper()
	var names []string
	for _, kind := range []string{"Deployment", "StatefulSet", "CronJob"} {
		for _, w := range s.list(kind) {
			if w.images() == image {
				names = append(names, w.Name)
			}
		}
	}
	return strings.Join(names, " ")
}

func (s *space) awaitRunning(image, names string) {
	s.t.Helper()
	await(s.t, names+" to have "+image, func() bool { return s.running(image) == names })
}

func TestABadRebuildReachesOneWorkload(t *testing.T) {
	s := newSerialSpace(t)
	bad, worse := s.push("shop/a:1", 2), s.push("shop/a:1", 3)
	s.runPods(bad, worse)
	first, images := s.push("shop/a:1", 1), []string{s.image("shop/a:1")}
	// Those that start no pod come first by name, and must neither go first nor be waited for.
	for _, m := range []manifest{
		{name: "a-zero", spec: "replicas: 0"},
		{kind: "StatefulSet", name: "a-ondelete", spec: "updateStrategy: {type: OnDelete}"},
		{kind: "CronJob", name: "a-cron"},
		{name: "b"}, {name: "c"}, {name: "d"},
	} {
		m.images = images
		must(t, s.create(m))
	}
	for _, name := range []string{"b", "c", "d"} {
		s.awaitReady(name)
	}

	t.Log("The others wait for the first, and passes go on meanwhile.")
	s.push("shop/a:1", 2)
	schedule := s.startSchedule("1s")
	s.awaitRunning(bad, "b")
	schedule.awaitWholePass()
	want(t, "what has the bad build", s.running(bad), "b")

	must(t, s.patch("Deployment", "b", "spec: {progressDeadlineSeconds: 1}"))
	wantText(t, s.awaitEvent("b", "RolloutFailed"), bad)
	wantText(t, s.awaitEvent("c", "UpdateHeld"), bad, "has failed to roll it out")
	schedule.awaitWholePass()
	metrics, err := schedule.Get("/metrics")
	must(t, err)
	wantText(t, metrics, `berth_scheduled_updates_total{result="held"}`, "berth_failed_rollouts 1\n")

	t.Log("A new leader knows of the failure, and gives the next build to the same workload.")
	schedule.Kill()
	schedule = s.startSchedule("1s")
	schedule.awaitWholePass()
	want(t, "what has the bad build", s.running(bad), "b")
	s.push("shop/a:1", 3)
	s.awaitRunning(worse, "b")

	t.Log("Neither scaling that one down nor rolling it back sends the build on.")
	await(t, "the second failure", func() bool {
		return strings.Contains(s.get("Deployment", "b").Annotations[rolloutKey], `"failed":true`)
	})
	must(t, s.patch("Deployment", "b", "spec: {replicas: 0, progressDeadlineSeconds: 600}"))
	schedule.awaitWholePass()
	want(t, "what has the worse build", s.running(worse), "b")
	s.kubectl("", "rollout", "undo", "deployment/b", "--to-revision=1")
	must(t, s.patch("Deployment", "b", "spec: {replicas: 1}"))
	schedule.awaitWholePass()
	const all = "a-zero b c d a-ondelete a-cron"
	want(t, "what has the first build", s.running(first), all)

	t.Log("A good build reaches them all.")
	s.awaitRunning(s.push("shop/a:1", 4), all)
	awaitMetric(t, schedule.Controller, "berth_failed_rollouts 0\n")
}

func TestARolloutThatNeverEndsFails(t *testing.T) {
	s := newSerialSpace(t)
	bad := s.push("shop/a:1", 2)
	s.runPods(bad)
	s.push("shop/a:1", 1)
	s.push("shop/other:1", 1)
	must(t, s.create(manifest{kind: "StatefulSet", name: "a", images: []string{s.image("shop/a:1")}}))
	must(t, s.create(manifest{kind: "CronJob", name: "b", images: []string{s.image("shop/a:1"), s.image("shop/other:1")}}))
	first := s.awaitPod("a").images()
	s.push("shop/a:1", 2)
	schedule := s.startSchedule("1s")
	s.awaitRunning(bad, "a")

	// A StatefulSet has no deadline of its own, so the note is made older than berth's.
	note := fmt.Sprintf(`{"builds":[%q],"since":"2020-01-01T00:00:00Z"}`, bad)
	must(t, s.patch("StatefulSet", "a", fmt.Sprintf("metadata: {annotations: {%s: %q}}", rolloutKey, note)))
	s.awaitEvent("a", "RolloutFailed")

	t.Log("The failure holds only that image.")
	s.awaitRunning(first+" "+s.push("shop/other:1", 2), "b")

	must(t, cluster.Call("DELETE", s.path("CronJob")+"/b", nil, nil))
	must(t, cluster.Call("DELETE", s.path("StatefulSet")+"/a", nil, nil))
	awaitMetric(t, schedule.Controller, "berth_failed_rollouts 0\n")
}

func TestARollbackHolds(t *testing.T) {
	shared := newSpace(t, testregistry.Options{})
	schedule := shared.startSchedule("1s")
	kubectl, err := exec.LookPath("kubectl")
	must(t, err)
	// The API server names the field manager after the program.
	onWindows := filepath.Join(t.TempDir(), "kubectl.exe")
	must(t, os.Symlink(kubectl, onWindows))
	for _, program := range []string{kubectl, onWindows} {
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
			t.Run(filepath.Base(program)+"/"+kind, func(t *testing.T) {
				s := shared.another(t)
				name := "shop/" + s.namespace + ":1"
				awaitImage := func(image string) {
					t.Helper()
					await(t, image, func() bool { return s.get(kind, "app").images() == image })
					s.settle(kind, "app")
				}
				first, m := s.push(name, 1), manifest{kind: kind, images: []string{s.image(name)}}
				s.apply(m)
				awaitImage(first)
				awaitImage(s.push(name, 2))

				s.command("").Run(t, program, "--namespace", s.namespace, "rollout", "undo", kind+"/app")
				s.apply(m)
				schedule.awaitWholePass()
				want(t, "the image", s.get(kind, "app").images(), first)

				awaitImage(s.push(name, 3))
				want(t, "what is held", s.get(kind, "app").Annotations[rolledBackKey], "")
			})
		}
	}
}

// TestRollingBackAHelmRelease does what docs/reference/controller.md says.
func TestRollingBackAHelmRelease(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	m := app(s.image("shop/a:1-SNAPSHOT"))
	first := s.push("shop/a:1-SNAPSHOT", 1)
	s.helm(m)
	s.wantRollouts(1)
	second := s.push("shop/a:1-SNAPSHOT", 2)
	s.helm(m)
	s.wantRollouts(2)

	// Helm sends the same request as for an upgrade.
	s.command("").Run(t, "helm", "rollback", "--namespace", s.namespace, "app")
	s.wantImages(second)

	s.kubectl("", "rollout", "undo", "deployment/app")
	s.helm(m, "--force-conflicts")
	s.wantImages(first)
	third := s.push("shop/a:1-SNAPSHOT", 3)
	s.helm(m)
	s.wantImages(third)
}
