// Package compat holds every version of berth to what earlier releases read,
// wrote and named.
//
// Each folder in testdata has a policy, a lock, manifests as authored and the same as berth recorded
// them, after a base.yaml policy if there is one. recorded.yaml has version 1 of the record, and
// recorded-v2.yaml version 2. Where a later release replaced the edits themselves, migrated.yaml has
// those with version 1. These files are frozen: a failure here is mended in berth. A new field goes
// into a new folder.
package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// fixtures returns the paths of the files with a name, one from each folder.
func fixtures(t *testing.T, name string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "*", name))
	if err != nil || paths == nil {
		t.Fatalf("no %s: %v", name, err)
	}
	return paths
}

func TestFixturesGiveTheSameResult(t *testing.T) {
	for _, policy := range fixtures(t, "berth.yaml") {
		dir := filepath.Dir(policy)
		t.Run(filepath.Base(dir), func(t *testing.T) { giveTheSameResult(t, dir) })
	}
}

func giveTheSameResult(t *testing.T, dir string) {
	if _, err := os.Stat(filepath.Join(dir, "chart")); err == nil {
		// A chart's path starts at the top of the repository, which a copy is.
		harness.Need(t, "helm")
		top := t.TempDir()
		if err := os.CopyFS(top, os.DirFS(dir)); err != nil {
			t.Fatal(err)
		}
		dir = top
	}
	const current = "recorded-v2.yaml"
	type step struct{ command, from, want string }
	steps := []step{{"render", "authored.yaml", current}}
	var upToDate []string
	for _, name := range []string{current, "migrated.yaml", "recorded.yaml"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			continue
		}
		rendered := name
		if slices.Contains(upToDate, "migrated.yaml") {
			rendered = current
		} else {
			upToDate = append(upToDate, name)
		}
		steps = append(steps, step{"render", name, rendered}, step{"revert", name, "authored.yaml"})
	}
	for _, step := range steps {
		t.Run(step.command+"/"+step.from, func(t *testing.T) {
			in := harness.Command{Dir: dir, Stdin: harness.Read(t, filepath.Join(dir, step.from))}
			if _, err := os.Stat(filepath.Join(dir, "base.yaml")); err == nil && step.from == "authored.yaml" {
				in.Stdin = in.Run(t, "berth", "render", "--offline", "-c", "base.yaml").Stdout
			}
			got := in.Run(t, "berth", step.command, "--offline").Stdout
			if diff := cmp.Diff(harness.Read(t, filepath.Join(dir, step.want)), got); diff != "" {
				t.Errorf("-%s +got:\n%s", step.want, diff)
			}
		})
	}
	for _, name := range upToDate {
		harness.Command{Dir: dir}.Run(t, "berth", "check", "--offline", name)
	}
}

// A record of version 1 stays until the resource's edits change, and then all of it is rewritten.
func TestVersion1IsRewrittenWithTheEdits(t *testing.T) {
	dir := filepath.Join("testdata", "v1")
	revised := filepath.Join(t.TempDir(), "berth.yaml")
	policy := harness.Read(t, filepath.Join(dir, "berth.yaml"))
	if err := os.WriteFile(revised, []byte(strings.Replace(policy, "{name: mirror}", "{name: new}", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	render := func(name string) string {
		return harness.Command{Dir: dir}.Run(t, "berth", "render", "--offline", "-c", revised, "--lock", "berth.lock.yaml", name).Stdout
	}
	fresh, inPlace := strings.Split(render("authored.yaml"), "\n---\n"), strings.Split(render("recorded.yaml"), "\n---\n")
	before := strings.Split(harness.Read(t, filepath.Join(dir, "recorded.yaml")), "\n---\n")
	want := slices.Clone(before)
	for i, document := range fresh {
		if strings.Contains(document, "pull secret new") {
			want[i] = document
		}
	}
	if diff := cmp.Diff(want, inPlace); diff != "" || slices.Equal(want, before) || slices.Equal(want, fresh) {
		t.Errorf("some records should be rewritten, and some not; -want +got:\n%s", diff)
	}
}

// No fresh run on one stream writes this record, since it names an account in another folder.
func TestSecretOfAnUnseenAccountStays(t *testing.T) {
	dir := filepath.Join("testdata", "v1-outside-account")
	for _, name := range []string{"recorded.yaml", "recorded-v2.yaml"} {
		in := harness.Command{Dir: dir, Stdin: harness.Read(t, filepath.Join(dir, name))}
		if diff := cmp.Diff(in.Stdin, in.Run(t, "berth", "render", "--offline", "-c", "policy.yaml").Stdout); diff != "" {
			t.Errorf("-%s +got:\n%s", name, diff)
		}
	}
}
