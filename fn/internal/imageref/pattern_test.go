package imageref

import (
	"slices"
	"strings"
	"testing"
)

var digest = "sha256:" + strings.Repeat("a", 64)

func TestPatternMatches(t *testing.T) {
	for _, tc := range []struct{ pattern, matches, misses string }{
		{"*", "nginx ghcr.io/a/b:1 localhost:5000/a a@" + digest, ""},
		{"nginx", "nginx nginx:1.27 library/nginx index.docker.io/library/nginx nginx@" + digest, "nginx-x bitnami/nginx ghcr.io/nginx"},
		{"docker.io/nginx", "nginx", "quay.io/nginx"},
		{"nginx:1.27", "nginx:1.27 nginx:1.27@" + digest, "nginx nginx:1.27.1"},
		{"nginx:latest", "nginx nginx:latest", "nginx@" + digest},
		{"nginx:1.*", "nginx:1.27", "nginx:2.1 nginx"},
		{"nginx*", "nginx nginx-x", "a/nginx"},
		{"bitnami/*", "bitnami/redis docker.io/bitnami/a/b:1", "ghcr.io/bitnami/redis bitnami"},
		{"docker.io/*", "nginx bitnami/redis", "ghcr.io/a docker.io.evil.example/a"},
		{"index.docker.io/*", "nginx bitnami/redis", "ghcr.io/a"},
		{"ghcr.io/*", "ghcr.io/a ghcr.io/a/b/c:1", "ghcr.io.evil.example/a a/ghcr.io/b"},
		{"*.example.com/*", "r.example.com/a", "example.com/a"},
		{"*/app", "ghcr.io/org/app org/app:1 app", "ghcr.io/org/apps"},
		{"*:*-SNAPSHOT", "a:1-SNAPSHOT ghcr.io/a:1.0-SNAPSHOT", "a:1"},
		{"localhost:5000/*", "localhost:5000/a:1", "localhost/a localhost:5001/a"},
		{"localhost:*/a", "localhost:5000/a:1", "localhost:5000/b"},
		{"[::1]:5000/*", "[::1]:5000/a", "a"},
	} {
		p, err := ParsePattern(tc.pattern)
		if err != nil {
			t.Errorf("%s: %v", tc.pattern, err)
		}
		for want, images := range map[bool]string{true: tc.matches, false: tc.misses} {
			for image := range strings.FieldsSeq(images) {
				if p.Matches(Split(image)) != want {
					t.Errorf("%s matches %s: %t", tc.pattern, image, !want)
				}
			}
		}
	}
}

func TestParsePatternErrors(t *testing.T) {
	for pattern, want := range map[string]string{
		"":                  "not an image pattern",
		"nginx|redis":       "not an image pattern",
		"ngin?":             "not an image pattern",
		"a b":               "not an image pattern",
		"nginx:1.[0-9]*":    "not an image pattern",
		"a@" + digest:       "a pattern cannot hold an @",
		"https://ghcr.io/*": "a pattern has no scheme",
		"Nginx":             "matches no valid image",
		"ghcr.io/":          "matches no valid image",
	} {
		if _, err := ParsePattern(pattern); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", pattern, err, want)
		}
	}
}

func TestGlob(t *testing.T) {
	for _, tc := range []struct {
		pattern, s string
		want       bool
	}{
		{"a", "a", true}, {"a", "ab", false}, {"*", "", true}, {"*_IMAGE", "A_IMAGE", true},
		{"a*a", "a", false}, {"a*b*c", "abbc", true}, {"a*b*c", "acb", false},
	} {
		if got := Glob(tc.pattern, tc.s); got != tc.want {
			t.Errorf("Glob(%q, %q) = %t", tc.pattern, tc.s, got)
		}
	}
}

// FuzzPattern checks that an image matches its own name, and that the index of
// a list loses no match.
func FuzzPattern(f *testing.F) {
	f.Add("*", "nginx")
	f.Add("docker.io/*", "index.docker.io/a/b:1")
	f.Add("*:1*", "[::1]:5000/a:1@"+digest)
	f.Add("Host/a", "localhost:1")
	f.Fuzz(func(t *testing.T, text, image string) {
		ref, err := Parse(image)
		if err != nil {
			return
		}
		own, err := ParsePattern(ref.Name)
		if err != nil {
			t.Fatalf("%q is no pattern: %v", ref.Name, err)
		}
		var list PatternList
		list.Add(own)
		want := []int{0}
		if p, err := ParsePattern(text); err == nil {
			if list.Add(p); p.Matches(ref) {
				want = append(want, 1)
			}
		}
		if got := list.Matching(ref); !slices.Equal(got, want) {
			t.Errorf("%q matches %v of %q and %q, want %v", image, got, ref.Name, text, want)
		}
	})
}
