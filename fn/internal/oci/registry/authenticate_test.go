package registry

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

var tokenModes = []testregistry.TokenMode{testregistry.NoTokens, testregistry.MultiScope, testregistry.FirstScopeOnly, testregistry.RejectMultiScope}

func TestWrongPasswordIsNotSentForEachImage(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} { // GHCR answers 403.
		for _, mode := range tokenModes {
			testWrongPassword(t, mode, status)
		}
	}
}

func testWrongPassword(t *testing.T, mode testregistry.TokenMode, status int) {
	t.Helper()
	var failedLogins atomic.Int32
	reg := start(t, testregistry.Options{OnDemand: true, Tokens: mode, Username: username, Password: password,
		Middleware: on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if _, sent, _ := r.BasicAuth(); sent == "stale" {
				failedLogins.Add(1)
				w.WriteHeader(status)
				return
			}
			next.ServeHTTP(w, r)
		})})
	requests := images(reg.Host(), 60)
	for i := range requests {
		requests[i].Secrets = [][]byte{[]byte(login(reg.Host(), "stale"))}
	}
	c := machine{env: map[string]string{"DOCKER_AUTH_CONFIG": login(reg.Host(), password)}}.client(t)
	wantResolved(t, c.Resolve(t.Context(), requests))
	if n := failedLogins.Load(); n > 3 {
		t.Errorf("mode %v, status %d: got %d failed logins, want 3 at most", mode, status, n)
	}
}

func TestPasswordOutlivesTheRefusalOfOneRepository(t *testing.T) {
	for _, mode := range tokenModes {
		reg := start(t, testregistry.Options{OnDemand: true, Tokens: mode, Username: username, Password: password,
			Middleware: on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if strings.Contains(r.RequestURI, "closed") {
					w.WriteHeader(http.StatusUnauthorized)
					return
				}
				next.ServeHTTP(w, r)
			})})
		c := machine{env: map[string]string{"DOCKER_AUTH_CONFIG": login(reg.Host(), password)}}.client(t)
		wantError(t, resolve(t, c, reg.Host()+"/closed", "v1").Err, report.Unauthorized)
		wantResolved(t, c.Resolve(t.Context(), images(reg.Host(), 3)))
	}
}

func TestLoginIsOfferedWithoutAChallenge(t *testing.T) {
	for status, reason := range map[int]report.Reason{http.StatusForbidden: report.Unauthorized, http.StatusNotFound: report.NotFound} {
		reg := start(t, testregistry.Options{Middleware: on("/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if _, sent, _ := r.BasicAuth(); sent != password {
				w.WriteHeader(status)
				return
			}
			next.ServeHTTP(w, r)
		})})
		c, app, want := machine{}.client(t), reg.Host()+"/app", reg.Push("app:v1", 1)
		right := login(reg.Host(), password)
		wantDigest(t, resolve(t, c, app, "v1", login(reg.Host(), "stale"), right), want)
		wantError(t, resolve(t, c, app, "v1").Err, reason)
		wantError(t, resolve(t, c, app, "v1", login("other.test", password)).Err, reason)
		wantError(t, resolve(t, c, app, "v2", right).Err, report.NotFound, "no such tag")
	}
}

func TestPasswordThatWorksOnlyForRepositories(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true, Username: username, Password: password,
		Middleware: on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if !strings.Contains(r.URL.Path, "/team/") {
				r.Header.Del("Authorization")
			}
			next.ServeHTTP(w, r)
		})})
	c := machine{env: map[string]string{"DOCKER_AUTH_CONFIG": login(reg.Host(), password)}}.client(t)
	for range 2 {
		wantResolved(t, c.Resolve(t.Context(), images(reg.Host(), 3)))
		wantError(t, resolve(t, c, reg.Host()+"/closed", "v1").Err, report.Unauthorized)
	}
}

func TestOutageIsNoCheckOfAPassword(t *testing.T) {
	for _, mode := range tokenModes {
		handler := handlerOf(t, testregistry.Options{Tokens: mode, Username: username, Password: password})
		for _, problem := range []interceptor{answer(http.StatusBadGateway, ""), answer(http.StatusTooManyRequests, "50")} {
			synctest.Test(t, func(t *testing.T) {
				var failedLogins atomic.Int32
				end := time.Now().Add(40 * time.Second)
				c := simulate(t, map[string]http.Handler{"registry.test": slow(on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					if _, _, ok := r.BasicAuth(); ok && time.Now().Before(end) {
						problem(w, r, next)
						return
					} else if ok {
						failedLogins.Add(1)
					}
					next.ServeHTTP(w, r)
				})(handler))}, withEnv(map[string]string{"DOCKER_AUTH_CONFIG": login("registry.test", "stale")}))
				began := time.Now()
				c.Resolve(withTimeout(t, 30*time.Second), images("registry.test", 60))
				wantElapsed(t, began, 0, 15*time.Second)
				time.Sleep(time.Minute)
				wantSameError(t, c.Resolve(t.Context(), images("registry.test", 60)), report.Unauthorized)
				if n := failedLogins.Load(); n > 3 {
					t.Errorf("mode %v: got %d failed logins, want 3 at most", mode, n)
				}
			})
		}
	}
}

func TestTokenServiceThatNeedsAScope(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.MultiScope, Username: username, Password: password})
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusInternalServerError} {
		synctest.Test(t, func(t *testing.T) {
			c := simulate(t, map[string]http.Handler{"registry.test": on("/token", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.FormValue("scope") == "" {
					w.WriteHeader(status)
					return
				}
				next.ServeHTTP(w, r)
			})(handler)}, withEnv(map[string]string{"DOCKER_AUTH_CONFIG": login("registry.test", password)}))
			wantResolved(t, c.Resolve(t.Context(), images("registry.test", 60)))
		})
	}
}

func TestUnwantedLoginLeavesATagNotFound(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized} {
		reg := start(t, testregistry.Options{Middleware: on("/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Header.Get("Authorization") != "" {
				w.WriteHeader(status)
				return
			}
			next.ServeHTTP(w, r)
		})})
		wantError(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1", login(reg.Host(), password)).Err, report.NotFound, "no such tag")
	}
}
