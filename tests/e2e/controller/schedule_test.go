//go:build e2e

package controller

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.fn/berth/tests/testcluster"
	"berth.fn/berth/tests/testregistry"
)

// scheduler is a controller that runs the schedule for one test's registry.
type scheduler struct {
	*testcluster.Controller
	t *testing.T
}

func (s *space) startSchedule(every string, flags ...string) scheduler {
	s.t.Helper()
	narrowed := strings.ReplaceAll(policy, "127.0.0.1:*", s.registry.Host())
	replica, _ := startReplica(s.t, narrowed, append(flags, "--update-every", every)...)
	return scheduler{replica, s.t}
}

func (s scheduler) passes() int { return strings.Count(s.Log(), `"finished a pass"`) }

// awaitWholePass returns after a pass that began after the call.
func (s scheduler) awaitWholePass() {
	s.t.Helper()
	n := s.passes() + 2
	must(s.t, s.Await("a pass", func() bool { return s.passes() >= n }))
}

// events returns berth's own.
func (s *space) events() []corev1.Event {
	s.t.Helper()
	var list corev1.EventList
	must(s.t, cluster.Get(s.path("Event")+"?fieldSelector=source%3Dberth-controller", &list))
	return list.Items
}

func digestOf(image string) string { return image[strings.Index(image, "@")+1:] }

func TestSchedule(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	first, images := s.push("shop/a:1", 1), []string{s.image("shop/a:1")}
	s.runPods()
	moving := []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob"}
	for _, kind := range moving {
		must(t, s.create(manifest{kind: kind, images: images}))
	}
	staying := []manifest{
		{kind: "Deployment", name: "paused", spec: "paused: true"},
		{kind: "CronJob", name: "suspended", spec: "suspend: true"},
		{kind: "Deployment", name: "manual", metadata: "annotations: {berth.fn/update: manual}"},
		{kind: "Job", name: "job"},
	}
	for _, m := range staying {
		m.images = images
		must(t, s.create(m))
	}
	second := s.push("shop/a:1", 2)
	const period = 4 * time.Second
	schedule := s.startSchedule(period.String())
	must(t, schedule.Await("all rollouts", func() bool {
		return len(s.events()) >= len(moving) && !slices.ContainsFunc(moving, func(kind string) bool { return s.get(kind, "app").Annotations[rolloutKey] != "" })
	}))
	schedule.awaitWholePass()

	var times []time.Time
	for _, kind := range moving {
		w := s.get(kind, "app")
		want(t, "the image of the "+kind, w.images(), second)
		at, err := time.Parse(time.RFC3339Nano, strings.Fields(w.Annotations[refreshKey])[0])
		must(t, err)
		times = append(times, at)
		for _, m := range w.ManagedFields {
			if m.Manager == "berth-controller" {
				want(t, "the schedule's fields", m.FieldsV1.String(), `{"f:metadata":{"f:annotations":{"f:berth.fn/refresh":{}}}}`)
			}
		}
		if !slices.ContainsFunc(s.events(), func(e corev1.Event) bool {
			return e.InvolvedObject.UID == w.UID && e.Message == images[0]+" moved from "+digestOf(first)+" to "+digestOf(second)
		}) {
			t.Errorf("the %s has no Event with both digests: %v", kind, s.events())
		}
	}
	want(t, "the number of Events", len(s.events()), len(moving))
	for _, m := range staying {
		want(t, "the image of "+m.name, s.get(m.kind, m.name).images(), first)
	}
	// A busy machine can only widen the gaps.
	slices.SortFunc(times, time.Time.Compare)
	for i := 1; i < len(times); i++ {
		if gap := times[i].Sub(times[i-1]); gap < period/2/time.Duration(len(times)) {
			t.Errorf("two updates are only %v apart", gap)
		}
	}

	metrics, err := schedule.Get("/metrics")
	must(t, err)
	wantText(t, metrics, `berth_scheduled_updates_total{result="updated"} 4`, `berth_registry_lookups_total{result="Found"}`, "berth_schedule_last_pass_timestamp_seconds 1.")
	for line := range strings.Lines(schedule.Log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a line of the log is not JSON: %s", line)
		}
	}
	wantText(t, schedule.Log(), fmt.Sprintf(`"msg":"moved a pin","object":"Deployment/%s/app","image":%q,"old":%q,"new":%q`, s.namespace, images[0], digestOf(first), digestOf(second)))

	s.kubectl("", "rollout", "resume", "deployment/paused")
	await(t, "the resumed Deployment to move", func() bool { return s.get("Deployment", "paused").images() == second })
}

func TestScheduleAsksOnceForEachImage(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	for _, space := range []*space{s, s.another(t), s.another(t)} {
		for i := range 40 { // more than a page in all
			m := app(s.image("shop/a:1"), s.image(fmt.Sprint("shop/b:", i%2)), s.image("shop/a:2-SNAPSHOT"))
			m.kind, m.name = "CronJob", fmt.Sprint("app", i)
			must(t, space.create(m))
		}
	}
	s.registry.ResetCounts()
	schedule := s.startSchedule("1s")
	schedule.awaitWholePass()
	schedule.Kill()

	// The last pass may have been cut short.
	const distinct = 3
	if heads, passes := s.registry.Counts().Head, schedule.passes(); heads < distinct*passes || heads > distinct*(passes+1) {
		t.Errorf("%d passes made %d requests, want %d each", passes, heads, distinct)
	}
	want(t, "the refresh annotation of a workload with nothing new", s.get("CronJob", "app0").Annotations[refreshKey], "")
}

// TestScheduleMovesAdoptedDigestsWhereTheWebhookIsCalled has workloads with no
// record, which therefore does not show whether the webhook has seen them.
func TestScheduleMovesAdoptedDigestsWhereTheWebhookIsCalled(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	first := s.push("adopted/a:1", 1)
	m := manifest{kind: "CronJob", name: s.namespace, images: []string{first}}
	covered, excluded := &space{t: t, namespace: "default"}, &space{t: t, namespace: "kube-system"}
	must(t, covered.create(m))
	must(t, excluded.create(m))
	second := s.push("adopted/a:1", 2)
	// The context's namespace, default, must not be taken for one that the webhook leaves out.
	s.startSchedule("1s", "--kubeconfig", cluster.Kubeconfig, "--cert-dir", certDir(t)).awaitWholePass()
	want(t, "the image in default", covered.get(m.kind, m.name).images(), second)
	want(t, "the refresh annotation in kube-system", excluded.get(m.kind, m.name).Annotations[refreshKey], "")
	want(t, "the number of Events in kube-system", len(excluded.events()), 0)
}

func TestRecordsAreUpgradedWithoutARestart(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	tagged, pinned := s.image("shop/a:1"), s.push("shop/a:1", 1)
	// Server-side apply would also show a conflict over the annotation that the pass has written.
	apply := func() { s.kubectl(app(tagged).String(), "apply", "--server-side", "-f-") }
	apply()
	current := s.get("Deployment", "app").Annotations[recordKey]
	old := "v1\n" + imageLine("cluster", tagged, pinned) + "\n"
	storeOldRecord := func() {
		s.kubectl("", "annotate", "--overwrite", "deployment/app", recordKey+"="+old)
		want(t, "the stored record", s.get("Deployment", "app").Annotations[recordKey], old)
	}

	storeOldRecord()
	apply()
	want(t, "the record after the same manifest is applied again", s.get("Deployment", "app").Annotations[recordKey], current)

	storeOldRecord()
	s.startSchedule("1s").awaitWholePass()
	want(t, "the record after a pass", s.get("Deployment", "app").Annotations[recordKey], current)
	apply()
	s.wantImages(pinned)
	s.wantRollouts(1)
}

func TestOnlyTheLeaderRunsTheSchedule(t *testing.T) {
	s := newSpace(t, testregistry.Options{})
	s.push("shop/a:1", 1)
	must(t, s.create(app(s.image("shop/a:1"))))
	leader := s.startSchedule("1s", "--leader-elect")
	leader.awaitWholePass()
	follower := s.startSchedule("1s", "--leader-elect")
	leader.awaitWholePass()
	want(t, "the number of the follower's passes", follower.passes(), 0)
	wantText(t, s.patchFrom(follower.Controller, app(s.image("shop/a:1"))), "@sha256:")

	want(t, "the leader's exit status", leader.Terminate().ExitCode(), 0)
	second := s.push("shop/a:1", 2)
	await(t, "the follower to take over", func() bool { return s.get("Deployment", "app").images() == second })
	for _, c := range []scheduler{leader, follower} {
		if strings.Contains(c.Log(), "forbidden") {
			t.Errorf("the service account lacks a right:\n%s", c.Log())
		}
	}
}
