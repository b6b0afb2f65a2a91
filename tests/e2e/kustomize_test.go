//go:build e2e

package e2e

import "testing"

func (s stage) kustomizeBuild(t *testing.T) {
	w := newWorkspace(t, s.Env, files{
		"kustomization.yaml": kustomization,
		"berth.yaml":         policy(s.function("network: true")),
		"app.yaml":           s.app(),
	})
	out := w.Run(t, "kustomize", "build", "--enable-alpha-plugins", "--network", ".")
	wantApplied(t, out.Stdout, s.single.pin(), s.index.pin())
}

// The container gets neither a network nor a mount.
func (s stage) kustomizeFromLock(t *testing.T) {
	build := []string{"build", "--enable-alpha-plugins", "."}
	w := newWorkspace(t, s.Env, files{
		"kustomization.yaml": "namePrefix: prod-\nresources: [app.yaml, berth.lock.yaml]\ntransformers: [berth.yaml]\n",
		"berth.yaml":         policy(s.function()),
		"app.yaml":           deployment(s.single.name),
	})
	w.Run(t, "berth", "lock", ".")
	out := w.Run(t, "kustomize", build...).Stdout
	wantApplied(t, out, s.single.pin())
	wantText(t, out, "name: prod-web\n")
	wantNoText(t, out, "ImageLock")

	w.write(t, files{"app.yaml": s.app()})
	wantText(t, w.fail(t, "kustomize", build...), "NotLocked", s.index.name, "berth lock")

	want := w.snapshot(t)
	w.Run(t, "berth", "lock", ".")
	want["berth.lock.yaml"] = w.snapshot(t)["berth.lock.yaml"]
	w.wantFiles(t, want)
	wantApplied(t, w.Run(t, "kustomize", build...).Stdout, s.single.pin(), s.index.pin())
}

func (s stage) kustomizeWithoutNetwork(t *testing.T) {
	w := newWorkspace(t, s.Env, files{"kustomization.yaml": kustomization, "berth.yaml": policy(s.function()), "app.yaml": s.app()})
	wantText(t, w.fail(t, "kustomize", "build", "--enable-alpha-plugins", "."), "Unreachable", "--network", "berth lock")
}
