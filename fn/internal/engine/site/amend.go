package site

import (
	"slices"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
)

// The command "berth kinds" prints the descriptions that discover infers from CRDs, for the user to
// paste into the policy. berth trusts what the policy describes, and applies none of discover's
// precautions to it. So this file writes those precautions into the description itself, mostly as
// entries of its list "withhold":
//
//	withhold:
//	- {setting: images, value: untagged, why: the operator may append a tag to it, …}

const (
	whyUntagged = "the operator may append a tag to it: write one, or remove this entry of withhold to pin it as :latest"
	whyBuiltIn  = "a new list would replace the tolerations that the operator gives its pods: write those into the manifest, then remove this entry of withhold"
)

// WithExceptions returns a copy of an inferred description that withholds what discover would.
func WithExceptions(derived *config.Kind) *config.Kind {
	k := *derived
	k.Parts = slices.Clone(k.Parts)
	for _, e := range exceptionsFor(k.Group, k.Kind) {
		amendAll(&k, e.amend)
	}
	for _, entry := range builtInTolerationsFor(k.Group, k.Kind) {
		amendAll(&k, entry.amend)
	}
	if hasContainers(&k) {
		addWithhold(&k.Fields, config.Withhold{Setting: config.Images, Value: onlyUntagged, Caveat: config.Caveat{Why: whyUntagged}})
	}
	return &k
}

// amendAll calls amend for the fields of the resource itself, and for those of each part. partAt is
// the Part.At from which the paths in f start, or nil for the resource itself.
func amendAll(k *config.Kind, amend func(f *config.Fields, partAt []fieldpath.Pattern)) {
	amend(&k.Fields, nil)
	for i := range k.Parts {
		amend(&k.Parts[i].Fields, k.Parts[i].At)
	}
}

// amend withholds the image that an exception names, and removes the pod settings that it names.
// A description has nothing like the exception's "unless" and "tags", so it withholds more than
// discover does.
func (e exception) amend(f *config.Fields, partAt []fieldpath.Pattern) {
	if e.withholds() && e.namesPath(wholePath(partAt, f.Image)) {
		addWithhold(f, config.Withhold{Setting: config.Images, Caveat: e.Caveat})
	}
	for _, setting := range config.PodSettings {
		path := setting.Path(f)
		if e.namesPath(wholePath(partAt, *path)) {
			*path = fieldpath.Pattern{}
		}
	}
}

func (e exception) namesPath(path string) bool {
	return slices.ContainsFunc(e.At, func(at fieldpath.Pattern) bool { return at.String() == path })
}

// amend withholds the lists of tolerations that b is about, because a description has no
// field for the built-in tolerations that berth would have to keep.
func (b builtInTolerations) amend(f *config.Fields, partAt []fieldpath.Pattern) {
	if f.Tolerations.IsZero() {
		return
	}
	path := wholePath(partAt, f.Tolerations)
	if b.isForAllLists() || b.At.String() == path || b.ReplacedBy.String() == path {
		addWithhold(f, config.Withhold{Setting: config.Tolerations, Caveat: config.Caveat{Why: whyBuiltIn}})
	}
}

// addWithhold appends to a copy of the list, which the original description shares.
func addWithhold(f *config.Fields, entry config.Withhold) {
	f.Withhold = append(slices.Clip(f.Withhold), entry)
}
