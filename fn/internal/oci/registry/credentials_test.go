package registry

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"berth.fn/berth/fn/internal/api/report"
	"berth.fn/berth/tests/testregistry"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil { //nolint:gosec // some are scripts
		t.Fatal(err)
	}
}

func private(t *testing.T, mode testregistry.TokenMode) *testregistry.Registry {
	t.Helper()
	return start(t, testregistry.Options{OnDemand: true, Tokens: mode, Username: username, Password: password})
}

func TestCredentialFiles(t *testing.T) {
	for _, tc := range []struct{ variable, value, file string }{
		{"HOME", "", ".docker/config.json"},
		{"DOCKER_CONFIG", "", "config.json"},
		{"REGISTRY_AUTH_FILE", "auth", "auth"},
		{"XDG_RUNTIME_DIR", "", "containers/auth.json"},
		{"XDG_CONFIG_HOME", "", "containers/auth.json"},
		{"HOME", "", ".config/containers/auth.json"},
	} {
		t.Run(tc.variable+"/"+tc.file, func(t *testing.T) {
			reg, dir := private(t, testregistry.NoTokens), t.TempDir()
			write(t, filepath.Join(dir, tc.file), login(reg.Host(), password))
			c := machine{env: map[string]string{tc.variable: filepath.Join(dir, tc.value)}}.client(t)
			wantResolved(t, c.Resolve(t.Context(), images(reg.Host(), 2)))
		})
	}
}

func TestEachSourceIsTriedInTurn(t *testing.T) {
	for _, mode := range []testregistry.TokenMode{testregistry.NoTokens, testregistry.MultiScope} {
		reg, home := private(t, mode), t.TempDir()
		app, want := reg.Host()+"/app", reg.Push("app:v1", 1)
		right, wrong := login(reg.Host(), password), login(reg.Host(), password+"?")
		legacy := fmt.Sprintf(`{%q:{"username":%q,"password":%q}}`, reg.Host(), username, password)

		c := machine{}.client(t)
		wantDigest(t, resolve(t, c, app, "v1", wrong, "{", right), want)
		wantDigest(t, resolve(t, c, app, "v1", legacy), want)
		wantError(t, resolve(t, c, app, "v1").Err, report.Unauthorized, "no credentials were found")

		c = machine{env: map[string]string{"DOCKER_AUTH_CONFIG": right}}.client(t)
		wantDigest(t, resolve(t, c, app, "v1", wrong), want)

		write(t, filepath.Join(home, ".docker/config.json"), fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, reg.Host(), password))
		write(t, filepath.Join(home, ".config/containers/auth.json"), login(reg.Host(), "stale"))
		c = machine{env: map[string]string{"HOME": home, "DOCKER_AUTH_CONFIG": password}}.client(t)
		wantError(t, resolve(t, c, app, "v1", wrong).Err, report.Unauthorized, "may not exist or may need credentials",
			"(the login from a pull Secret was refused, DOCKER_AUTH_CONFIG is malformed, Docker's config has a malformed entry, "+
				"the login from Podman's auth file was refused, anonymous access was refused)")
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	origin := private(t, testregistry.NoTokens)
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the mirror got credentials")
		}
		challenge("Basic")(w, r, nil)
	})
	config := login(origin.Host(), password)
	c := machine{env: map[string]string{"DOCKER_AUTH_CONFIG": config}}.client(t)
	wantResolved(t, c.Resolve(t.Context(), images(origin.Host(), 1)))
	wantError(t, resolve(t, c, mirror+"/app", "v1", config).Err, report.Unauthorized)
}

func TestKeyMatching(t *testing.T) {
	for _, tc := range []struct {
		key, repository string
		kubelet, docker bool
	}{
		{"r.io", "r.io/a", true, true},
		{"https://R.io/v2/", "r.io/a", true, true},
		{"https://index.docker.io/v1/", "docker.io/library/nginx", true, true},
		{"docker.io", "docker.io/library/nginx", true, true},
		{"https://index.docker.io/v1/", "r.io/a", false, false},
		{"r.io", "r.io:5000/a", false, false},
		{"r.io:5000", "r.io/a", false, false},
		{"r.io", "eu.r.io/a", false, false},
		{"[::1]:5000", "[::1]:5000/a", true, true},
		{"*.r.io", "eu.r.io/a", true, false},
		{"e*.*.io:5000", "eu.r.io:5000/a", true, false},
		{"*.r.io", "r.io/a", false, false},
		{"*.io", "eu.r.io/a", false, false},
		{"r.io/team", "r.io/team/a", true, true},
		{"r.io/team", "r.io/teamwork", true, false},
		{"r.io/team", "r.io/other", false, false},
		{"https://r.io/team", "r.io/other", false, true},
	} {
		config := login(tc.key, password)
		k := len(passwordsSent(t, tc.repository, "", config)) > 0
		d := len(passwordsSent(t, tc.repository, config)) > 0
		if k != tc.kubelet || d != tc.docker {
			t.Errorf("%s for %s: got kubelet %t, Docker %t", tc.key, tc.repository, k, d)
		}
	}
}

// passwordsSent returns the distinct passwords, in order, that a registry which refuses them all gets.
func passwordsSent(t *testing.T, repository, dockerConfig string, secrets ...string) (sent []string) {
	t.Helper()
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, got, ok := r.BasicAuth(); ok && !slices.Contains(sent, got) {
			sent = append(sent, got)
		}
		challenge("Basic")(w, r, nil)
	})
	host, _, _ := strings.Cut(repository, "/")
	opts := machine{env: map[string]string{"DOCKER_AUTH_CONFIG": dockerConfig}}.options(Host{Name: host, Insecure: true})
	dial := opts.Dial
	opts.Dial = func(ctx context.Context, network, _ string) (net.Conn, error) { return dial(ctx, network, address) }
	wantError(t, resolve(t, open(t, opts), repository, "v1", secrets...).Err, report.Unauthorized)
	return sent
}

func TestMostSpecificKeyIsFirst(t *testing.T) {
	const secret = `{"auths":{"*.io":{"password":"3"},"https://r.io":{"password":"2"},"r.io/team":{"password":"1"}}}`
	if order := strings.Join(passwordsSent(t, "r.io/team/app", "", secret), ""); order != "123" {
		t.Errorf("got the order %s", order)
	}
}

func TestWebLoginTokensAreNotSent(t *testing.T) {
	const config = `{"auths":{
		"https://index.docker.io/v1/":{"username":"u","password":"login"},
		"https://index.docker.io/v1/access-token":{"username":"u","password":"access"},
		"https://index.docker.io/v1/refresh-token":{"username":"u","password":"refresh"}}}`
	for _, repository := range []string{"docker.io/library/nginx", "docker.io/access-token/app"} {
		if sent := passwordsSent(t, repository, config, config); !slices.Equal(sent, []string{"login"}) {
			t.Errorf("%s got the passwords %q", repository, sent)
		}
	}
}

// withHelper installs docker-credential-test, and returns a machine whose
// config is as given and a file that gains a line for each question.
func withHelper(t *testing.T, config, script string) (m machine, questions string) {
	t.Helper()
	dir := t.TempDir()
	questions = filepath.Join(dir, "questions")
	write(t, filepath.Join(dir, "docker-credential-test"), fmt.Sprintf("#!/bin/sh\necho \"$1 $(cat)\" >>'%s'\n%s\n", questions, script))
	write(t, filepath.Join(dir, "config.json"), config)
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return machine{env: map[string]string{"DOCKER_CONFIG": dir}}, questions
}

func TestHelperIsAskedOnce(t *testing.T) {
	reg := private(t, testregistry.MultiScope)
	for _, config := range []string{
		`{"credsStore":"test"}`,
		fmt.Sprintf(`{"credsStore":"absent","credHelpers":{%q:"test"}}`, reg.Host()),
	} {
		m, questions := withHelper(t, config, fmt.Sprintf(`echo '{"Username":%q,"Secret":%q}'`, username, password))
		wantResolved(t, m.client(t).Resolve(t.Context(), images(reg.Host(), 30)))
		if got, _ := os.ReadFile(questions); string(got) != "get "+reg.Host()+"\n" { //nolint:gosec // the test's own file
			t.Errorf("the helper was asked %q", got)
		}
	}
}

func TestHelperIsNotRun(t *testing.T) {
	m, questions := withHelper(t, `{"credsStore":"test"}`, "")
	public := start(t, testregistry.Options{OnDemand: true})
	wantResolved(t, m.client(t).Resolve(t.Context(), images(public.Host(), 1)))
	closed := private(t, testregistry.NoTokens)
	wantError(t, resolve(t, machine{}.client(t), closed.Host()+"/app", "v1", `{"auths":{},"credsStore":"test"}`).Err, report.Unauthorized)
	if _, err := os.Stat(questions); err == nil {
		t.Error("the helper ran for an open registry or at a Secret's request")
	}
}

func TestBrokenHelperFallsBackToAnonymous(t *testing.T) {
	const hangs = "exec sleep 600"
	for name, tc := range map[string]struct{ helper, script, want string }{
		"fails":         {"test", "echo " + password + "; echo " + password + " >&2; exit 1", "docker-credential-test failed"},
		"babbles":       {"test", "echo " + password, "docker-credential-test gave a malformed answer"},
		"hangs":         {"test", hangs, "docker-credential-test did not answer in time"},
		"is missing":    {"absent", "", "docker-credential-absent is not on PATH"},
		"is a path":     {"../test", "", "has an invalid name"},
		"knows nothing": {"test", "echo credentials not found in native keychain; exit 1", "no credentials were found"},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := withHelper(t, fmt.Sprintf(`{"credsStore":%q}`, tc.helper), tc.script)
			c := m.client(t)
			public := start(t, testregistry.Options{OnDemand: true, Tokens: testregistry.MultiScope})
			ctx := t.Context()
			if tc.script == hangs {
				ctx = withTimeout(t, 6*time.Second) // The helper gets half of it.
			}
			got := c.Resolve(ctx, append(images(public.Host(), 3), images(private(t, testregistry.MultiScope).Host(), 3)...))
			wantResolved(t, got[:3])
			got = got[3:]
			wantSameError(t, got, report.Unauthorized, tc.want, "refused access")
		})
	}
}

func TestNotFoundMentionsABrokenSource(t *testing.T) {
	reg := start(t, testregistry.Options{Tokens: testregistry.MultiScope})
	wantError(t, resolve(t, machine{}.client(t), reg.Host()+"/app", "v1", "{").Err, report.NotFound, "a pull Secret is malformed")
}
