package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"berth.fn/berth/tests/harness"
)

// A run on some units takes the entries of the others from the file.
func TestAdmissionPolicyKeepsItsEntries(t *testing.T) {
	in := harness.Command{Dir: t.TempDir(), Env: harness.CacheEnv(t.TempDir())}
	if err := os.CopyFS(in.Dir, os.DirFS(filepath.Join("testdata", "admission", "v1"))); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(in.Dir, ".git"), 0o755); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(in.Dir, "platform", "berth.admission.yaml")
	entries := regexp.MustCompile(`(?m)^ +"[^"]*/.*": .*,$`).FindAllString(harness.Read(t, path), -1)
	if len(entries) < 4 {
		t.Fatalf("the fixture has only the entries %q", entries)
	}

	in.Run(t, "berth", "compile", "--offline", "platform")
	for _, entry := range entries {
		if !strings.Contains(harness.Read(t, path), entry) {
			t.Errorf("the file has lost %s", entry)
		}
	}
	in.Run(t, "berth", "revert", "-R", "-w")
	if _, err := os.Stat(path); err == nil {
		t.Error("revert has left the file")
	}
}
