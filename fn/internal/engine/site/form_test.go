package site

import (
	"testing"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
)

func TestTheCatalogsFormWins(t *testing.T) {
	for _, c := range []struct {
		authored, catalog, rule string
		dropsTag                bool
	}{
		{"app:1", "digestOnly", "tagAndDigest", true},
		{"app:1", "tagAndDigest", "digestOnly", false},
		{"app:1@sha256:a", "digestOnly", "tagAndDigest", false},
		{"app:1@sha256:a", "digestOnly", "digestOnly", true},
	} {
		image := Image{Word: imageref.Word{Text: c.authored}, form: &pinForm{name: c.catalog}}
		if got := image.DropsTag(&config.ImageRule{Form: c.rule}, "sha256:a"); got != c.dropsTag {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
