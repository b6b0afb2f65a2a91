package imageref

import (
	"strings"
	"testing"

	"github.com/distribution/reference"
)

func TestTagged(t *testing.T) {
	for image, want := range map[string]string{
		"nginx":                    "docker.io/library/nginx:latest",
		"index.docker.io/nginx:1":  "docker.io/library/nginx:1",
		"bitnami/redis@" + digest:  "docker.io/bitnami/redis",
		"localhost/a":              "localhost/a:latest",
		"localhost:5000":           "docker.io/library/localhost:5000",
		"Host/a:1@" + digest:       "Host/a:1",
		"registry.example:443/a/b": "registry.example:443/a/b:latest",
	} {
		if ref, err := Parse(image); err != nil || ref.Tagged() != want {
			t.Errorf("%s: got %s, %v, want %s", image, ref.Tagged(), err, want)
		}
	}
}

func TestBracketsHoldAnIPv6Address(t *testing.T) {
	for image, want := range map[string]bool{
		"[::1]/a": true,
		"[2001:0db8:0000:0000:0000:0000:0000:0001]:65535/a:1": true,
		"[0]:0/0": false,
		"[1:]/a":  false,
		"[::1]:" + strings.Repeat("1", 60) + "/a": false,
	} {
		if _, err := Parse(image); (err == nil) != want {
			t.Errorf("%s: got %v, want valid: %t", image, err, want)
		}
	}
}

func TestMirrors(t *testing.T) {
	for name, want := range map[string]bool{
		"mirror.example/hub/library/nginx": true,
		"mirror.example/nginx":             false,
		"mirror.example/my-library/nginx":  false,
	} {
		if got := Split(name).Mirrors(Split("nginx:1.27")); got != want {
			t.Errorf("%s mirrors nginx: %t, want %t", name, got, want)
		}
	}
}

func TestIsPlaceholder(t *testing.T) {
	for _, s := range []string{"", " ", "auto", "$(x)", "r/${x}:1", "{{ x }}", "<x>", "ko://a/b"} {
		if !IsPlaceholder(s) {
			t.Errorf("%q is no placeholder", s)
		}
	}
	for _, s := range []string{"nginx", "auto:1", "Nginx"} {
		if IsPlaceholder(s) {
			t.Errorf("%q is a placeholder", s)
		}
	}
}

func TestQuote(t *testing.T) {
	for s, want := range map[string]string{
		"a/b@" + digest:            `"a/b@` + digest + `"`,
		"me:se/cret@ghcr.io/a":     `"***@ghcr.io/a"`,
		"https://me:pw@ghcr.io/a":  `"***@ghcr.io/a"`,
		"me:secret@ghcr.io":        `"***@ghcr.io"`,
		"me:pw@r.io/a@" + digest:   `"***@r.io/a@` + digest + `"`,
		"nginx:1@sha256:too-short": `"nginx:1@sha256:too-short"`,
		"a\nb":                     `"a\nb"`,
		strings.Repeat("x", 500):   `"` + strings.Repeat("x", 400) + `..."`,
	} {
		if got := Quote(s); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// FuzzParse holds Ref against the library that Kubernetes uses.
func FuzzParse(f *testing.F) {
	for _, s := range []string{"nginx", "a.b/c:d@" + digest, "[::1]:1/a", "Host/a", "a_b.c/d", "index.docker.io/a", " a"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		ref, err := Parse(s)
		if err != nil {
			return
		}
		if named, _ := reference.ParseNormalizedNamed(s); ref.Repository() != named.Name() || ref.String() != s {
			t.Errorf("%q reads as %q in %s, want %s", s, ref, ref.Repository(), named.Name())
		}
	})
}

// FuzzWords checks what the record relies on: a pinned word is found again in
// its place, and a whole reference is one word.
func FuzzWords(f *testing.F) {
	for _, s := range []string{"--image=nginx:1", `{"a":"b\nquay.io/c:1"}`, "x: [::1]:5000/a\n$(b)c é", `\`, "0:00.", "[0]:0/0"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		has := func(text string, want Word) bool {
			for w := range Words(text) {
				if w == want {
					return true
				}
			}
			return false
		}
		// Words takes a final dot for the end of a sentence.
		if _, err := Parse(s); err == nil && !has(s, Word{Text: strings.TrimRight(s, ".")}) {
			t.Errorf("%q is not one word", s)
		}
		for w := range Words(s) {
			pinned := Word{Text: w.Text + "@" + digest, Offset: w.Offset}
			if text := s[:w.Offset] + pinned.Text + s[w.End():]; s[w.Offset:w.End()] != w.Text || Rate(w.Text) != Unlike && !has(text, pinned) {
				t.Errorf("%+v is lost in %q", w, text)
			}
		}
	})
}
