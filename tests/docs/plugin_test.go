package docs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"berth.fn/berth/tests/harness"
)

// Argo CD runs a plugin's command in the Application's folder, in a copy of the repository.
func TestPluginRecipe(t *testing.T) {
	var plugin struct {
		Spec struct{ Generate struct{ Command []string } }
	}
	for _, b := range blocks(t, "yaml") {
		if strings.Contains(b.text, "kind: ConfigManagementPlugin") {
			if err := yaml.Unmarshal([]byte(b.text), &plugin); err != nil {
				t.Fatal(err)
			}
		}
	}
	command := plugin.Spec.Generate.Command
	if command == nil {
		t.Fatal("the manual has no plugin")
	}

	top := filepath.Join(repository(t), "gitops")
	more := harness.Tree{
		"plain/shop.yaml": harness.Read(t, filepath.Join(top, "apps", "shop.yaml")),
		"argocd/shop.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, " +
			"spec: {source: {repoURL: 'https://example.test/fleet', path: apps, plugin: {name: berth}}}}",
	}
	if err := more.Write(top); err != nil {
		t.Fatal(err)
	}
	harness.Command{Dir: top}.Run(t, "berth", "init", ".")
	harness.Command{Dir: top}.Run(t, "berth", "lock", "-R")

	// This is what is left of .git if the repo-server excludes .git/*.
	if err := os.Remove(filepath.Join(top, ".git", "HEAD")); err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{"apps", "plain"} {
		out := harness.Command{Dir: filepath.Join(top, folder)}.Run(t, command[0], command[1:]...)
		if !strings.Contains(out.Stdout, "shop/web:1.0@sha256:") || strings.Count(out.Stdout, "apiVersion:") != 1 {
			t.Errorf("in %s the plugin should print one pinned Pod:\n%s%s", folder, out.Stdout, out.Stderr)
		}
	}
}
