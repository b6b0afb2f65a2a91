//go:build e2e

package controller

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testregistry"
)

const password = "correct-horse"

func (s *space) createLogin(password string) {
	s.t.Helper()
	config := fmt.Sprintf(`{"auths":{%q:{"username":"ci","password":%q}}}`, s.registry.Host(), password)
	_ = cluster.Call(http.MethodDelete, s.path("Secret")+"/login", nil, nil) // There may be none.
	must(s.t, cluster.Post(s.path("Secret"), fmt.Sprintf("{metadata: {name: login}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: %q}}", config)))
}

func TestPullSecrets(t *testing.T) {
	for name, tokens := range map[string]testregistry.TokenMode{"basic": testregistry.NoTokens, "tokens": testregistry.MultiScope} {
		t.Run(name, func(t *testing.T) {
			s := newSpace(t, testregistry.Options{Username: "ci", Password: password, Tokens: tokens})
			pinned, images := s.push("shop/private:1", 1), []string{s.image("shop/private:1")}
			named := manifest{images: images, pod: "imagePullSecrets: [{name: login}]"}
			s.wantDenied(named, "Unauthorized", `"default" does not exist; the pull Secret "login" does not exist: check its name, and name a pull Secret`)
			s.createLogin(password)
			s.apply(named)
			s.wantImages(pinned)

			t.Log("The digest is now in the cache, and the token in the client.")
			wantText(t, fmt.Sprint(s.create(manifest{name: "anonymous", images: images})), "Unauthorized")
			other := s.another(t)
			wantText(t, fmt.Sprint(other.create(named)), "Unauthorized")
			other.createLogin("wrong")
			wantText(t, fmt.Sprint(other.create(named)), "Unauthorized")

			t.Log("The service account's Secret counts, and so does one that the policy adds.")
			other.createLogin(password)
			must(t, cluster.Post(other.path("ServiceAccount"), "{metadata: {name: runner}, imagePullSecrets: [{name: login}]}"))
			for _, m := range []manifest{{name: "account", pod: "serviceAccountName: runner"}, {name: "policy", metadata: "labels: {tier: vendor}"}} {
				m.images = images
				must(t, other.create(m))
				want(t, "the image", other.get("Deployment", m.name).images(), pinned)
			}

			t.Log("The schedule keeps the logins apart too.")
			other.createLogin("revoked")
			second := s.push("shop/private:1", 2)
			schedule := s.startSchedule("1s")
			schedule.awaitWholePass()
			s.wantImages(second)
			want(t, "the image without a login", other.get("Deployment", "account").images(), pinned)
			event := other.events()[0]
			want(t, "the Event's type", event.Type, corev1.EventTypeWarning)
			wantText(t, event.Message, "Unauthorized")
			if strings.Contains(schedule.Log()+webhook.Log()+event.Message, password) {
				t.Error("the password is in a log or an Event")
			}
		})
	}
}

// Kubernetes gives a pod its account's pull Secrets only if it has none of its own.
func TestAPullSecretOfThePolicyKeepsTheAccounts(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	must(t, cluster.Post(s.path("ServiceAccount"), "{metadata: {name: default}, imagePullSecrets: [{name: usual}]}"))
	must(t, cluster.Post(s.path("ServiceAccount"), "{metadata: {name: runner}, imagePullSecrets: [{name: team}, {name: login}]}"))
	for name, c := range map[string]struct{ pod, secrets string }{
		"default": {"", "[{login} {usual}]"},
		"named":   {"serviceAccountName: runner", "[{login} {team}]"},
		"absent":  {"serviceAccountName: absent", "[{login}]"},
		"own":     {"serviceAccountName: runner, imagePullSecrets: [{name: own}]", "[{own} {login}]"},
	} {
		m := manifest{name: name, images: []string{s.image("shop/a:1")}, metadata: "labels: {tier: vendor}", pod: c.pod}
		for range 2 {
			s.apply(m)
			want(t, "the pull Secrets of "+name, fmt.Sprint(s.get("Deployment", name).pod().ImagePullSecrets), c.secrets)
		}
	}
	want(t, "the generation after a second apply", s.get("Deployment", "named").Generation, 1)
}

func TestOnlyMatchedImagesAreLookedUp(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	bare := s.image("unmatched/a:1")
	pinned := s.push("unmatched/a:1", 1)
	must(t, s.create(manifest{images: []string{bare}, metadata: "labels: {tier: edge}"}))
	// Records that name the image as a pin are no reason to ask its registry either.
	for _, owner := range []string{"cluster", "other"} {
		must(t, s.create(manifest{name: owner, images: []string{pinned}, metadata: recordOf(imageLine(owner, bare, pinned))}))
		must(t, s.patch("Deployment", owner, "metadata: {annotations: {berth.fn/refresh: now}}"))
	}
	s.startSchedule("1s").awaitWholePass()
	s.wantImages(bare)
	want(t, "the number of connections", s.registry.Counts().Connections, 0)
}

func TestLoopbackIsDialledOnlyIfThePolicyNamesIt(t *testing.T) {
	unnamed := harness.Registry(t, testregistry.Options{OnDemand: true})
	s := newSpace(t, testregistry.Options{Middleware: func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+unnamed.Host()+r.URL.Path, http.StatusTemporaryRedirect)
		})
	}})
	for _, image := range []string{unnamed.Host() + "/shop/a:1", s.image("shop/a:1"), unnamed.Host() + "/signed/a:1@" + unnamed.Push("signed/a:1", 1)} {
		out := s.try(app(image).String(), "apply", "--dry-run=server", "-f-")
		wantText(t, out.Stderr, "denied the request", "loopback or link-local", "`registries`")
	}
	want(t, "the number of connections", unnamed.Counts().Connections, 0)
}

func TestADigestIsRememberedUnlessItIsEveryRun(t *testing.T) {
	s := newSpace(t, testregistry.Options{OnDemand: true})
	const requests = 6
	for name, limit := range map[string]func(int) bool{
		"shop/a:1":          func(n int) bool { return n < requests }, // It is 1 unless this takes a minute.
		"shop/a:1-SNAPSHOT": func(n int) bool { return n == requests },
	} {
		s.registry.ResetCounts()
		for range requests {
			wantText(t, s.another(t).patchFrom(webhook, app(s.image(name))), "@sha256:")
		}
		if n := s.registry.Counts().Head; !limit(n) {
			t.Errorf("%d deployments of %s made %d look-ups", requests, name, n)
		}
	}
}

func TestARateLimitGetsItsOwnRemedy(t *testing.T) {
	s := newSpace(t, testregistry.Options{Middleware: func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		})
	}})
	s.wantDenied(app(s.image("shop/a:1")), "RateLimited", "try again later, give the workload a pull Secret")
}

// hanging returns a registry's options, and a switch that stops it from answering.
func hanging() (testregistry.Options, *atomic.Bool) {
	var hangs atomic.Bool
	return testregistry.Options{Middleware: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if hangs.Load() {
				<-r.Context().Done()
				return
			}
			next.ServeHTTP(w, r)
		})
	}}, &hangs
}

// TestRegistryOutage would see the API server's own error instead of berth's
// answer if the webhook overran its time-out.
func TestRegistryOutage(t *testing.T) {
	for _, outage := range []string{"refuses connections", "never answers"} {
		t.Run(outage, func(t *testing.T) {
			options, hangs := hanging()
			s := newSpace(t, options)
			release, snapshot := s.push("shop/a:1", 1), s.push("shop/a:2-SNAPSHOT", 1)
			s.apply(app(s.image("shop/a:1")))
			underTest := manifest{name: "snapshot", images: []string{s.image("shop/a:2-SNAPSHOT")}}
			s.apply(underTest)
			if hangs.Store(true); outage == "refuses connections" {
				s.registry.Close()
			}

			want(t, "what a re-apply warns of", s.apply(app(s.image("shop/a:1"))).Stderr, "")
			s.wantImages(release)

			denied, warned := make(chan error), make(chan error)
			go func() { denied <- s.create(manifest{name: "new", images: []string{s.image("shop/a:3")}}) }()
			go func() { warned <- s.create(manifest{name: "optional", images: []string{s.image("optional/a:3")}}) }()
			wantText(t, s.apply(underTest).Stderr, "Warning: Unreachable", "keeps its digest")
			want(t, "the snapshot", s.get("Deployment", "snapshot").images(), snapshot)
			wantText(t, fmt.Sprint(<-denied), "denied the request: Unreachable", "that the controller's pods can reach it")
			must(t, <-warned)
			want(t, "the optional image", s.get("Deployment", "optional").images(), s.image("optional/a:3"))

			if hangs.Store(false); outage == "never answers" {
				s.push("shop/a:3", 1)
				await(t, "the controller to try the registry again", func() bool { return s.create(manifest{name: "new", images: []string{s.image("shop/a:3")}}) == nil })
			}
		})
	}
}
