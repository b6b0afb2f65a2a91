package registry

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

func TestPlainHTTP(t *testing.T) {
	reg := start(t, testregistry.Options{Tokens: testregistry.MultiScope})
	want := reg.Push("app:v1", 1)
	for _, tc := range []struct {
		host, dialled     string // dialled is routed to the registry
		insecure, allowed bool
	}{
		{"localhost", "localhost:80", false, true},
		{"localhost:5000", "localhost:5000", false, true},
		{"kind.localhost:5000", "localhost:5000", false, true},
		{"127.1.2.3:5000", "127.1.2.3:5000", false, true},
		{"[::1]:5000", "[::1]:5000", false, true},
		{"10.1.2.3:5000", "10.1.2.3:5000", false, false},
		{"10.1.2.3:5000", "10.1.2.3:5000", true, true},
		{"notlocalhost:5000", "notlocalhost:5000", false, false},
		{"localhost.test:5000", "localhost.test:5000", false, false},
		{"registry.test", "registry.test:80", true, true},
	} {
		t.Run(tc.host, func(t *testing.T) {
			reg.ResetCounts()
			c := machine{routes: map[string]string{tc.dialled: reg.Host()}}.client(t, Host{Name: tc.host, Insecure: tc.insecure})
			got := resolve(t, c, tc.host+"/app", "v1")
			if tc.allowed {
				wantDigest(t, got, want)
				return
			}
			wantError(t, got.Err, report.Unreachable, "`insecure: true`")
			if n := reg.Counts().Requests(); n != 0 {
				t.Errorf("%d requests went over plain HTTP", n)
			}
		})
	}
}

func TestTLS(t *testing.T) {
	reg := start(t, testregistry.Options{TLS: true, Tokens: testregistry.MultiScope})
	otherCA := start(t, testregistry.Options{TLS: true}).CA()
	want := reg.Push("app:v1", 1)
	routes := map[string]string{"localhost:443": reg.Host(), "registry.test:443": reg.Host(), "other.test:443": reg.Host()}
	for name, tc := range map[string]struct {
		host    Host
		problem string
	}{
		"bundle":              {Host{Name: "registry.test", CABundle: reg.CA()}, ""},
		"loopback":            {Host{Name: reg.Host(), CABundle: reg.CA()}, ""},
		"localhost":           {Host{Name: "localhost", CABundle: reg.CA()}, ""},
		"untrusted loopback":  {Host{Name: reg.Host(), CABundle: otherCA}, "`caBundle`"},
		"untrusted, insecure": {Host{Name: "registry.test", CABundle: otherCA, Insecure: true}, "not trusted"},
		"another name":        {Host{Name: "other.test", CABundle: reg.CA()}, "another name"},
		"not PEM":             {Host{Name: "registry.test", CABundle: "x"}, "holds no certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			got := resolve(t, machine{routes: routes}.client(t, tc.host), tc.host.Name+"/app", "v1")
			if tc.problem == "" {
				wantDigest(t, got, want)
			} else {
				wantError(t, got.Err, report.Unreachable, tc.problem)
			}
		})
	}
}

func TestDockerHub(t *testing.T) {
	reg := start(t, testregistry.Options{Tokens: testregistry.MultiScope, Username: username, Password: password,
		Middleware: on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.UserAgent() != "berth/test" {
				t.Errorf("got the user agent %q", r.UserAgent())
			}
			next.ServeHTTP(w, r)
		})})
	opts := machine{routes: map[string]string{"registry-1.docker.io:80": reg.Host()}}.options(Host{Name: "docker.io", Insecure: true})
	opts.UserAgent = "berth/test"
	c := open(t, opts)
	want := reg.Push("library/nginx:v1", 1)
	wantDigest(t, resolve(t, c, "docker.io/library/nginx", "v1", login("https://index.docker.io/v1/", password)), want)
}

func redirectTo(base string) interceptor {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, base+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	}
}

func TestRedirectTargetGetsNoCredentials(t *testing.T) {
	// The target has the same host name, on another port, and asks for a token.
	target := start(t, testregistry.Options{Tokens: testregistry.MultiScope,
		Middleware: on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if _, _, ok := r.BasicAuth(); ok {
				t.Errorf("%s got credentials", r.URL.Path)
			}
			next.ServeHTTP(w, r)
		})})
	want := target.Push("app:v1", 1)
	reg := start(t, testregistry.Options{Username: username, Password: password, Middleware: on("/manifests/", redirectTo("http://"+target.Host()))})
	wantDigest(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1", login(reg.Host(), password)), want)
}

func TestTokenRedirectGetsNoCredentials(t *testing.T) {
	target := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 || r.Header.Get("Authorization") != "" {
			t.Errorf("the target of a %s got credentials", r.Method)
		}
		w.WriteHeader(http.StatusUnauthorized)
	})
	reg := start(t, testregistry.Options{Tokens: testregistry.MultiScope, Middleware: on("/token", redirectTo("http://"+target))})
	refresh := `{"` + reg.Host() + `":{"identitytoken":"` + password + `"}}`
	wantError(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1", login(reg.Host(), password), refresh).Err, report.Unauthorized)
}

func TestRedirectWithinTheRegistryKeepsCredentials(t *testing.T) {
	reg := start(t, testregistry.Options{Username: username, Password: password,
		Middleware: on("/old/", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, strings.Replace(r.URL.Path, "old", "new", 1), http.StatusMovedPermanently)
		})})
	want := reg.Push("new:v1", 1)
	wantDigest(t, resolve(t, machine{}.client(t), reg.Host()+"/old", "v1", login(reg.Host(), password)), want)
}

func TestRefusedRedirects(t *testing.T) {
	target := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	for base, want := range map[string]string{
		"http://" + target:  "away from HTTPS",
		"https://" + target: "loopback",
		"":                  "too many redirects",
	} {
		reg := start(t, testregistry.Options{TLS: true, Middleware: on("/manifests/", redirectTo(base))})
		c := machine{routes: map[string]string{"registry.test:443": reg.Host()}}.client(t, Host{Name: "registry.test", CABundle: reg.CA(), Insecure: true})
		wantError(t, resolve(t, c, "registry.test/app", "v1").Err, report.InvalidResponse, want)
	}
}

func TestErrorsNameTheServerThatFailed(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{})
	synctest.Test(t, func(t *testing.T) {
		c := simulate(t, map[string]http.Handler{
			"redirecting.test": on("/manifests/", redirectTo("http://dead.test"))(handler),
			"guarded.test":     on("/", challenge(`Bearer realm="http://dead.test/"`))(handler),
		})
		wantError(t, resolve(t, c, "redirecting.test/app", "v1").Err, report.Unreachable, "the server to which redirecting.test redirects")
		wantError(t, resolve(t, c, "guarded.test/app", "v1").Err, report.Unreachable, "the token service of guarded.test")
	})
}

func TestMalformedRedirect(t *testing.T) {
	reg := start(t, testregistry.Options{Middleware: on("/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Location", "http://["+password)
		w.WriteHeader(http.StatusFound)
	})})
	wantError(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1").Err, report.InvalidResponse, "a malformed redirect")
}

func TestSignedURLIsNotPassedOn(t *testing.T) {
	target := start(t, testregistry.Options{OnDemand: true, Middleware: on("/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Referer() != "" {
			t.Errorf("the target got the Referer %s", r.Referer())
		}
		next.ServeHTTP(w, r)
	})})
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+target.Host()+r.URL.Path, http.StatusFound)
	})
	reg := start(t, testregistry.Options{Middleware: on("/manifests/", func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, "http://"+storage+r.URL.Path+"?signature="+password, http.StatusFound)
	})})
	wantResolved(t, machine{}.client(t).Resolve(t.Context(), images(reg.Host(), 1)))
}
