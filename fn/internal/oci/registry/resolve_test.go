package registry

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/opencontainers/go-digest"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

func TestResolve(t *testing.T) {
	reg := start(t, testregistry.Options{})
	one, two := reg.Push("app:v1", 1), reg.Push("app:v2", 1)
	index, _ := reg.PushIndex("a:v1", 1, "linux/amd64", "linux/arm64")
	app := reg.Host() + "/app"

	var progress []string
	c := open(t, machine{}.options(), func(o *Options) {
		o.Progress = func(done, total int) { progress = append(progress, fmt.Sprint(done, "/", total)) }
	})
	got := c.Resolve(t.Context(), []Request{
		{Repository: app, Reference: "v1"},
		{Repository: app, Reference: "v2"},
		{Repository: app, Reference: "v1"},
		{Repository: app, Reference: two},
		{Repository: reg.Host() + "/a", Reference: "v1"},
		{Repository: app, Reference: "v3"},
		{Repository: app, Reference: index},
	})
	for i, want := range []string{one, two, one, two, index} {
		wantDigest(t, got[i], want)
	}
	wantError(t, got[5].Err, report.NotFound, "no such tag")
	wantError(t, got[6].Err, report.NotFound, "no such digest")
	if n := reg.Counts(); n.Ping != 1 || n.Head != 6 || n.Get != 2 || n.Requests() != 9 {
		t.Errorf("got %+v, want a ping, 6 HEADs, and a GET to confirm each 404", n)
	}
	if want := []string{"1/6", "2/6", "3/6", "4/6", "5/6", "6/6"}; !slices.Equal(progress, want) {
		t.Errorf("progress: got %v, want %v", progress, want)
	}
}

func TestNewTouchesNothing(t *testing.T) {
	c := New(Options{
		Hosts:  []Host{{Name: "registry.test", CABundle: "x"}},
		Getenv: func(string) string { panic("the environment was read") },
		Dial:   func(context.Context, string, string) (net.Conn, error) { panic("a connection was opened") },
	})
	c.Resolve(t.Context(), nil)
	c.Close()
}

func TestCostOf200Images(t *testing.T) {
	for name, tc := range map[string]struct {
		mode     testregistry.TokenMode
		requests int
	}{
		"no tokens":        {testregistry.NoTokens, 201},
		"several scopes":   {testregistry.MultiScope, 230},
		"first scope only": {testregistry.FirstScopeOnly, 420},
		"rejected":         {testregistry.RejectMultiScope, 420},
	} {
		t.Run(name+"/requests", func(t *testing.T) {
			reg := start(t, testregistry.Options{OnDemand: true, Tokens: tc.mode})
			wantResolved(t, machine{}.client(t).Resolve(t.Context(), images(reg.Host(), 200)))
			n := reg.Counts()
			t.Logf("%d requests: %+v", n.Requests(), n)
			// One connection goes to finding that there is no TLS.
			if n.Ping != 1 || n.Get != 0 || n.Requests() > tc.requests || n.Connections > 48+1 {
				t.Errorf("got %+v, want at most %d requests", n, tc.requests)
			}
		})
		t.Run(name+"/round trips", func(t *testing.T) {
			// A password is the worst case, since it is checked first.
			handler := handlerOf(t, testregistry.Options{Tokens: tc.mode, Username: username, Password: password})
			synctest.Test(t, func(t *testing.T) {
				c := simulate(t, map[string]http.Handler{"registry.test": slow(handler)}, withEnv(map[string]string{"DOCKER_AUTH_CONFIG": login("registry.test", password)}))
				began := time.Now()
				wantResolved(t, c.Resolve(t.Context(), images("registry.test", 200)))
				trips := int(time.Since(began) / roundTrip)
				t.Logf("%d round trips", trips)
				if trips > 16 {
					t.Errorf("got %d round trips, want at most 16", trips)
				}
			})
		})
	}
}

const roundTrip = 50 * time.Millisecond

func slow(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(roundTrip)
		next.ServeHTTP(w, r)
	})
}

// gauge tracks the most requests in flight at once.
type gauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *gauge) wrap(next http.Handler) http.Handler {
	add := func(n int) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.now += n
		g.peak = max(g.peak, g.now)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		add(1)
		defer add(-1)
		next.ServeHTTP(w, r)
	})
}

func TestConcurrency(t *testing.T) {
	handler := handlerOf(t, testregistry.Options{Tokens: testregistry.MultiScope})
	for _, limit := range []int{1, 3} {
		synctest.Test(t, func(t *testing.T) {
			var g gauge
			c := simulate(t, map[string]http.Handler{"registry.test": g.wrap(slow(handler))}, withConcurrency(limit))
			var callers sync.WaitGroup
			for _, req := range images("registry.test", 5) {
				callers.Go(func() {
					if _, found, err := c.Repository(req.Repository, nil).Manifest(t.Context(), "v2"); !found {
						t.Errorf("Manifest: not found, %v", err)
					}
				})
			}
			wantResolved(t, c.Resolve(t.Context(), images("registry.test", 30)))
			callers.Wait()
			if g.peak != limit {
				t.Errorf("got %d requests in flight, want %d", g.peak, limit)
			}
		})
	}
}

func TestFallBackToGet(t *testing.T) {
	for name, problem := range map[string]interceptor{
		"HEAD not allowed":     headFails(http.StatusMethodNotAllowed),
		"HEAD not implemented": headFails(http.StatusNotImplemented),
		"HEAD forbidden":       headFails(http.StatusForbidden),
		"HEAD not found":       headFails(http.StatusNotFound),
		"HEAD server error":    headFails(http.StatusInternalServerError),
		"no digest":            withHeader("Docker-Content-Digest", ""),
		"vague content type":   withHeader("Content-Type", "application/octet-stream"),
	} {
		t.Run(name, func(t *testing.T) {
			reg := start(t, testregistry.Options{Middleware: on("/manifests/", problem)})
			want := reg.Push("app:v1", 1)
			wantDigest(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1"), want)
			if n := reg.Counts(); n.Head != 1 || n.Get != 1 {
				t.Errorf("got %+v, want a HEAD and a GET", n)
			}
		})
	}
}

func headFails(status int) interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodHead {
			w.WriteHeader(status)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func withHeader(name, value string) interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		rec := httptest.NewRecorder()
		next.ServeHTTP(rec, r)
		for key, values := range rec.Header() {
			w.Header()[key] = values
		}
		w.Header().Set(name, value)
		w.WriteHeader(rec.Code)
		_, _ = w.Write(rec.Body.Bytes())
	}
}

func TestRefusedReplies(t *testing.T) {
	const oci, valid = string(types.OCIManifestSchema1), `{"schemaVersion":2}`
	other := digest.FromString("other").String()
	for name, tc := range map[string]struct{ reference, contentType, digest, body, want string }{
		"schema 1":           {"v1", string(types.DockerManifestSchema1Signed), other, "", "schema 1"},
		"schema 1 as JSON":   {"v1", "application/json", "", `{"schemaVersion":1}`, "schema 1"},
		"login page":         {"v1", "text/html; charset=utf-8", other, "<html>" + password, "web page"},
		"disguised page":     {"v1", oci, "", "\n<html>" + password, "web page"},
		"other JSON":         {"v1", "application/json", "", `{"error":"` + password + `"}`, "not a manifest"},
		"malformed digest":   {"v1", oci, "sha256:" + password, valid, "malformed digest"},
		"upper-case digest":  {"v1", oci, "sha256:" + strings.Repeat("A", 64), valid, "malformed digest"},
		"false digest":       {"v1", "application/json", other, valid, "does not match"},
		"another manifest":   {other, oci, digest.FromString(valid).String(), valid, "does not match"},
		"another, unclaimed": {other, oci, "", valid, "does not match"},
		"oversized":          {"v1", oci, "", valid + strings.Repeat(" ", 4<<20), "larger than 4 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			reg := start(t, testregistry.Options{Middleware: on("/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				w.Header().Set("Content-Type", tc.contentType)
				w.Header().Set("Docker-Content-Digest", tc.digest)
				_, _ = fmt.Fprint(w, tc.body)
			})})
			wantError(t, resolve(t, machine{}.client(t), reg.Host()+"/app", tc.reference).Err, report.InvalidResponse, tc.want)
		})
	}
}

func TestRefusalByPolicy(t *testing.T) {
	reg := start(t, testregistry.Options{Middleware: on("/manifests/", answer(http.StatusPreconditionFailed, ""))})
	wantError(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1").Err, report.InvalidResponse, "status 412", "to read the reason")
}

func TestNotARegistry(t *testing.T) {
	wantError(t, resolve(t, machine{}.client(t), serve(t, http.NotFound)+"/app", "v1").Err, report.InvalidResponse, "status 404")
}

func TestNamesThatOnlyKubernetesAccepts(t *testing.T) {
	reg := start(t, testregistry.Options{Tokens: testregistry.MultiScope, Middleware: on("/manifests/", headFails(http.StatusMethodNotAllowed))})
	c := machine{routes: map[string]string{"host:80": reg.Host()}}.client(t, Host{Name: "Host", Insecure: true})
	want := reg.Push("a:v1", 1)
	wantDigest(t, resolve(t, c, "Host/a", "v1"), want)

	body := []byte(`{"schemaVersion":2}`)
	for _, algorithm := range []digest.Algorithm{digest.SHA384, digest.SHA512} {
		want := algorithm.FromBytes(body).String()
		reg.PushManifest("a@"+want, types.OCIManifestSchema1, body)
		wantDigest(t, resolve(t, c, "Host/a", want), want)
	}
}

func TestPlatform(t *testing.T) {
	reg := start(t, testregistry.Options{})
	index, builds := reg.PushIndex("app:multi", 1,
		"linux/amd64/v3", "linux/amd64", "linux/arm/v6", "linux/arm/v7", "linux/arm64", "windows/arm/v6", "unknown/unknown", password+"/amd64")
	single := reg.Push("app:single", 1)
	c := machine{}.client(t)
	ask := func(reference, platform string) Result {
		return c.Resolve(t.Context(), []Request{{Repository: reg.Host() + "/app", Reference: reference, Platform: platform}})[0]
	}

	for platform, want := range map[string]string{
		"linux/amd64":    "linux/amd64",
		"linux/amd64/v3": "linux/amd64/v3",
		"linux/arm":      "linux/arm/v7",
		"linux/arm/v6":   "linux/arm/v6",
		"linux/arm64/v8": "linux/arm64",
		"windows/arm":    "windows/arm/v6",
	} {
		if got := ask("multi", platform); got != (Result{Digest: builds[want]}) {
			t.Errorf("%s: got %+v, want the manifest of %s", platform, got, want)
		}
	}
	wantDigest(t, ask(index, "linux/arm64"), builds["linux/arm64"])
	wantError(t, ask("multi", "linux/arm/v5").Err, report.NotFound,
		"it has linux/amd64, linux/amd64/v3, linux/arm/v6, linux/arm/v7, linux/arm64, windows/arm/v6:")

	if got := ask("single", "linux/amd64"); got != (Result{Digest: single}) {
		t.Errorf("got %+v, want %s and no index", got, single)
	}
	wantError(t, ask("single", "linux/arm64").Err, report.NotFound, "it has linux/amd64:")
	wantError(t, ask("missing", "linux/arm64").Err, report.NotFound, "no such tag")
}

func TestAnyDigestCostsOneHead(t *testing.T) {
	const body = `{"schemaVersion":2}`
	for _, algorithm := range []digest.Algorithm{digest.SHA256, digest.SHA384, digest.SHA512} {
		want := algorithm.FromString(body).String()
		// Some registries state the SHA-256 digest, whichever one they are asked for.
		for _, tc := range [][2]string{{"v1", want}, {want, want}, {want, digest.FromString(body).String()}} {
			reg := start(t, testregistry.Options{Middleware: on("/manifests/", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				w.Header().Set("Content-Type", string(types.OCIManifestSchema1))
				w.Header().Set("Docker-Content-Digest", tc[1])
				_, _ = fmt.Fprint(w, body)
			})})
			wantDigest(t, resolve(t, machine{}.client(t), reg.Host()+"/app", tc[0]), want)
			if n := reg.Counts(); n.Head != 1 || n.Get != 0 {
				t.Errorf("%.12s, stated as %.12s: got %+v, want a HEAD and no GET", tc[0], tc[1], n)
			}
		}
	}
}

func TestSchema1IsNotAskedFor(t *testing.T) {
	reg := start(t, testregistry.Options{OnDemand: true, Middleware: on("/manifests/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if accept := r.Header.Get("Accept"); strings.Contains(accept, "distribution.manifest.v1") || strings.Count(accept, ",") != 3 {
			t.Errorf("a %s accepts %s", r.Method, accept)
		}
		headFails(http.StatusMethodNotAllowed)(w, r, next)
	})})
	wantResolved(t, machine{}.client(t).Resolve(t.Context(), images(reg.Host(), 1)))
}
