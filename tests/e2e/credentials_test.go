//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

const (
	username      = "ci"
	password      = "correct-horse-battery"
	wrongPassword = "stale-horse-battery"
)

// credentials follows each recipe of docs/reference/registries.md, from inside the
// container, against a registry with TLS and a password.
func (s stage) credentials(t *testing.T) {
	private, ca := s.registry.secured(t, username, password)
	image := pushed{strings.Replace(s.index.name, s.registry.host, private.host, 1), s.index.digest}
	trust := fmt.Sprintf("registries: [{host: %q, caBundle: %q}]", private.host, ca)
	login := func(password string) string {
		return fmt.Sprintf(`{"auths":{%q:{"username":%q,"password":%q}}}`, private.host, username, password)
	}
	secrets := []string{password, wrongPassword, encode(username + ":" + password), encode(username + ":" + wrongPassword), encode(login(password))}

	build := []string{"build", "--enable-alpha-plugins", "--network", "."}
	overlay := func(t *testing.T, extra ...string) workspace {
		return newWorkspace(t, s.Env, files{
			"kustomization.yaml": kustomization,
			"berth.yaml":         policy(s.function("network: true", "envs: [DOCKER_AUTH_CONFIG, HTTPS_PROXY]"), extra...),
			"app.yaml":           deployment(image.name),
		})
	}
	t.Run("kustomize", func(t *testing.T) {
		out := overlay(t, trust).with("DOCKER_AUTH_CONFIG="+login(password)).Run(t, "kustomize", build...)
		wantApplied(t, out.Stdout, image.pin())
		wantNoText(t, out.Stdout+out.Stderr, secrets...)
	})
	t.Run("wrong password", func(t *testing.T) {
		out := overlay(t, trust).with("DOCKER_AUTH_CONFIG="+login(wrongPassword)).fail(t, "kustomize", build...)
		wantText(t, out, "Unauthorized", "DOCKER_AUTH_CONFIG")
		wantNoText(t, out, secrets...)
	})
	t.Run("no password", func(t *testing.T) {
		wantText(t, overlay(t, trust).fail(t, "kustomize", build...), "Unauthorized")
	})
	t.Run("no caBundle", func(t *testing.T) {
		out := overlay(t).with("DOCKER_AUTH_CONFIG="+login(password)).fail(t, "kustomize", build...)
		wantText(t, out, "Unreachable", "caBundle")
		wantNoText(t, out, secrets...)
	})
	t.Run("kpt fn eval", func(t *testing.T) {
		w := newWorkspace(t, s.Env, files{"berth.yaml": policy("", trust), "app/app.yaml": deployment(image.name)})
		out := w.with("DOCKER_AUTH_CONFIG="+login(password)).Run(t, "kpt", "fn", "eval", "app", "--image", s.Name,
			"--network", "--env", "DOCKER_AUTH_CONFIG", "--fn-config", "berth.yaml", "--results-dir", "results")
		after := w.snapshot(t)
		wantApplied(t, after["app/app.yaml"], image.pin())
		wantNoText(t, fmt.Sprint(out, after), secrets...)
	})
	t.Run("kpt fn render", func(t *testing.T) {
		w := newWorkspace(t, s.Env, files{
			"Kptfile":    kptfile(s.Name),
			"berth.yaml": policy("", trust),
			"app.yaml":   deployment(image.name) + "      imagePullSecrets:\n      - name: pull\n",
			"secret.yaml": `apiVersion: v1
kind: Secret
metadata:
  name: pull
type: kubernetes.io/dockerconfigjson
data:
  .dockerconfigjson: ` + encode(login(password)) + "\n",
		})
		out := w.Run(t, "kpt", "fn", "render", "--allow-network", "--results-dir", "results")
		after := w.snapshot(t)
		delete(after, "secret.yaml")
		wantApplied(t, after["app.yaml"], image.pin())
		wantNoText(t, fmt.Sprint(out, after), secrets...)
	})
}

func encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
