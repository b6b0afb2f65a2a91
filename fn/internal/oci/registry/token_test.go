package registry

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

func TestTokensAreReusedAndRenewed(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true, Tokens: testregistry.MultiScope})
	c, reqs := machine{}.client(t), images(reg.Host(), 3)
	wantResolved(t, c.Resolve(t.Context(), reqs))
	if _, found, err := c.Repository(reqs[1].Repository, nil).Manifest(t.Context(), "v1"); !found {
		t.Fatalf("Manifest: not found, %v", err)
	}
	if n := reg.Counts(); n.Ping != 1 || n.Token != 1 {
		t.Errorf("got %+v, want one ping and one token", n)
	}
	reg.ExpireTokens()
	wantResolved(t, c.Resolve(t.Context(), reqs))
}

func TestTokensThatExpireInEachPause(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.MultiScope, TokenLifetime: 2 * time.Second})
	synctest.Test(t, func(t *testing.T) {
		var pauses atomic.Int32
		c := simulate(t, map[string]http.Handler{"registry.test": on("/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			rec := httptest.NewRecorder()
			if next.ServeHTTP(rec, r); rec.Code == http.StatusOK && pauses.Add(1) <= 3 {
				answer(http.StatusTooManyRequests, "3")(w, r, next)
			} else {
				next.ServeHTTP(w, r)
			}
		})(handler)})
		wantResolved(t, c.Resolve(t.Context(), images("registry.test", 1)))
	})
}

func TestRefusalOfANewTokenIsFinal(t *testing.T) {
	reg := start(t, testregistry.Options{Tokens: testregistry.MultiScope, Middleware: on("/manifests/", answer(http.StatusUnauthorized, ""))})
	wantError(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1").Err, report.Unauthorized)
	if n := reg.Counts(); n.Token != 2 || n.Get != 0 {
		t.Errorf("got %+v, want one renewal and no GET", n)
	}
}

func TestTokenServiceUnderAnotherNameOfLoopback(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true, Tokens: testregistry.MultiScope,
		Middleware: on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Host = r.Context().Value(http.LocalAddrContextKey).(net.Addr).String()
			next.ServeHTTP(w, r)
		})})
	c := machine{routes: map[string]string{"localhost:5000": reg.Host()}}.client(t)
	wantResolved(t, c.Resolve(t.Context(), images("localhost:5000", 1)))
}

func TestTokenURLsAreShort(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true, Tokens: testregistry.MultiScope,
		Middleware: on("/token", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if len(r.RequestURI) > 2000 {
				t.Errorf("got a URL of %d bytes", len(r.RequestURI))
			}
			next.ServeHTTP(w, r)
		})})
	reqs := images(reg.Host()+strings.Repeat("/deep", 40), 40)
	wantResolved(t, machine{}.client(t).Resolve(t.Context(), reqs))
}

func TestSharedTokenIsNotTrustedWithA404(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true, Tokens: testregistry.FirstScopeOnly,
		Middleware: on("/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			rec := httptest.NewRecorder()
			if next.ServeHTTP(rec, r); rec.Code == http.StatusUnauthorized {
				http.NotFound(w, r)
				return
			}
			next.ServeHTTP(w, r)
		})})
	wantResolved(t, machine{}.client(t).Resolve(t.Context(), images(reg.Host(), 5)))
}

func TestOneDeniedScopeSparesItsBatch(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true, Tokens: testregistry.MultiScope,
		Middleware: on("/token", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.Contains(r.URL.RawQuery, "app-29") {
				http.Error(w, "denied", http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, r)
		})})
	got := machine{}.client(t).Resolve(t.Context(), images(reg.Host(), 30))
	wantResolved(t, got[:29])
	wantError(t, got[29].Err, report.Unauthorized, "may not exist or may need credentials", "no credentials were found")
}

func TestChallengeAfterAnOpenPing(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true, Tokens: testregistry.MultiScope, Username: username, Password: password,
		Middleware: on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.URL.Path != "/v2/" {
				next.ServeHTTP(w, r)
			}
		})})
	c := machine{env: map[string]string{"DOCKER_AUTH_CONFIG": login(reg.Host(), password)}}.client(t)
	wantResolved(t, c.Resolve(t.Context(), images(reg.Host(), 3)))
}

func TestIdentityTokenAtASeparateService(t *testing.T) {
	realm := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("refresh_token") != password || r.PostFormValue("scope") != "repository:app:pull" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprint(w, `{"access_token":"granted"}`)
	})
	reg := start(t, testregistry.Options{Middleware: on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Authorization") == "Bearer granted" {
			next.ServeHTTP(w, r)
			return
		}
		challenge(`Bearer realm="http://`+realm+`/"`)(w, r, next)
	})})
	want := reg.Push("app:v1", 1)
	for _, entry := range []string{`{"identitytoken":"` + password + `"}`, `{"registrytoken":"granted"}`} {
		config := fmt.Sprintf(`{"auths":{%q:%s}}`, reg.Host(), entry)
		wantDigest(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1", config), want)
	}
}

func challenge(value string) interceptor {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("WWW-Authenticate", value)
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func TestBadTokenServices(t *testing.T) {
	body := func(s string) interceptor {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = fmt.Fprint(w, s) }
	}
	plain := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the plain token service was asked") })
	for name, tc := range map[string]struct {
		path    string
		problem interceptor
		want    string
	}{
		"echo":           {"/token", body(`{"you sent":"` + password + `"}`), "no usable token"},
		"web page":       {"/token", body("<html>"), "no usable token"},
		"newline":        {"/token", body(`{"token":"a\nb"}`), "no usable token"},
		"not found":      {"/token", answer(http.StatusNotFound, ""), "the token service of registry.test sent the unexpected status 404"},
		"no realm":       {"/v2/", challenge("Bearer"), "no token service"},
		"plain realm":    {"/v2/", challenge(`Bearer realm="http://` + plain + `"`), "without HTTPS"},
		"loopback realm": {"/v2/", challenge(`Bearer realm="https://` + plain + `"`), "private address"},
	} {
		t.Run(name, func(t *testing.T) {
			reg := start(t, testregistry.Options{TLS: true, Tokens: testregistry.MultiScope, Middleware: on(tc.path, tc.problem)})
			c := machine{routes: map[string]string{"registry.test:443": reg.Host()}}.client(t, Host{Name: "registry.test", CABundle: reg.CA()})
			wantError(t, resolve(t, c, "registry.test/app", "v1", login("registry.test", password)).Err, report.InvalidResponse, tc.want)
		})
	}
}

func TestChallengeParsing(t *testing.T) {
	for header, want := range map[string]string{
		``:                    "Basic",
		`Negotiate`:           "Basic",
		`BASIC realm="a \"b"`: "Basic",
		`Bearer realm="http://HOST/t?x=1", Service=a.io,scope="repository:b:pull,push"`:   "/t?scope=repository%3Ab%3Apull%2Cpush&service=a.io&x=1",
		`Negotiate abc==, Basic realm="x", Bearer realm="http://HOST/y", Basic realm="z"`: "/y?scope=repository%3Aapp%3Apull&service=",
		`Basic realm="x",bearer realm="http://HOST/y"`:                                    "/y?scope=repository%3Aapp%3Apull&service=",
		`Bearer scope="",realm="http://HOST/y",service="s"`:                               "/y?scope=repository%3Aapp%3Apull&service=s",
		`Bearer realm=http://HOST/y service = "s"`:                                        "/y?scope=repository%3Aapp%3Apull&service=s",
	} {
		var first string // what the first request with credentials for a repository is like
		host := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if _, _, ok := r.BasicAuth(); ok && first == "" && (r.FormValue("scope") != "" || strings.Contains(r.URL.Path, "/manifests/")) {
				if first = r.RequestURI; strings.HasPrefix(first, "/v2/") {
					first = "Basic"
				}
			}
			if r.URL.Path != "/v2/" {
				challenge(strings.ReplaceAll(header, "HOST", r.Host))(w, r, nil)
			}
		})
		wantError(t, resolve(t, machine{}.client(t), host+"/app", "v1", login(host, password)).Err, report.Unauthorized)
		if first != want {
			t.Errorf("%s: got %q, want %q", header, first, want)
		}
	}
}

func TestOtherRefusalsOfATokenService(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusPaymentRequired, http.StatusForbidden} {
		reg := start(t, testregistry.Options{Tokens: testregistry.MultiScope, Middleware: on("/token", answer(status, ""))})
		wantError(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1").Err, report.Unauthorized)
	}
}
