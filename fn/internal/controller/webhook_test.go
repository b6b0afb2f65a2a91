package controller

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"berth.fn/berth/tests/testregistry"
	"berth.fn/berth/tests/testsigner"
)

func TestConcurrentAdmissionsShareTheirLookups(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	images := []string{"a:1", "b:1", "c:1"}
	var group sync.WaitGroup
	for _, image := range images {
		pinned := c.push(image, 1)
		for i := range 10 {
			group.Go(func() {
				c.same("the image", pinned, c.admit(c.deployment(fmt.Sprint("web", i), image), nil).image())
			})
		}
	}
	group.Wait()
	c.same("the look-ups", len(images), c.lookups())
}

func TestAnEveryRunImageIsLookedUpAfresh(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, `images: [{match: "*:*-SNAPSHOT", update: everyRun}, {match: "*"}]`)
	release := c.push("app:1", 1)
	c.push("app:2-SNAPSHOT", 1)
	c.create(c.deployment("release", "app:1"), c.deployment("snapshot", "app:2-SNAPSHOT"))

	c.push("app:1", 2)
	snapshot := c.push("app:2-SNAPSHOT", 2)
	c.same("the release", release, c.admit(c.deployment("release", "app:1"), c.fake.stored("release")).image())
	c.same("the snapshot", snapshot, c.admit(c.deployment("snapshot", "app:2-SNAPSHOT"), c.fake.stored("snapshot")).image())
}

func TestConcurrentAdmissionsDoNotShareALogin(t *testing.T) {
	c := newCluster(t, testregistry.Options{Username: "user", Password: "right"}, pinAll)
	pinned := c.push("private:1", 1)
	for _, password := range []string{"right", "wrong"} {
		config := fmt.Appendf(nil, `{"auths": {%q: {"username": "user", "password": %q}}}`, c.registry.Host(), password)
		c.fake.secrets[password+"/login"] = &corev1.Secret{Type: corev1.SecretTypeDockerConfigJson, Data: map[string][]byte{corev1.DockerConfigJsonKey: config}}
	}
	admitIn := func(namespace string) verdict {
		object := c.deployment("web", "private:1")
		object.Namespace = namespace
		object.Spec.Template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "login"}}
		return c.admit(object, nil)
	}
	const remedy = "name a pull Secret in the workload or its service account"
	var group sync.WaitGroup
	for range 5 {
		group.Go(func() { c.same("the image", pinned, admitIn("right").image()) })
		group.Go(func() { c.has(admitIn("wrong").denial, "Unauthorized", remedy) })
		group.Go(func() {
			c.has(admitIn("none").denial, "Unauthorized", `the pull Secret "login" does not exist`, remedy)
		})
	}
	group.Wait()
}

// numberedPolicy writes its number into two settings, so that an object shows which revisions have edited it.
func numberedPolicy(n int) string {
	return fmt.Sprintf("%s, nodeSelector: {revision: r%d}, tolerations: [{key: r%[2]d, operator: Exists}]", pinAll, n)
}

// revisionOf returns the revision of numberedPolicy that has edited an object.
func (c *cluster) revisionOf(answer verdict) string {
	if answer.object == nil {
		c.Errorf("the request is denied: %s", answer.denial)
		return ""
	}
	pod := answer.object.Spec.Template.Spec
	revision := pod.NodeSelector["revision"]
	c.same("the tolerations", []corev1.Toleration{{Key: revision, Operator: corev1.TolerationOpExists}}, pod.Tolerations)
	return revision
}

func TestARequestUnderWayKeepsItsRevision(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, numberedPolicy(1))
	pinned := c.push("app:1", 1)
	asked, reloaded := make(chan struct{}), make(chan struct{})
	c.onRegistryRequest.Store(new(sync.OnceFunc(func() {
		close(asked)
		<-reloaded
	})))
	answers := make(chan verdict)
	go func() { answers <- c.admit(c.deployment("web", "app:1"), nil) }()

	select {
	case <-asked:
	case answer := <-answers:
		t.Fatalf("the registry was not asked for %s", answer.image())
	}
	c.setPolicy(numberedPolicy(2))
	close(reloaded)

	underWay := <-answers
	c.same("the image", pinned, underWay.image())
	c.same("the revision of the request under way", "r1", c.revisionOf(underWay))
	c.same("the revision of the next request", "r2", c.revisionOf(c.admit(c.deployment("web", "app:1"), nil)))
}

func TestReloadsDoNotDisturbRequests(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, numberedPolicy(0))
	pinned := c.push("app:1", 1)
	var group sync.WaitGroup
	defer group.Wait()
	for revision := 1; revision <= 10; revision++ {
		for range 4 {
			group.Go(func() {
				answer := c.admit(c.deployment("web", "app:1"), nil)
				c.same("the image", pinned, answer.image())
				if c.revisionOf(answer) == "" {
					t.Error("no revision has edited the object")
				}
			})
		}
		c.setPolicy(numberedPolicy(revision))
	}
}

func TestBadRequestsDoNotDisturbGoodOnes(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, pinAll)
	pinned := c.push("app:1", 1)
	good := c.deployment("web", "app:1")

	noKind := newRequest(good, nil)
	noKind.Object.Raw = []byte(`{"spec": {}}`)
	noOldObject := newRequest(good, nil)
	noOldObject.Operation = admissionv1.Update
	damaged := c.deployment("web", "app:1")
	damaged.Annotations = map[string]string{"berth.fn/applied": "not a record"}

	var group sync.WaitGroup
	for _, bad := range []struct {
		request *admissionv1.AdmissionRequest
		code    int32
		denial  string
	}{
		{request: nil, code: http.StatusBadRequest, denial: "not an AdmissionReview with a request"},
		{request: noKind, code: http.StatusBadRequest, denial: "request.object: "},
		{request: noOldObject, code: http.StatusBadRequest, denial: "request.oldObject: "},
		{request: newRequest(damaged, nil), code: http.StatusForbidden, denial: "InvalidRecord: Deployment/shop/web"},
		{request: newRequest(c.deployment("web", "app:missing"), nil), code: http.StatusForbidden, denial: "NotFound: Deployment/shop/web"},
	} {
		group.Go(func() { c.same("the image", pinned, c.admit(good, nil).image()) })
		group.Go(func() {
			answer := c.send(mutatePath, "30s", bad.request)
			c.same("the code for "+bad.denial, bad.code, answer.code)
			c.has(answer.denial, bad.denial)
		})
	}
	group.Go(func() {
		c.same("the code for broken JSON", int32(http.StatusBadRequest), c.post(mutatePath+"/"+testToken, []byte(`{"request": `)).Result.Code)
	})
	group.Wait()
}

func TestAdmissionsWhileTheRegistryIsDown(t *testing.T) {
	c := newCluster(t, testregistry.Options{}, `images: [{match: "*/optional:*", onError: warn}, {match: "*"}]`)
	running := c.push("app:1", 1)
	wanted := c.push("app:2", 1)
	c.create(c.deployment("web", "app:1"))

	c.registryIsDown.Store(true)
	var group sync.WaitGroup
	group.Go(func() {
		again := c.send(mutatePath, "1s", newRequest(c.deployment("web", "app:1"), c.fake.stored("web")))
		c.same("the image that is applied again", running, again.image())
	})
	group.Go(func() {
		denial := c.send(mutatePath, "1s", newRequest(c.deployment("new", "app:2"), nil)).denial
		c.has(denial, "Unreachable: Deployment/shop/new", "the controller's pods can reach it")
		if strings.Contains(denial, "berth lock") {
			t.Errorf("the remedy is that of the command line: %s", denial)
		}
	})
	group.Go(func() {
		optional := c.deployment("new", "optional:1")
		answer := c.send(mutatePath, "1s", newRequest(optional, nil))
		c.same("the image with onError: warn", imageOf(optional), answer.image())
		c.has(strings.Join(answer.warnings, "\n"), "Unreachable: Deployment/shop/new")
	})
	group.Wait()

	c.registryIsDown.Store(false)
	c.same("the image after the outage", wanted, c.admit(c.deployment("new", "app:2"), nil).image())
}

func TestConcurrentVerifications(t *testing.T) {
	signer := testsigner.NewKey("shop")
	c := newCluster(t, testregistry.Options{}, fmt.Sprintf(`%s, verify: [{match: "*", publicKey: %q}]`, pinAll, signer.PublicKey()))
	signed, unsigned := c.push("app:1", 1), c.push("app:2", 1)
	if err := signer.Sign(signed, testsigner.Bundle); err != nil {
		t.Fatal(err)
	}
	verify := func(pinned string) verdict {
		object := c.deployment("web", strings.TrimPrefix(pinned, c.registry.Host()+"/"))
		return c.send(verifyPath, "30s", newRequest(object, nil))
	}
	var group sync.WaitGroup
	for range 5 {
		group.Go(func() { c.same("the pinned image", signed, c.admit(c.deployment("web", "app:1"), nil).image()) })
		group.Go(func() { c.same("the verified image", signed, verify(signed).image()) })
		group.Go(func() { c.has(verify(unsigned).denial, "Unverified: Deployment/shop/web") })
	}
	group.Wait()
}
