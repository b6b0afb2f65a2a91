package registry

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

// These tests are about a Client that lives long and serves several tenants.

func TestHostRecovers(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.MultiScope})
	for name, problem := range map[string]interceptor{
		"hang": hang, "reset": reset, "404": answer(http.StatusNotFound, ""), "502": answer(http.StatusBadGateway, ""),
		"429": answer(http.StatusTooManyRequests, ""), "429 for hours": answer(http.StatusTooManyRequests, "21600"),
	} {
		for _, path := range []string{"/v2/", "/token", "/manifests/"} {
			t.Run(name+path, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					end := time.Now().Add(time.Minute)
					c := simulate(t, map[string]http.Handler{"registry.test": on(path, until(time.Minute, problem))(handler)})
					if n := resolved(c.Resolve(withTimeout(t, 50*time.Second), images("registry.test", 5))); n != 0 {
						t.Errorf("%d images were resolved during the outage", n)
					}
					time.Sleep(time.Until(end) + 15*time.Second)
					wantResolved(t, c.Resolve(t.Context(), images("registry.test", 5)))
				})
			})
		}
	}
}

func TestConcurrencyWidensAgain(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		var g gauge
		c := simulate(t, map[string]http.Handler{"registry.test": on("/manifests/", until(5*time.Second, answer(http.StatusTooManyRequests, "1")))(g.wrap(slow(handler)))})
		for _, want := range []int{4, 48} {
			wantResolved(t, c.Resolve(t.Context(), images("registry.test", 100)))
			if g.peak != want {
				t.Errorf("got %d requests in flight, want %d", g.peak, want)
			}
			time.Sleep(2 * time.Minute)
		}
	})
}

func TestCredentialsAreReadAgain(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.MultiScope, Username: username, Password: password})
	m, questions := withHelper(t, `{"credsStore":"test"}`, `cat "$(dirname "$0")/answer"`)
	dir, plain := filepath.Dir(questions), t.TempDir()
	for file, tc := range map[string]struct {
		env     map[string]string
		content func(password string) string
	}{
		filepath.Join(plain, "config.json"): {map[string]string{"DOCKER_CONFIG": plain}, func(p string) string { return login("registry.test", p) }},
		filepath.Join(dir, "answer"):        {m.env, func(p string) string { return fmt.Sprintf(`{"Username":%q,"Secret":%q}`, username, p) }},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := simulate(t, map[string]http.Handler{"registry.test": handler}, withEnv(tc.env))
			write(t, file, tc.content("stale"))
			wantError(t, resolve(t, c, "registry.test/app", "v1").Err, report.Unauthorized)
			write(t, file, tc.content(password))
			time.Sleep(time.Minute)
			wantResolved(t, c.Resolve(t.Context(), images("registry.test", 2)))
		})
	}
}

func TestRevokedPasswordIsDroppedAndLaterTriedAgain(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Username: username, Password: password})
	synctest.Test(t, func(t *testing.T) {
		var revoked atomic.Bool
		var failedLogins atomic.Int32
		c := simulate(t, map[string]http.Handler{"registry.test": on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if _, _, ok := r.BasicAuth(); ok && revoked.Load() {
				failedLogins.Add(1)
				r.Header.Del("Authorization")
			}
			next.ServeHTTP(w, r)
		})(handler)}, withEnv(map[string]string{"DOCKER_AUTH_CONFIG": login("registry.test", password)}))
		wantResolved(t, c.Resolve(t.Context(), images("registry.test", 2)))
		revoked.Store(true)
		for range 20 {
			wantError(t, resolve(t, c, "registry.test/app", "v1").Err, report.Unauthorized)
		}
		if n := failedLogins.Load(); n > 3 {
			t.Errorf("got %d failed logins, want 3 at most", n)
		}
		revoked.Store(false)
		time.Sleep(5 * time.Minute)
		wantResolved(t, c.Resolve(t.Context(), images("registry.test", 2)))
	})
}

func TestTenantsShareNoLogin(t *testing.T) {
	for _, mode := range tokenModes {
		reg, c := private(t, mode), machine{}.client(t)
		ask := func(secrets ...[]byte) []Result {
			reqs := images(reg.Host(), 5)
			for i := range reqs {
				reqs[i].Secrets = secrets
			}
			return c.Resolve(t.Context(), reqs)
		}
		for range 2 { // The second round meets the tokens and refusals of the first.
			var tenants sync.WaitGroup
			tenants.Go(func() { wantSameError(t, ask([]byte(login(reg.Host(), "stale"))), report.Unauthorized) })
			tenants.Go(func() { wantResolved(t, ask([]byte(login(reg.Host(), password)))) })
			tenants.Go(func() { wantSameError(t, ask(), report.Unauthorized, "no credentials were found") })
			tenants.Wait()
		}
	}
}

func TestOneCallsEndFailsNoOther(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.FirstScopeOnly, Username: username, Password: password})
	for _, path := range []string{"/v2/", "/token", "/manifests/"} {
		for name, problem := range map[string]interceptor{"hang": hang, "pause": answer(http.StatusTooManyRequests, "5")} {
			for _, timeout := range []time.Duration{500 * time.Millisecond, time.Hour} { // The longer one is cancelled.
				t.Run(name+path, func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						c := simulate(t, map[string]http.Handler{"registry.test": slow(on(path, until(400*time.Millisecond, problem))(handler))},
							withEnv(map[string]string{"DOCKER_AUTH_CONFIG": login("registry.test", password)}))
						ctx, cancel := context.WithTimeout(t.Context(), timeout)
						time.AfterFunc(600*time.Millisecond, cancel)
						var first sync.WaitGroup
						first.Go(func() { c.Resolve(ctx, images("registry.test", 3)) })
						synctest.Wait()
						wantResolved(t, c.Resolve(t.Context(), images("registry.test", 3)))
						first.Wait()
					})
				})
			}
		}
	}
}

func TestHelperIsAskedAgainByACallWithMoreTime(t *testing.T) {
	reg := private(t, testregistry.NoTokens)
	m, _ := withHelper(t, `{"credsStore":"test"}`, fmt.Sprintf(`sleep 1; echo '{"Username":%q,"Secret":%q}'`, username, password))
	c := m.client(t)
	if c.Resolve(withTimeout(t, time.Second), images(reg.Host(), 1))[0].Err == nil {
		t.Error("the helper was not cut short")
	}
	wantResolved(t, c.Resolve(t.Context(), images(reg.Host(), 1)))
}

func TestDigestsAreNotCached(t *testing.T) {
	reg, c := start(t, testregistry.Options{Tokens: testregistry.MultiScope}), machine{}.client(t)
	for build := range 2 {
		want := reg.Push("app:v1", build)
		wantDigest(t, resolve(t, c, reg.Host()+"/app", "v1"), want)
	}
}

// All that a Client holds hangs off its hosts, which no exported method shows.
func TestMemoryIsBounded(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.MultiScope})
	synctest.Test(t, func(t *testing.T) {
		c := simulate(t, map[string]http.Handler{"registry.test": handler})
		for minute := range 60 {
			c.Repository(fmt.Sprintf("host-%d.test/app", minute), nil)
			wantResolved(t, c.Resolve(t.Context(), images(fmt.Sprintf("registry.test/%d", minute), 1)))
			tokens := 0
			for earlier := range minute + 1 {
				if c.hosts[hostKey{name: "registry.test"}].tokens.Has(tokenKey{repository: fmt.Sprintf("%d/team/app-0", earlier)}) {
					tokens++
				}
			}
			if hosts := len(c.hosts); hosts > 12 || tokens < 1 || tokens > 5 {
				t.Fatalf("after %d minutes it holds %d hosts and %d tokens", minute, hosts, tokens)
			}
			time.Sleep(time.Minute)
		}
	})
}
