package helm

import (
	"bytes"
	"encoding/base64"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/fn/internal/render/chart"
	"berth.fn/berth/fn/internal/yaml/yamledit"
	"berth.fn/berth/tests/testchart"
)

func TestReleaseAndCapabilities(t *testing.T) {
	f := newFixture(t)
	f.KubeVersion, f.APIVersions = "1.31.2", []string{"example.com/v1"}
	f.commit("charts/app", showing("1.0.0", `{{ .Release.Name }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "example.com/v1" }}`))
	f.shows(fromGit(), "web apps v1.31.2 true")
}

func TestValuesFilesReplaceTheDefaults(t *testing.T) {
	f := newFixture(t)
	repository := f.serve(testchart.Options{}, showing("1.0.0", "{{ toJson .Values }}", "values.yaml", "a: 1\nb: 1", "prod.yaml", "b: 2"))
	release := f.fromRepository(repository.URL, "")
	f.shows(release, `{"a":1,"b":1}`)

	release.Source.ValuesFiles = []string{"values.yaml", "./prod.yaml", "none.yaml"}
	f.fails(release, report.NotFound, `"none.yaml" does not exist`)
	release.Source.IgnoreMissingValuesFiles = true
	f.shows(release, `{"a":1,"b":2}`)

	release.Source.ValuesFiles = []string{"prod.yaml"}
	release.Values = chart.Values{"c": 3.0}
	f.shows(release, `{"b":2,"c":3}`)
}

func pod(name, hook string) string {
	if hook != "" {
		hook = ", annotations: {helm.sh/hook: " + hook + "}"
	}
	return "---\napiVersion: v1\nkind: Pod\nmetadata: {name: '" + name + "'" + hook + "}\nspec: {containers: [{name: c, image: 'app:1'}]}\n"
}

func TestHooksAndPostRenderers(t *testing.T) {
	f := newFixture(t)
	f.commit("charts/app", testchart.New("app", "1.0.0", "templates/all.yaml", pod("web", "")+pod("migrate", "pre-upgrade")+pod("probe", "test")))
	release := fromGit()
	release.PostRenderers = f.postRenderers(`[{kustomize: {images: [{name: app, newName: mine}]}}, {kustomize: {images: [{name: mine, newTag: "2"}]}}]`)
	for _, c := range []struct {
		strategy chart.Strategy
		runs     map[string]bool
		want     string
	}{
		{chart.Combined, running("upgrade"), "web=mine:2 migrate=mine:2"},
		{chart.Combined, running("upgrade", "test"), "web=mine:2 migrate=mine:2 probe=mine:2"},
		{chart.Combined, running("rollback", "delete"), "web=mine:2"},
		{chart.Separate, running("upgrade"), "web=mine:2 migrate=mine:2"},
		{chart.NoHooks, running("upgrade"), "web=mine:2 migrate=app:1"},
	} {
		release.Strategy = c.strategy
		release.Runs = c.runs
		var got []string
		for _, r := range f.render(release).Resources {
			got = append(got, r.Name+"="+r.Node.Get("spec").Get("containers").Items()[0].Get("image").Text())
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s with %v gives %v, want %s", c.strategy, c.runs, got, c.want)
		}
	}
	release = fromGit()
	release.PostRenderers = f.postRenderers(`[{}, {kustomize: {patches: [{patch: "{apiVersion: v1, kind: Pod, metadata: {name: gone}}"}]}}]`)
	f.fails(release, report.InvalidResource, "spec.postRenderers[1]", "gone", "correct its patches")
}

func TestEachActionHasItsOwnHooks(t *testing.T) {
	f := newFixture(t)
	f.commit("charts/app", testchart.New("app", "1.0.0", "templates/all.yaml",
		pod("a", "pre-install")+pod("b", "post-upgrade")+pod("c", "pre-rollback")+pod("d", "Pre-Delete")+pod("e", "test-success")+pod("f", "'test, post-install'")))
	for actions, want := range map[string]string{
		"install upgrade rollback delete":      "a b c d f",
		"install upgrade rollback delete test": "a b c d e f",
		"rollback delete":                      "c d",
		"install upgrade":                      "a b f",
	} {
		release := fromGit()
		release.Runs = running(strings.Fields(actions)...)
		if got := names(f.render(release)); got != want {
			t.Errorf("%q gives %s, want %s", actions, got, want)
		}
	}
}

func TestPostRendererFetchesNoPatch(t *testing.T) {
	f := newFixture(t)
	repository := f.serve(testchart.Options{})
	f.commit("charts/app", showing("1.0.0", "ok"))
	release := fromGit()
	release.PostRenderers = f.postRenderers("[{kustomize: {patches: [{path: '" + repository.URL + "/patch.yaml', " +
		"target: {name: show}, patch: '- {op: replace, path: /data/shown, value: patched}'}]}}]")
	f.shows(release, "patched")
	if requests := repository.Requests(); requests != nil {
		t.Errorf("kustomize has fetched %v", requests)
	}
}

func TestAllThatVariesIsUnknown(t *testing.T) {
	for _, action := range []string{`(genPrivateKey "ecdsa") | sha1sum`, `(genCA "ca" 1).Cert | sha1sum`, `htpasswd "a" "b" | sha1sum`, `tpl (.Files.Get "files/name") .`, `.Release.IsInstall`} {
		f := newFixture(t)
		f.commit("charts/app", showing("1.0.0", "a-{{ "+action+" }}", "files/name", "{{ randAlpha 12 }}"))
		if floats := f.shows(fromGit(), "a-"+chart.Unknown).Floats; floats != nil {
			t.Errorf("%s: other text is no reason to float: %v", action, floats)
		}
	}
}

func TestChartThatRefusesAnUpgrade(t *testing.T) {
	f := newFixture(t)
	f.commit("charts/app", showing("1.0.0", `{{ if .Release.IsUpgrade }}{{ fail "give the old password" }}{{ end }}a-{{ .Release.Revision }}`))
	f.shows(fromGit(), "a-"+chart.Unknown)
}

func TestOutputIsTheSameOnEveryRun(t *testing.T) {
	f := newFixture(t)
	f.commit("charts/app", testchart.New("app", "1.0.0",
		"templates/_names.tpl", `{{ define "random" }}{{ randAlphaNum 8 | lower }}{{ end }}`,
		"templates/all.yaml", pod("web", "")+pod(`a-{{ include "random" . }}`, "")+pod(`b-{{ $.Release.Revision }}-job`, "")+pod(`c-{{ now | date "2006-01-02" }}`, "")+
			pod(`d{{ (lookup "v1" "Secret" "" "x").data }}`, "")))
	first := f.render(fromGit())
	if got, want := names(first), strings.ReplaceAll("web a-? b-?-job c-? d", "?", chart.Unknown); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	f.nextRun(first)
	for i, r := range f.render(fromGit()).Resources {
		if !yamledit.Equal(r.Node, first.Resources[i].Node) {
			t.Errorf("%s has changed", r)
		}
	}
}

// spy puts a helm on the PATH that logs its arguments and environment, and then runs
// some shell commands. It returns the log's path, which those have as $log.
func (f *fixture) spy(commands ...string) string {
	if runtime.GOOS == "windows" {
		f.Skip("the spy is a shell script")
	}
	program, _ := exec.LookPath("helm")
	dir := f.TempDir()
	log := filepath.Join(dir, "log")
	script := "#!/bin/sh\nlog=" + log + "\n{ echo \"helm $*\"; env; } >>$log\n" + strings.Join(commands, "\n") + "\nexec " + program + " \"$@\"\n"
	if err := os.WriteFile(filepath.Join(dir, "helm"), []byte(script), 0o700); err != nil {
		f.Fatal(err)
	}
	f.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return log
}

func TestValuesStayOutOfCommandLinesAndTheCache(t *testing.T) {
	const secret = "hunter2-value"
	f := newFixture(t)
	log, temporary := f.spy(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	repository := f.serve(testchart.Options{}, showing("1.0.0", "{{ .Values.a }} {{ .Values.b }}",
		"templates/secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: s, annotations: {helm.sh/hook: pre-install}}\nstringData: {key: '{{ randAlphaNum 9 }}'}"))
	release := f.fromRepository(repository.URL, "")
	release.Values = chart.Values{"a": secret, "b": secret}
	release.AddSecrets(secret)
	f.shows(release, secret+" "+secret)

	for _, dir := range []string{filepath.Dir(log), f.home} {
		err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds the value", path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
	if text, _ := os.ReadFile(log); bytes.Count(text, []byte("helm template")) != 1 {
		t.Errorf("a random Secret is no reason to render twice:\n%s", text)
	}
}

func TestReleasesRenderAtOnce(t *testing.T) {
	f := newFixture(t)
	f.spy(`until [ "$(grep -c '^helm template' $log)" -ge 2 ]; do sleep 0.05; done`) // Each waits for the other.
	f.client.slots = make(chan struct{}, 2)
	f.commit("charts/app", showing("1.0.0", "ok"))
	var releases sync.WaitGroup
	for _, name := range []string{"a", "b"} {
		release := fromGit()
		release.Name = name
		releases.Go(func() {
			if _, err := f.try(release); err != nil {
				t.Error(err.Problem.Error())
			}
		})
	}
	releases.Wait()
}

func TestNoPathActsAsAFlag(t *testing.T) {
	f := newFixture(t)
	log := f.spy()
	f.commit("--help", showing("1.0.0", "ok"))
	f.shows(releaseOf(chart.Source{Kind: chart.Folder, Name: "--help"}), "ok")
	if text, _ := os.ReadFile(log); bytes.Contains(text, []byte("--help")) {
		t.Errorf("helm got:\n%s", text)
	}
}

func TestChartThatDoesNotRender(t *testing.T) {
	const secret = "hunter2"
	for template, want := range map[string]string{
		`{{ required "set the database's host" .Values.host }}`:          `at app/templates/show.yaml:6 the chart says "set the database's host"`,
		`{{ fail (printf "the password %s is weak" .Values.password) }}`: `"the password … is weak"`,
		`{{ fail (printf "bad: %s" (b64enc .Values.password)) }}`:        `"bad: …"`,
		`{{ .Values.db.host }}`:                 ".Values.db.host is missing",
		`{{ range .Values.password }}{{ end }}`: ".Values.password is missing or has the wrong type",
		"x\n{{ .Values.password }}: [":          "not valid YAML",
		`{{ nothing }}`:                         `function "nothing" not defined`,
		`{{ end }}`:                             "syntax error",
	} {
		f := newFixture(t)
		f.commit("charts/app", showing("1.0.0", template))
		release := fromGit()
		release.Values = chart.Values{"password": secret}
		message := f.fails(release, report.InvalidResource, want)
		if strings.Contains(message, secret) || strings.Contains(message, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("%s shows the value: %s", template, message)
		}
	}
}

func TestOtherFailures(t *testing.T) {
	f := newFixture(t)
	app := showing("1.0.0", `{{ required "need a token" .Values.token }}`)
	app["Chart.yaml"] += "kubeVersion: '>=1.30.0'\n"
	f.commit("charts/app", app)
	release := fromGit()
	release.LacksValues = true
	f.fails(release, report.ImplicitImage, "need a token", "not in the repository")
	release.Values = chart.Values{"token": chart.Unknown}
	f.shows(release, chart.Unknown)
	f.KubeVersion = "1.20.0"
	f.fails(fromGit(), report.InvalidResource, "requires kubeVersion: >=1.30.0", "charts.kubeVersion")
	t.Setenv("PATH", t.TempDir())
	f.client = NewClient(f.client.pool)
	f.fails(fromGit(), report.Unsupported, "helm is not on the PATH", "install Helm")
}
