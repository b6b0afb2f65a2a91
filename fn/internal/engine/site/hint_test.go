package site

import "testing"

func TestHintOf(t *testing.T) {
	for want, names := range map[hint][]string{
		anImage: {
			"image", "images", "thanosImage", "CSIImage", "--init-image", "IMAGE_NAME", "imageURL", "baseimage",
			"sidecar.istio.io/proxyImage",
		},
		imageRelated: {"RELATED_IMAGE_AGENT", "osImage", "machineImage", "--shell-image-win"},
		noHint: {
			"", "sidecar", "imagePullPolicy", "IMAGE_PULL_SECRETS", "imageTag", "image.registry", "outputImage",
			"allowedImages", "--max-damage",
		},
	} {
		for _, name := range names {
			if got := hintOf(name); got != want {
				t.Errorf("hintOf(%q) = %d, want %d", name, got, want)
			}
		}
	}
}
