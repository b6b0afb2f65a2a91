package lock

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

const head = "apiVersion: berth.fn/v1\nkind: ImageLock\nmetadata: {name: l}\n"

// expand spells out each <a> as a digest.
func expand(text string) string {
	return regexp.MustCompile(`<([a-f])>`).ReplaceAllString(text, "sha256:"+strings.Repeat("${1}", 64))
}

func parse(t *testing.T, text string) (*yamledit.Stream, []*resource.Resource) {
	t.Helper()
	stream, err := yamledit.Parse(expand(text))
	if err != nil {
		t.Fatal(err)
	}
	var items []*resource.Resource
	for _, doc := range stream.Docs() {
		items = append(items, resource.New(doc))
	}
	return stream, items
}

func TestEdits(t *testing.T) {
	const before = `spec:
  images:
    # The proxy.
    - image: nginx # as people write it
      digest: <a>
    - image: ghcr.io/app:1
      digest: <b>
  verified:
    - {image: ghcr.io/app, digest: <b>, verifier: v}
`
	nginx, app := Key{Image: "docker.io/library/nginx:latest"}, Key{Image: "ghcr.io/app:1"}
	for _, tc := range []struct {
		name    string
		changes Changes
		prune   bool
		want    string
	}{
		{"use what is there", Changes{Pins: map[Key]string{nginx: expand("<a>")}}, false, before},
		{"move", Changes{Pins: map[Key]string{nginx: expand("<c>")}}, false, strings.Replace(before, "<a>", "<c>", 1)},
		{"add in order", Changes{Pins: map[Key]string{
			{Image: app.Image, Platform: "linux/arm64"}: expand("<d>"),
			{Image: app.Image, Update: config.Manual}:   expand("<c>"),
			{Image: "a.example/a:1"}:                    expand("<e>"),
		}}, false, `spec:
  images:
    - image: a.example/a:1
      digest: <e>
    # The proxy.
    - image: nginx # as people write it
      digest: <a>
    - image: ghcr.io/app:1
      digest: <b>
    - image: ghcr.io/app:1
      update: manual
      digest: <c>
    - image: ghcr.io/app:1
      platform: linux/arm64
      digest: <d>
  verified:
    - {image: ghcr.io/app, digest: <b>, verifier: v}
`},
		{"prune", Changes{Pins: map[Key]string{nginx: expand("<a>")}}, true, before[:strings.Index(before, "    - image: ghcr")]},
		{"retire a digest that is in use", Changes{Retired: map[string]bool{expand("<b>"): true}}, false, before},
		{"retire", Changes{Pins: map[Key]string{app: expand("<c>")}, Retired: map[string]bool{expand("<b>"): true}}, false,
			strings.Replace(before[:strings.Index(before, "  verified")], "<b>", "<c>", 1)},
	} {
		t.Run(tc.name, func(t *testing.T) {
			stream, items := parse(t, head+before)
			l, results := Read(items[0])
			if results != nil {
				t.Fatal(results.Lines())
			}
			next := l.With(tc.changes)
			if tc.prune {
				next = next.Only(tc.changes)
			}
			if l.Node() != items[0].Node || l.Len() != 2 || l.Digest(nginx) != expand("<a>") {
				t.Error("the original lock has changed")
			}
			got, err := stream.Render([]*yamledit.Node{next.Node()})
			if diff := cmp.Diff(expand(head+tc.want), string(got)); diff != "" || err != nil {
				t.Error(err, diff)
			}
		})
	}
}

func TestMerge(t *testing.T) {
	_, items := parse(t, head+"spec: {images: [{image: a.example/a:1, digest: <a>}, {image: a.example/b:1, digest: <b>}]}")
	base, _ := Read(items[0])
	a, b, c, d := Key{Image: "a.example/a:1"}, Key{Image: "a.example/b:1"}, Key{Image: "a.example/c:1"}, Key{Image: "a.example/d:1"}
	pins := func(digest string, keys ...Key) Changes {
		changes := NewChanges()
		for _, key := range keys {
			changes.Pins[key] = expand(digest)
		}
		return changes
	}

	ours := base.With(pins("<c>", c)).Only(pins("<c>", a, c))
	merged, ok := Merge(base, ours, base.With(pins("<d>", a, d)))
	got := merged.Digest(a) + merged.Digest(b) + merged.Digest(c) + merged.Digest(d)
	if !ok || got != expand("<d><c><d>") {
		t.Errorf("got %s, %t", got, ok)
	}
	if _, ok := Merge(base, ours, base.With(pins("<d>", c))); ok {
		t.Error("two digests for one tag were merged")
	}
}

func TestProofIsForOneSignerAndDigest(t *testing.T) {
	l, _ := Read(resource.New(New("p")))
	l = l.With(Changes{Proofs: map[Proof]bool{NewProof("a", expand("<a>"), "key"): true}})
	l, results := Read(resource.New(l.Node()))
	if results != nil || !l.Has(NewProof("a", expand("<a>"), "key")) {
		t.Fatalf("the proof is lost: %v", results)
	}
	if l.Has(NewProof("a", expand("<a>"), "other key")) || l.Has(NewProof("a", expand("<b>"), "key")) {
		t.Error("the proof holds for something else")
	}
}

func TestReadErrors(t *testing.T) {
	for text, want := range map[string]string{
		head:                                 "spec: is required: add it; restore the lock",
		strings.Replace(head, "v1", "v2", 1): "apiVersion: the lock has format berth.fn/v2, and this berth reads berth.fn/v1: upgrade berth",
		head + "spec: {future: 1}":           `spec.future: unknown field "future"`,
		head + "spec: {images: [{image: a, digest: sha256}]}":                                `spec.images[0].digest: "sha256" is not a digest`,
		head + "spec: {images: [{image: A, digest: <a>}]}":                                   `spec.images[0].image: "A" is not a repository:tag`,
		head + "spec: {images: [{image: a, digest: <a>}, {image: 'a:latest', digest: <b>}]}": "spec.images[1]: docker.io/library/a:latest is there twice, with different digests",
	} {
		_, items := parse(t, text)
		if _, results := Read(items[0]); len(results) != 1 || !strings.HasPrefix(results[0].Field+": "+results[0].Message(), want) {
			t.Errorf("got %q, want %s", results.Lines(), want)
		}
	}
}

func TestFind(t *testing.T) {
	const general, own, other = head + "spec: {}\n---\n", head + "spec: {policy: p}\n---\n", head + "spec: {policy: q}\n---\n"
	for _, tc := range []struct {
		name, items string
		want        int
		conflict    bool
	}{
		{"none", other, -1, false},
		{"any policy's", other + general, 1, false},
		{"its own first", general + own, 1, false},
		{"the same one twice", own + own, 0, false},
		{"two that differ", own + head + "spec: {policy: p, images: [{image: a, digest: <a>}]}", 0, true},
	} {
		_, items := parse(t, tc.items)
		l, results := Find(items, "p")
		if (l == nil) != (tc.want < 0) || l != nil && l.Resource != items[tc.want] || results.Failed() != tc.conflict {
			t.Errorf("%s: got %+v, %q", tc.name, l, results.Lines())
		}
	}
}

func TestFindDoesNotPassOverANewerLock(t *testing.T) {
	_, items := parse(t, strings.Replace(head, "v1", "v2", 1)+"spec: {policy: p}")
	if _, results := Find(items, "p"); !results.Failed() {
		t.Error("no error")
	}
}

// FuzzLock checks that a lock which reads well still does after an edit, with
// all that it held.
func FuzzLock(f *testing.F) {
	f.Add(expand(head + "spec:\n  images:\n  - &a {image: z, digest: <a>}\n  - {<<: *a, update: manual}\n  verified: [{image: a, digest: b, verifier: c}]\n"))
	f.Add(`{"apiVersion":"berth.fn/v1","kind":"ImageLock","metadata":{"name":"l"},"spec":{"images":null}}`)
	f.Add(head + "spec: {images: [null, {image: 1}]}")
	f.Fuzz(func(t *testing.T, text string) {
		stream, err := yamledit.Parse(text)
		if err != nil || len(stream.Docs()) != 1 {
			return
		}
		l, results := Read(resource.New(stream.Docs()[0]))
		if results != nil {
			return
		}
		l = l.With(Changes{Pins: map[Key]string{{Image: "ghcr.io/new:1"}: expand("<f>")}})
		output, err := stream.Render([]*yamledit.Node{l.Node()})
		if err != nil {
			t.Fatal(err)
		}
		if stream, err = yamledit.Parse(output); err != nil {
			t.Fatal(err)
		}
		again, results := Read(resource.New(stream.Docs()[0]))
		if results != nil || again.Len() != l.Len() {
			t.Fatalf("%q in:\n%s", results.Lines(), output)
		}
		for key := range l.entries {
			if again.Digest(key) != l.Digest(key) {
				t.Errorf("%s is lost in:\n%s", key, output)
			}
		}
	})
}
