package crd

import (
	"cmp"
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// A finding has one of these in place of a setting if its field is a list of Kubernetes'
// containers or volumes.
const (
	containers config.Setting = "containers"
	volumes    config.Setting = "volumes"
)

// finding is a field that the rules have found to hold an image, a setting, containers or volumes.
type finding struct {
	setting config.Setting
	// in is the place of the object that has the field.
	in place
	// keys holds the key of the field. One finding stands for all lists of containers in an
	// object, for all its lists of volumes, or for all images in a map of them, and then has several.
	keys []string
	// stem is what the key says before the setting: exporter, for exporterImage.
	stem string
	// onlyNames says that pull secrets are a list of strings, and not of {name} entries.
	onlyNames bool
	// withhold lists the values that the schema would reject in the field.
	withhold []config.Withhold
}

// pathFrom returns the path of the field, as seen from the object at some depth on the way to it.
func (f finding) pathFrom(depth int) string {
	return joinSteps(append(slices.Clip(f.in.steps[depth:]), stepTo(f.keys...)))
}

// depthInPart returns the number of steps from the finding's part to the object with the field.
func (f finding) depthInPart() int { return f.in.depth() - f.in.partDepth }

// partName returns the name for a part that holds the finding. That is its stem, or else the name
// of the part that it lies in, or else the first key below spec on the way to it.
func (f finding) partName() string {
	steps := slices.Concat(f.in.steps, f.keys)
	if len(steps) > 1 && steps[0] == "spec" {
		steps = steps[1:]
	}
	return cmp.Or(f.stem, f.in.partName, steps[0])
}

// fitsIn reports whether the description of a resource or a part has room for the finding. It can
// have any number of paths of containers and volumes, but only one for each setting.
func (f finding) fitsIn(fields *config.Fields) bool {
	switch f.setting {
	case containers, volumes:
		return true
	case config.ImagePullSecrets:
		return fields.ImagePullSecrets.IsZero() && fields.PullSecretNames.IsZero()
	}
	return f.pathIn(fields).IsZero()
}

// pathIn returns the field of a description that takes the path of the finding's setting.
func (f finding) pathIn(fields *config.Fields) *fieldpath.Pattern {
	switch {
	case f.setting == config.Images:
		return &fields.Image
	case f.setting == config.PullPolicy:
		return &fields.PullPolicy
	case f.onlyNames:
		return &fields.PullSecretNames
	}
	i := slices.IndexFunc(config.PodSettings[:], func(s config.PodSetting) bool { return s.Name == f.setting })
	return config.PodSettings[i].Path(fields)
}
