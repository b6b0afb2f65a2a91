package fieldname

import "testing"

func TestIsFilter(t *testing.T) {
	for name, want := range map[string]bool{
		"excludedSidecarImages": true, "--allow-image": true, "IMAGE_EXCLUSIONS": true,
		"SKIPPER_IMAGE": false, "matchboxImage": false, "": false,
	} {
		if got := IsFilter(name); got != want {
			t.Errorf("IsFilter(%q) = %v", name, got)
		}
	}
}
