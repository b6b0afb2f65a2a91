package postrenderer

import (
	"berth.fn/berth/fn/internal/patch"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// Count returns how many post-renderers a HelmRelease has. berth's own come after the author's.
func Count(release *yamledit.Node) int { return postRenderersOf(release).Len() }

// LastPins reports whether the last post-renderer of a HelmRelease pins an image.
func LastPins(release *yamledit.Node, image string) bool {
	entries := postRenderersOf(release).Items()
	return len(entries) > 0 && patch.Pins(entries[len(entries)-1], image)
}
