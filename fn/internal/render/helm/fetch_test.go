package helm

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	ggcr "github.com/google/go-containerregistry/pkg/v1/remote"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/tests/harness"
	"berth.fn/berth/tests/testchart"
	"berth.fn/berth/tests/testregistry"
)

const version = "{{ .Chart.Version }}"

func TestVersionIsChosenAsFluxDoes(t *testing.T) {
	offered := []string{"6.2.0", "6.2.1", "6.3.0+build.7", "v8.0.0", "9.0.0-rc.1", "7.1", "latest"}
	for requested, want := range map[string]string{
		"": "v8.0.0", "6.2.0": "6.2.0", "6.2": "6.2.1", "6.x": "6.3.0+build.7", "6.3.0": "6.3.0+build.7",
		"8.0.0": "v8.0.0", ">=1.0.0-0": "9.0.0-rc.1", "7.x": "", "5.0.0": "",
	} {
		source, err := chart.InRepository("https://charts.example.com", "app", requested)
		if err != nil {
			t.Fatal(err.Problem.Error())
		}
		if got, _ := best(offered, source); got != want {
			t.Errorf("%q gives %q, want %q", requested, got, want)
		}
	}
}

func TestEachKindOfSourceChoosesInItsOwnWay(t *testing.T) {
	f := newFixture(t)
	host := harness.Registry(t, testregistry.Options{}).Host()
	var charts []testchart.Chart
	for _, offered := range []string{"1.2", "1.2.5", "2.0.0", "v2.1.0", "3.0.0", "3.1.0+b", "4.0.0-rc.1", "4.0.0-test.1"} {
		charts = append(charts, showing(offered, offered))
		f.push(showing(offered, offered), host+"/charts/app:"+tagOf(offered))
	}
	index := f.serve(testchart.Options{}, charts...).URL
	registry, artifact := "oci://"+host+"/charts", "oci://"+host+"/charts/app"

	f.shows(f.fromRepository(index, "1.2"), "1.2")
	f.shows(f.fromRepository(index, "2.x"), "v2.1.0")

	f.shows(f.fromRepository(registry, "1.2"), "1.2.5")
	f.shows(f.fromRepository(registry, "2.x"), "2.0.0")
	f.shows(f.fromRepository(registry, "3.x"), "3.1.0+b")

	// The tag is locked, and must not be taken for the range of the same text.
	f.nextRun(f.shows(f.fromArtifact(artifact, "1.2"), "1.2"))
	f.shows(f.fromArtifacts(artifact, "1.2"), "1.2.5")
	f.shows(f.fromArtifacts(artifact, "2.1.0"), "v2.1.0")
	release := f.fromArtifacts(artifact, "3.x")
	f.shows(release, "3.0.0")
	release = f.fromArtifacts(artifact, "^3")
	release.Source.LayerType = chart.LayerType
	f.shows(release, "3.1.0+b")
	release = f.fromArtifacts(artifact, ">=4.0.0-0")
	release.Source.Filter = regexp.MustCompile("-rc")
	f.shows(release, "4.0.0-rc.1")
}

func TestChartIsFetchedOnce(t *testing.T) {
	f := newFixture(t)
	repository := f.serve(testchart.Options{}, showing("1.0.0", version), showing("1.1.0", version), showing("2.0.0", version))
	var releases sync.WaitGroup
	for _, name := range []string{"a", "b", "c"} {
		release := f.fromRepository(repository.URL, "1.x")
		release.Name = name
		releases.Go(func() {
			if _, err := f.try(release); err != nil {
				t.Error(err.Problem.Error())
			}
		})
	}
	releases.Wait()
	first := f.shows(f.fromRepository(repository.URL, "1.x"), "1.1.0")
	if got := repository.Requests(); !slices.Equal(got, []string{"/index.yaml", "/archives/app-1.1.0.tgz"}) {
		t.Errorf("requests: %v", got)
	}

	repository.Add(showing("1.2.0", version))
	f.nextRun(first)
	f.shows(f.fromRepository(repository.URL, "1.x"), "1.1.0")
	if got := repository.Requests(); got != nil {
		t.Errorf("a warm run asks for %v", got)
	}

	f.nextRun(first)
	f.clearCache()
	f.shows(f.fromRepository(repository.URL, "1.x"), "1.1.0")
}

func TestArchiveMustMatchTheLock(t *testing.T) {
	f := newFixture(t)
	repository := f.serve(testchart.Options{}, showing("1.0.0", "first"))
	release := f.fromRepository(repository.URL, "1.0.0")
	first := f.render(release)

	f.nextRun(first)
	if err := os.WriteFile(cacheFile(first.Archives[0]), showing("1.0.0", "swapped").Archive(), 0o600); err != nil {
		t.Fatal(err)
	}
	f.shows(release, "first")

	f.nextRun(first)
	f.clearCache()
	repository.Add(showing("1.0.0", "swapped"))
	f.fails(release, report.InvalidResponse, "but the lock has "+first.Archives[0].Digest, "berth update")
}

func TestOfflineDialsNothing(t *testing.T) {
	f := newFixture(t)
	repository := f.serve(testchart.Options{})
	repository.Add(showing("1.0.0", "ok", "values.schema.json", `{"$ref": "`+repository.URL+`/schema.json"}`))
	release := f.fromRepository(repository.URL, "1.0.0")
	first := f.render(release)
	repository.Requests()

	f.offline = true
	f.nextRun(first)
	f.shows(release, "ok")
	f.nextRun(first)
	f.clearCache()
	f.fails(release, report.Unreachable, "not in the cache", "berth lock")
	f.nextRun(&chart.Rendered{})
	f.fails(release, report.NotLocked, "not in the lock", "berth lock")
	if got := repository.Requests(); got != nil {
		t.Errorf("requests: %v", got)
	}
}

func TestRegistry(t *testing.T) {
	f := newFixture(t)
	host := harness.Registry(t, testregistry.Options{}).Host()
	suffix := map[string]string{}
	var digest string
	for tag, chartVersion := range map[string]string{"1.0.0": "1.0.0", "1.1.0_build.7": "1.1.0+build.7", "v2.0.0": "v2.0.0", "latest": "0.5.0", "3.0.0-rc.1": "3.0.0-rc.1"} {
		pushed := f.push(showing(chartVersion, version), host+"/charts/app:"+tag)
		if suffix[tag] = "+" + pushed[7:19]; tag == "1.0.0" {
			digest = pushed
		}
	}
	repository, artifact := "oci://"+host+"/charts", "oci://"+host+"/charts/app"
	f.shows(f.fromRepository(repository, "1.0.0"), "1.0.0")
	f.shows(f.fromRepository(repository, "1.x"), "1.1.0+build.7")
	f.shows(f.fromArtifact(artifact, "latest"), "0.5.0"+suffix["latest"])
	f.shows(f.fromArtifact(artifact, digest), "1.0.0"+suffix["1.0.0"])
	filtered := f.fromArtifacts(artifact, ">=1.0.0-0")
	filtered.Source.Filter = regexp.MustCompile(`^\d+\.0\.0$`)
	f.shows(filtered, "1.0.0"+suffix["1.0.0"])
	first := f.shows(f.fromArtifacts(artifact, ">=1"), "2.0.0"+suffix["v2.0.0"])
	f.fails(f.fromArtifact(artifact, "9.9.9"), report.NotFound, "charts/app 9.9.9 does not exist")

	f.nextRun(first)
	f.offline = true
	f.shows(f.fromArtifacts(artifact, ">=1"), "2.0.0"+suffix["v2.0.0"])
}

func TestLoginsAreHelms(t *testing.T) {
	const password = "s3cret-pass"
	f := newFixture(t)
	repository := f.serve(testchart.Options{Username: "me", Password: password}, showing("1.0.0", "ok"))
	registry := harness.Registry(t, testregistry.Options{Username: "me", Password: password})
	if _, err := showing("1.0.0", "ok").Push(registry.Host()+"/app:1.0.0", ggcr.WithAuth(&authn.Basic{Username: "me", Password: password})); err != nil {
		t.Fatal(err)
	}
	overHTTP, overOCI := f.fromRepository(repository.URL, ""), f.fromRepository("oci://"+registry.Host(), "")
	f.fails(overHTTP, report.Unauthorized, "helm repo add")
	f.fails(overOCI, report.Unauthorized, "helm registry login")

	inURL := f.shows(f.fromRepository(strings.Replace(repository.URL, "://", "://me:"+password+"@", 1), "1.0.0"), "ok")
	if key := inURL.Archives[0].Chart; key != repository.URL+"/app" {
		t.Errorf("the lock gets %s", key)
	}

	harness.Command{Stdin: password}.Run(t, "helm", "repo", "add", "mine", repository.URL, "--username=me", "--password-stdin")
	harness.Command{Stdin: password}.Run(t, "helm", "registry", "login", registry.Host(), "--plain-http", "--username=me", "--password-stdin")
	f.client = NewClient(f.client.pool)
	f.shows(overHTTP, "ok")
	f.shows(overOCI, "ok")
}

func TestLoginStaysWithItsHost(t *testing.T) {
	f := newFixture(t)
	archives := f.serve(testchart.Options{}, showing("1.0.0", "ok")) // It refuses a request that has a login.
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("entries: {app: [{version: 1.0.0, urls: ['" + archives.URL + "/archives/app-1.0.0.tgz']}]}"))
	}))
	defer index.Close()
	f.shows(f.fromRepository(strings.Replace(index.URL, "://", "://me:pass@", 1), ""), "ok")
}

func TestLoginFollowsNoRedirectToAnotherPort(t *testing.T) {
	f := newFixture(t)
	repository := f.serve(testchart.Options{}, showing("1.0.0", "ok")) // It refuses a request that has a login.
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Referer() != "" {
			t.Errorf("the mirror learns of %s", r.Referer())
		}
		repository.ServeHTTP(w, r)
	}))
	defer mirror.Close()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, mirror.URL+r.URL.Path, http.StatusFound)
	}))
	defer front.Close()
	f.shows(f.fromRepository(strings.Replace(front.URL, "://", "://me:pass@", 1)+"?signature=secret", ""), "ok")
}

func TestCABundle(t *testing.T) {
	f := newFixture(t)
	repository := f.serve(testchart.Options{TLS: true}, showing("1.0.0", "ok"))
	f.fails(f.fromRepository(repository.URL, ""), report.Unreachable, "caBundle")
	// Another policy of the same command has the bundle.
	f.Registries = config.Registries{{Host: strings.TrimPrefix(repository.URL, "https://"), CABundle: repository.CA()}}
	f.shows(f.fromRepository(repository.URL, ""), "ok")
}

func TestFaultyRepository(t *testing.T) {
	f := newFixture(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/hung/index.yaml":
			<-r.Context().Done()
		case "/page/index.yaml", "/damaged/app.tgz":
			_, _ = w.Write([]byte("<html></html>"))
		case "/damaged/index.yaml", "/escaping/index.yaml":
			_, _ = w.Write([]byte("entries: {app: [{version: 1.0.0, urls: [app.tgz]}]}"))
		case "/escaping/app.tgz":
			_, _ = w.Write(showing("1.0.0", "", "../outside", "").Archive())
		case "/other/index.yaml":
			_, _ = w.Write([]byte("entries: {}"))
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	f.fails(f.fromRepository(server.URL+"/none?key=secret", ""), report.NotFound, "spec.chart", "/none/index.yaml does not exist")
	f.fails(f.fromRepository(server.URL+"/page", ""), report.InvalidResponse, "not the index")
	f.fails(f.fromRepository(server.URL+"/other", ""), report.NotFound, `lists no chart "app"`)
	f.fails(f.fromRepository(server.URL+"/damaged", "2.x"), report.NotFound, `fits "2.x"`)
	f.fails(f.fromRepository(server.URL+"/damaged", ""), report.InvalidResponse, "not a complete .tgz")
	f.fails(f.fromRepository(server.URL+"/escaping", ""), report.InvalidResponse, "outside the chart")
	f.Timeout = 100 * time.Millisecond
	f.fails(f.fromRepository(server.URL+"/hung", ""), report.Unreachable, "`timeout` ran out")
}

func TestOnlySubchartsAreUnpacked(t *testing.T) {
	f := newFixture(t)
	other := string(showing("1.0.0", "other").Archive())
	repository := f.serve(testchart.Options{}, showing("1.0.0", `{{ .Files.Get "files/charts/data.tgz" }}`, "files/charts/data.tgz", "data", "charts/...tgz", other, "charts/_old.tgz", "broken"))
	f.shows(f.fromRepository(repository.URL, ""), "data")
}

func TestChartInGit(t *testing.T) {
	f := newFixture(t)
	repository := f.serve(testchart.Options{}, testchart.New("far", "1.0.0", "templates/_far.tpl", `{{ define "far" }}far{{ end }}`))
	app := showing("1.0.0", `{{ include "near" . }} {{ include "far" . }} {{ include "packed" . }} {{ .Values.from }} `+version,
		"charts/packed-1.0.0.tgz", string(testchart.New("packed", "1.0.0", "templates/_p.tpl", `{{ define "packed" }}packed{{ end }}`).Archive()),
		".helmignore", "broken.yaml\n", "templates/broken.yaml", "{{")
	app["Chart.yaml"] += "dependencies:\n- {name: near, version: 1.0.0, repository: 'file://../near'}\n" +
		"- {name: far, version: 1.x, repository: '" + repository.URL + "'}\n- {name: packed, version: 1.0.0, repository: '" + repository.URL + "'}\n"
	f.commit("charts/app", app)
	f.commit("charts/near", testchart.New("near", "1.0.0", "templates/_near.tpl", `{{ define "near" }}near{{ end }}`, "prod.yaml", "from: prod"))

	release := fromGit()
	release.Source.ValuesFiles = []string{"./charts/near/prod.yaml"}
	release.Source.ByRevision = true
	rendered := f.shows(release, "near far packed prod 1.0.0+"+chart.Unknown)
	if len(rendered.Archives) != 1 || len(rendered.Floats) != 1 {
		t.Errorf("the dependency gives %v and %v", rendered.Archives, rendered.Floats)
	}

	elsewhere := fromGit()
	elsewhere.Source.Name = "../chart"
	f.fails(elsewhere, report.NotFound, `no chart at "chart"`)

	if err := os.Symlink(f.home, filepath.Join(f.Root, "charts/app/home")); err != nil {
		t.Skip(err)
	}
	f.commit("charts/app", showing("1.0.0", `{{ len (.Files.Glob "home/**") }}`))
	f.shows(fromGit(), "0")
}

func TestChartHasOnlyWhatIsInTheArtifact(t *testing.T) {
	f := newFixture(t)
	f.commit("charts/app", showing("1.0.0", `{{ range $name, $_ := .Files.Glob "*.txt" }}{{ $name }};{{ end }}`, "a.txt", "a", "b.txt", "b", "c.txt", "c"))
	f.commit(".", testchart.Chart{".sourceignore": "a.txt\nb.txt\n", "charts/.sourceignore": "!/app/b.txt\n"})
	release := fromGit()
	f.shows(release, "b.txt;c.txt;")
	release.Source.Ignore = "/*\n!/charts/\nc.txt\n"
	f.shows(release, "a.txt;b.txt;")
	release.Source.SparseCheckout = []string{"charts"}
	f.shows(release, "a.txt;b.txt;")
	release.Source.SparseCheckout = []string{"apps"}
	f.fails(release, report.NotFound, "no chart at")
}
