package controller

import (
	"context"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.fn/berth/tests/testregistry"
)

// newSchedule returns a schedule whose period is zero. A pass of it never waits: it does what
// the state of the cluster allows, and leaves the rest to the next.
func (c *cluster) newSchedule() *schedule {
	leaveOut := metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{leftOutNamespace}}
	webhooks := webhookList{{
		Name:              workloadsWebhook,
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{leaveOut}},
		ObjectSelector:    &metav1.LabelSelector{},
	}}
	return &schedule{policy: c.policy, api: c.api, webhooks: func() webhookList { return webhooks }}
}

// runs checks the image of stored Deployments.
func (c *cluster) runs(image string, names ...string) {
	c.Helper()
	for _, name := range names {
		c.same("the image of "+name, image, imageOf(c.fake.stored(name)))
	}
}

// wantEvents checks the Events since the last call, each given as "name Reason".
func (c *cluster) wantEvents(events ...string) {
	c.Helper()
	c.same("the Events", events, c.fake.takeEvents())
}

func TestAPassAsksOnceForEachImage(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	app, db := c.push("app:1", 1), c.push("db:1", 1)
	c.create(c.deployment("a", "app:1"), c.deployment("b", "app:1"), c.deployment("c", "app:1"), c.deployment("db", "db:1"))
	s := c.newSchedule()

	c.registry.ResetCounts()
	s.runPass(t.Context())
	c.runs(app, "a", "b", "c")
	c.wantEvents()
	c.same("the look-ups of a pass that moves nothing", 2, c.lookups())

	rebuilt := c.push("app:1", 2)
	c.registry.ResetCounts()
	s.runPass(t.Context())
	c.runs(rebuilt, "a", "b", "c")
	c.runs(db, "db")
	c.wantEvents("a Updated", "b Updated", "c Updated")
	// The webhook looks the tag up again for each refresh, since another replica may get that request.
	c.same("the look-ups of a pass that moves three pins", 2+3, c.lookups())
}

func TestAPassLeavesWhatIsNotScheduled(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	first := c.push("app:1", 1)
	manual := c.deployment("manual", "app:1")
	manual.Annotations = map[string]string{"berth.fn/update": "manual"}
	paused := c.deployment("paused", "app:1")
	paused.Spec.Paused = true
	elsewhere := c.deployment("elsewhere", "app:1")
	elsewhere.Namespace = leftOutNamespace
	c.create(manual, paused, elsewhere, c.deployment("scheduled", "app:1"))

	rebuilt := c.push("app:1", 2)
	c.newSchedule().runPass(t.Context())
	c.runs(first, "manual", "paused", "elsewhere")
	c.runs(rebuilt, "scheduled")
	c.wantEvents("scheduled Updated")
}

func TestAPassPinsAWorkloadThatTheWebhookMissed(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	pinned := c.push("app:1", 1)
	c.fake.store(c.deployment("web", "app:1"))
	c.newSchedule().runPass(t.Context())
	c.runs(pinned, "web")
	c.wantEvents("web Updated")
}

func TestAConflictMakesThePassDecideAgain(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	first := c.push("app:1", 1)
	c.create(c.deployment("labelled", "app:1"), c.deployment("paused", "app:1"))
	rebuilt := c.push("app:1", 2)

	// Somebody changes each workload between the schedule's read and its first write.
	changes := map[string]func(*appsv1.Deployment){
		"labelled": func(d *appsv1.Deployment) { d.Labels = map[string]string{"team": "shop"} },
		"paused":   func(d *appsv1.Deployment) { d.Spec.Paused = true },
	}
	c.fake.beforePatch = func(name string) {
		if c.fake.stored(name).ResourceVersion == "1" {
			c.fake.change(name, changes[name])
		}
	}
	c.newSchedule().runPass(t.Context())
	c.same("the conflicts", 2, c.fake.conflicts)
	c.runs(rebuilt, "labelled")
	c.same("the label", "shop", c.fake.stored("labelled").Labels["team"])
	c.runs(first, "paused")
	c.wantEvents("labelled Updated")
}

func TestACancelledPassStopsWithoutReportingAFailure(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	first := c.push("app:1", 1)
	c.create(c.deployment("a", "app:1"), c.deployment("b", "app:1"))
	rebuilt := c.push("app:1", 2)
	s := c.newSchedule()

	whileAsking, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.onRegistryRequest.Store(new(func() { cancel() }))
	s.runPass(whileAsking)
	c.runs(first, "a", "b")
	c.wantEvents()

	whileWriting, cancelWrite := context.WithCancel(t.Context())
	defer cancelWrite()
	var writes atomic.Int32
	c.fake.admit = func(_, _ *appsv1.Deployment) verdict {
		writes.Add(1)
		cancelWrite()
		return verdict{denial: "the API server is shutting down"}
	}
	s.runPass(whileWriting)
	c.same("the writes that the pass has begun", int32(1), writes.Load())
	c.runs(first, "a", "b")
	c.wantEvents()

	c.fake.admit = c.admit
	s.runPass(t.Context())
	c.runs(rebuilt, "a", "b")
}

func TestAPassThatCannotListEverythingMovesNothing(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	first := c.push("app:1", 1)
	c.create(c.deployment("web", "app:1"))
	c.push("app:1", 2)
	c.fake.brokenList = "cronjobs"
	c.newSchedule().runPass(t.Context())
	c.runs(first, "web")
}

func TestAMissingTagIsAnEventAndAnOutageIsNot(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	pinned := c.push("app:1", 1)
	c.create(c.deployment("web", "app:1"))
	s := c.newSchedule()

	c.registry.Delete("app:1")
	s.runPass(t.Context())
	c.wantEvents("web UpdateFailed")

	c.registryIsDown.Store(true)
	c.setPolicy(pinAll + ", timeout: 100ms") // The client would otherwise go on trying for seconds.
	s.runPass(t.Context())
	c.wantEvents()
	c.runs(pinned, "web")
}

// becomeReady gives a Deployment one pod that is ready on its present template.
func becomeReady(d *appsv1.Deployment) {
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}
}

func exceedDeadline(d *appsv1.Deployment) {
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation, Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1,
		Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Reason: "ProgressDeadlineExceeded"}},
	}
}

func TestOneWorkloadGetsABuildFirst(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	first := c.push("app:1", 1)
	for _, name := range []string{"a", "b", "c"} {
		object := c.deployment(name, "app:1")
		object.Spec.Replicas = new(int32(1))
		c.create(object)
		c.fake.change(name, becomeReady)
	}
	s := c.newSchedule()

	bad := c.push("app:1", 2)
	s.runPass(t.Context())
	c.runs(bad, "a")
	c.runs(first, "b", "c")
	c.wantEvents("a Updated")

	c.fake.change("a", exceedDeadline)
	s.runPass(t.Context())
	c.runs(first, "b", "c")
	c.wantEvents("a RolloutFailed", "b UpdateHeld", "c UpdateHeld")

	// A new leader knows only what the workloads show.
	s = c.newSchedule()
	mended := c.push("app:1", 3)
	s.runPass(t.Context())
	c.runs(mended, "a")
	c.runs(first, "b", "c")

	c.fake.change("a", becomeReady)
	s.runPass(t.Context())
	c.runs(mended, "a", "b", "c")
}
