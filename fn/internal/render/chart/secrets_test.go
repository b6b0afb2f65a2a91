package chart

import (
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a1", 32)
	for _, test := range []struct{ secret, text, want string }{
		{"hunter2", `"xHUNTER2x" stays`, `"x***x" stays`},
		{"hunter2", "key=aHVudGVyMg", "key=***"},
		{"a", `Job/va "banana"`, `Job/v*** "b***n***n***"`},
		{"a", "ca", "c***"},
		{"1", "web:v1@" + digest, "web:v***@" + digest},
		{digest, "web@" + digest, "web@***"},
		{"pin: 12345678", "pool=12345678 or 1.2345678e+07", "pool=*** or ***"},
		{"spot: true", "spot=true", "spot=***"},
		{"image: ghcr.io/acme/db:9", "the repository acme/db has no tag 9, and no image", "the repository ***/*** has no tag ***, and no image"},
		{"first line\nsecond \"line\"", `"first line\nsecond \"line\"", and second "line"`, `"***", and ***`},
		{"{one,other}", "key=other", "key=***"},
	} {
		var r Release
		r.AddSecrets(test.secret)
		got := r.Secrets.Hide(test.text)
		if got != test.want {
			t.Errorf("with the secret %q, %s becomes %s, want %s", test.secret, test.text, got, test.want)
		}
	}
}
