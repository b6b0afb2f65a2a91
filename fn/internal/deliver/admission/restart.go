package admission

import (
	"slices"

	"berth.fn/berth/fn/internal/engine"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/resource"
)

// Restart is a resource whose running Pods keep an old digest, since only new ones get the moved pin.
type Restart struct {
	Resource *resource.Resource
	// Image is as the resource has it.
	Image string
}

// Restarts returns those for some digests that have taken the place of others. The Pods of a Job end by themselves.
func Restarts(all []engine.Decided, isMoved map[string]bool) []Restart {
	var restarts []Restart
	for _, decided := range all {
		if slices.Contains([]string{"Job", "CronJob", "Pod"}, decided.Resource.Kind) {
			continue
		}
		for _, image := range decided.Images {
			if deployed := inPod(decided, image); deployed != image.Wanted && isMoved[imageref.Split(image.Wanted).Digest] {
				restarts = append(restarts, Restart{Resource: decided.Resource, Image: deployed})
			}
		}
	}
	return restarts
}
