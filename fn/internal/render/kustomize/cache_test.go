package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func newTestStore(t *testing.T) *store {
	return &store{dir: t.TempDir(), limit: storeLimit, program: func() (string, error) { return "test", nil }}
}

// ranKustomize reports whether any build had to do without a cached output.
func (c *Cache) ranKustomize() bool { return len(c.calls) > 0 }

// describe returns all that a caller can learn from a build.
func describe(t *testing.T, result *Result, err error) string {
	t.Helper()
	if err != nil {
		return "error: " + err.Error()
	}
	var text strings.Builder
	fmt.Fprintln(&text, printed(t, result.File))
	fmt.Fprintln(&text, result.Included, result.Compiled, result.Lists(), result.MissingLocks, result.Local)
	fmt.Fprintln(&text, result.OmitsLock, result.RunsBerth(), result.MayVary(), result.Refusal())
	for i, origin := range result.Origins() {
		r := result.File.Resources[i]
		fmt.Fprintln(&text, r.Name, r.Former, origin.File, origin.Index)
	}
	for _, c := range append(result.Changes(result.File.Nodes()), result.Unprinted()...) {
		fmt.Fprintln(&text, c.FirstName, c.FirstNamespace, c.Resource.Node.JSON())
	}
	return text.String()
}

// buildAnew builds the folder app as a new command would, and fails the test unless the result is
// that of a build without a cache. It reports whether kustomize had to run.
func buildAnew(t *testing.T, s *store) (ran bool) {
	t.Helper()
	cache := newCache(s)
	result, err := Build("app", Options{Cache: cache})
	got := describe(t, result, err)
	result, err = Build("app", Options{})
	if diff := cmp.Diff(describe(t, result, err), got); diff != "" {
		t.Fatalf("the cache changes the result (-without +with):\n%s", diff)
	}
	return cache.ranKustomize()
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func entriesOf(t *testing.T, s *store) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(s.dir, "*"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

var overlayOnBase = tree{
	"base/kustomization.yaml": "resources: [pod.yaml]\n",
	"base/pod.yaml":           pod,
	"app/kustomization.yaml":  "resources: [../base]\nnamePrefix: prod-\n",
}

func TestAnotherCheckoutUsesTheCache(t *testing.T) {
	s := newTestStore(t)
	overlayOnBase.Enter(t)
	if !buildAnew(t, s) {
		t.Fatal("an empty cache had the build")
	}
	overlayOnBase.Enter(t)
	write(t, "other/pod.yaml", pod)
	if buildAnew(t, s) {
		t.Error("kustomize ran although the build's files are the same")
	}
	write(t, "base/pod.yaml", strings.Replace(pod, "app:1", "app:2", 1))
	if !buildAnew(t, s) {
		t.Error("kustomize did not run although a file has changed")
	}
}

func TestAnotherProgramDoesNotUseTheCache(t *testing.T) {
	s := newTestStore(t)
	overlayOnBase.Enter(t)
	buildAnew(t, s)
	s.program = func() (string, error) { return "another", nil }
	if !buildAnew(t, s) {
		t.Error("kustomize did not run")
	}
}

func TestDamagedCacheOnlyCostsTime(t *testing.T) {
	overwrite := func(change func(data []byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, change(data), 0o600))
		}
	}
	for name, damage := range map[string]func(path string) error{
		"empty":     overwrite(func([]byte) []byte { return nil }),
		"cut short": overwrite(func(data []byte) []byte { return data[:len(data)/2] }),
		"one bit":   overwrite(func(data []byte) []byte { data[len(data)/2] ^= 1; return data }),
		"missing":   os.Remove,
		"a folder":  func(path string) error { return errors.Join(os.Remove(path), os.Mkdir(path, 0o700)) },
	} {
		// A build has two entries: its calls and its output.
		for entry := range 2 {
			t.Run(fmt.Sprint(name, " ", entry), func(t *testing.T) {
				s := newTestStore(t)
				overlayOnBase.Enter(t)
				buildAnew(t, s)
				if err := damage(entriesOf(t, s)[entry]); err != nil {
					t.Fatal(err)
				}
				if !buildAnew(t, s) {
					t.Error("the damaged entry was used")
				}
				if buildAnew(t, s) && name != "a folder" {
					t.Error("the damaged entry was not replaced")
				}
			})
		}
	}
}

func TestUnwritableCacheOnlyCostsTime(t *testing.T) {
	overlayOnBase.Enter(t)
	t.Run("read-only", func(t *testing.T) {
		s := newTestStore(t)
		buildAnew(t, s)
		if err := os.Chmod(s.dir, 0o500); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.Chmod(s.dir, 0o700) })
		if buildAnew(t, s) {
			t.Error("the cache was not used")
		}
		write(t, "app/kustomization.yaml", "resources: [../base]\nnamePrefix: dev-\n")
		buildAnew(t, s)
	})
	// Permissions do not stop root from writing, but this does.
	t.Run("a file in place of the folder", func(t *testing.T) {
		s := newTestStore(t)
		write(t, filepath.Join(s.dir, "file"), "")
		s.dir = filepath.Join(s.dir, "file", "builds")
		buildAnew(t, s)
		if !buildAnew(t, s) {
			t.Error("kustomize did not run")
		}
	})
}

func TestCacheIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	const room = 16
	dir := t.TempDir()
	used := digest{0: 1}
	for i := range 5 * room {
		// Each command has a store of its own, and has to measure the folder.
		s := newTestStore(t)
		s.dir = dir
		s.limit = room * blockSize
		if i == 0 {
			s.save(used, "value")
		}
		for _, path := range entriesOf(t, s) {
			info, err := os.Stat(path)
			if err != nil {
				t.Fatal(err)
			}
			if err := os.Chtimes(path, time.Time{}, info.ModTime().Add(-2*touchAfter)); err != nil {
				t.Fatal(err)
			}
		}
		if !s.load(used, new(string)) {
			t.Fatalf("after %d commands, the entry that each of them used is gone", i)
		}
		s.save(digest{1: byte(i)}, "value")
		s.save(digest{2: byte(i)}, "value")
		s.save(digest{3: 1}, strings.Repeat("x", room*blockSize))
		if count := len(entriesOf(t, s)); count > room || s.load(digest{3: 1}, new(string)) {
			t.Fatalf("the folder has %d entries, and is past its limit", count)
		}
	}
}

func commitAll(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	for _, args := range []string{"init", "add .", "-c user.name=a -c user.email=a@example.com commit -m all"} {
		if out, err := exec.Command("git", strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
}

func TestCacheHoldsNoSecret(t *testing.T) {
	const (
		password = "hunter2"
		head     = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\n"
		login    = head + "stringData: {password: " + password + "}\n"
		plain    = "resources: [pod.yaml, secret.yaml]\n"
		copied   = "replacements:\n- source: {kind: Secret, fieldPath: stringData.password}\n" +
			"  targets: [{select: {kind: Pod}, fieldPaths: [metadata.labels.copy], options: {create: true}}]\n"
		added = `patches: [{target: {kind: Secret}, patch: '[{"op": "add", "path": "/stringData", "value": {"a": "` + password + `"}}]'}]`
	)
	for name, test := range map[string]struct {
		kustomization, secret string
		// later is the content of the Secret's file after the commit, if that differs.
		later    string
		isStored bool
	}{
		"committed":              {kustomization: plain, secret: login, isStored: true},
		"of several lines":       {kustomization: plain, secret: head + "stringData:\n    file: |\n        user: me\n        key: " + password + "\n", isStored: true},
		"repeated in its object": {kustomization: plain, secret: login + "note: " + password + "\n", isStored: true},
		"in a List":              {kustomization: plain, secret: "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: " + password + "}}]}", isStored: true},
		"encrypted by sops":      {kustomization: plain, secret: head, later: head + "data: {a: 'ENC[AES256_GCM,data:" + password + "]'}\n", isStored: true},
		"not committed":          {kustomization: plain, secret: head, later: login},
		"written with escapes":   {kustomization: plain, secret: head + `stringData: {a: "\x68unter2"}`},
		"also written escaped":   {kustomization: plain, secret: head + `stringData: {a: "` + password + `'s", b: "key: ` + password + `'s"}`},
		"in place of the map":    {kustomization: plain, secret: head + "stringData: |\n  key=" + password + "\n", isStored: true},
		"in a list of values":    {kustomization: plain, secret: head + "stringData: [{name: a, value: " + password + "}]\n"},
		"copied by replacements": {kustomization: plain + copied, secret: login},
		"copied, and dropped":    {kustomization: plain + copied, secret: strings.Replace(login, "login", "login, annotations: {config.kubernetes.io/local-config: 'true'}", 1)},
		"set by an inline patch": {kustomization: plain + added, secret: head},
		"from a secretGenerator": {kustomization: "secretGenerator: [{name: a, files: [secret.yaml]}]", secret: password},
		"from a SecretGenerator": {kustomization: "generators: [secret.yaml]", secret: "{apiVersion: builtin, kind: SecretGenerator, metadata: {name: a}, literals: [a=" + password + "]}"},
	} {
		t.Run(name, func(t *testing.T) {
			tree{"app/kustomization.yaml": test.kustomization, "app/pod.yaml": pod, "app/secret.yaml": test.secret}.Enter(t)
			commitAll(t)
			if test.later != "" {
				write(t, "app/secret.yaml", test.later)
			}
			s := newTestStore(t)
			cache := newCache(s)
			buildApp(t, Options{Cache: cache})

			if isStored := entriesOf(t, s) != nil; isStored != test.isStored {
				t.Fatalf("stored: got %t, want %t", isStored, test.isStored)
			}
			for at := range cache.outputs {
				var decrypted storedOutput
				if s.load(at.key, &decrypted) != test.isStored || strings.Contains(fmt.Sprint(decrypted), password) {
					t.Errorf("the entry is %+v", decrypted)
				}
			}
			if ran := buildAnew(t, s); ran == test.isStored {
				t.Errorf("kustomize ran again: %t", ran)
			}
		})
	}
}

func TestCacheIsUnreadableWithoutTheFiles(t *testing.T) {
	s := newTestStore(t)
	overlayOnBase.Enter(t)
	buildAnew(t, s)
	for _, path := range entriesOf(t, s) {
		data, err := os.ReadFile(path)
		if err != nil || bytes.Contains(data, []byte("app:1")) || bytes.Contains(data, []byte("pod.yaml")) {
			t.Errorf("%s holds %q, %v", path, data, err)
		}
	}
}

func TestWhatTheRecordingMissesIsNotStored(t *testing.T) {
	for name, kustomization := range map[string]string{
		"vars":              "resources: [pod.yaml]\nvars: [{name: A, objref: {apiVersion: v1, kind: Pod, name: web}}]",
		"the folder's name": "resources: [pod.yaml]\ntransformers: [add.yaml]",
		"a failure":         "resources: [pod.yaml, missing.yaml]",
	} {
		t.Run(name, func(t *testing.T) {
			tree{
				"app/kustomization.yaml": kustomization,
				"app/pod.yaml":           pod,
				"app/add.yaml":           "{apiVersion: builtin, kind: ValueAddTransformer, metadata: {name: a}, targets: [{fieldPath: metadata/namespace}]}",
			}.Enter(t)
			s := newTestStore(t)
			buildAnew(t, s)
			if entries := entriesOf(t, s); entries != nil {
				t.Errorf("the cache has %v", entries)
			}
		})
	}
}

func TestSchemaOfAnotherBuildIsNotStored(t *testing.T) {
	const (
		thing   = "{apiVersion: x.example/v1, kind: X, metadata: {name: x}, list: [{name: %s}]}"
		merging = `{"definitions": {"x": {"x-kubernetes-group-version-kind": [{"group": "x.example", "version": "v1", "kind": "X"}], "properties":
			{"list": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name"}}}}}`
	)
	for name, test := range map[string]struct {
		field, rest string
		isLink      bool
	}{
		"a field in another case":           {field: "openAPI"},
		"a second document that is no YAML": {field: "openapi", rest: "---\n[\n"},
		"a kustomization that is a link":    {field: "openapi", isLink: true},
	} {
		t.Run(name, func(t *testing.T) {
			tree{
				"app/kustomization.yaml": "resources: [x.yaml]\npatches: [{path: patch.yaml}]\n",
				"app/x.yaml":             fmt.Sprintf(thing, "a"),
				"app/patch.yaml":         fmt.Sprintf(thing, "b"),
				"other/real.yaml":        "resources: [x.yaml]\n" + test.field + ": {path: schema.json}\n" + test.rest,
				"other/x.yaml":           fmt.Sprintf(thing, "a"),
				"other/schema.json":      merging,
			}.Enter(t)
			var err error
			if test.isLink {
				err = os.Symlink("real.yaml", "other/kustomization.yaml")
			} else {
				err = os.Rename("other/real.yaml", "other/kustomization.yaml")
			}
			if err != nil {
				t.Skip(err)
			}
			s := newTestStore(t)
			cache := newCache(s)
			for _, dir := range []string{"other", "app"} {
				if _, err := Build(dir, Options{Cache: cache}); err != nil {
					t.Error(err)
				}
			}
			// A new command starts with the built-in schema.
			unlock := new(builder).lockOwnSchema()
			unlock()
			buildAnew(t, s)
		})
	}
}

func TestManifestsAreDownloadedOnceForEachCommand(t *testing.T) {
	var requests atomic.Int32
	var content atomic.Value
	content.Store(pod)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, content.Load())
	}))
	defer server.Close()
	tree{
		"base/kustomization.yaml": "resources: [" + server.URL + "/pod.yaml]\n",
		"app/kustomization.yaml":  "resources: [../base]\nnamePrefix: prod-\n",
	}.Enter(t)
	s := newTestStore(t)

	cache := newCache(s)
	for _, dir := range []string{"base", "app"} {
		if _, err := Build(dir, Options{Cache: cache}); err != nil {
			t.Fatal(err)
		}
	}
	if got := requests.Swap(0); got != 1 {
		t.Errorf("two builds made %d requests", got)
	}
	if _, err := Build("app", Options{Cache: newCache(s), Offline: true}); err == nil || requests.Load() != 0 {
		t.Errorf("an offline build made %d requests, and returned %v", requests.Load(), err)
	}
	if buildAnew(t, s) {
		t.Error("kustomize ran although the download is the same")
	}
	content.Store(strings.Replace(pod, "app:1", "app:2", 1))
	if !buildAnew(t, s) {
		t.Error("kustomize did not run although the download has changed")
	}

	content.Store("{apiVersion: v1, kind: Pod, metadata: {}}")
	if _, err := Build("app", Options{Cache: newCache(s)}); err == nil || !strings.Contains(err.Error(), "line 1, resources[0]") {
		t.Errorf("the error does not name the entry: %v", err)
	}
}

func TestOutputIsWhatKustomizePrints(t *testing.T) {
	configMap := func(name, value string) string {
		return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\nvalue: " + value + "\n"
	}
	// These are printed in different ways, although their nodes differ in little or not in their value.
	values := []string{"1", "'1'", "!!str 1", "1.0", "yes", "[1]", "[[1]]", "[[], 1]", "{1: a}", "", "''", "|+\n  a\n\n", ">\n  a\n  b"}
	tree{"app/kustomization.yaml": "resources: [all.yaml]\n"}.Enter(t)
	cache := newCache(nil)
	for _, value := range values {
		all := configMap("a", value) + configMap("b", value)
		write(t, "app/all.yaml", all)
		options := krusty.MakeDefaultOptions()
		built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), "app")
		if err != nil {
			continue
		}
		want, err := built.AsYaml()
		if err != nil {
			continue
		}
		path, _ := filepath.Abs("app/all.yaml")
		got := buildApp(t, Options{Cache: cache, Overlay: Overlay{cache.reader.resolve(path): []byte(all)}})
		if diff := cmp.Diff(string(want), printed(t, got.File)); diff != "" {
			t.Errorf("%q (-kustomize +berth):\n%s", value, diff)
		}
	}
}
