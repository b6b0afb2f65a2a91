package crd

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/engine/fieldname"
	"berth.fn/berth/fn/internal/memo"
)

// This file has the rules that say which fields of an object berth can write. A field counts as:
//
//   - a list of Kubernetes' containers or volumes, by the fields of its elements;
//   - an image or a setting, if it has the name and the type of one, as exporterImage has;
//   - an image, if it is a string in a map of images, as in images: {api, worker}.
//
// After a change to them, run make table.

// findings applies the rules to the fields of an object.
func (o object) findings(at place, patterns *patternMatcher) []finding {
	// The lists of one type make one finding, so that they share a part with the settings beside
	// them. So do the strings in a map of images.
	containerLists := finding{setting: containers, in: at.forField(o, "")}
	volumeLists := finding{setting: volumes, in: at.forField(o, "")}
	images := finding{setting: config.Images, in: at}
	isMapOfImages := o.isMapOfImages(at.key)

	var found []finding
	for key, field := range o.fields() {
		immutable := at.immutable || field.isImmutable()
		switch kubernetesListIn(key, field) {
		case containers:
			containerLists.includeList(key, immutable)
			continue
		case volumes:
			volumeLists.includeList(key, immutable)
			continue
		}

		withhold := func(setting config.Setting) []config.Withhold {
			if immutable {
				return changeRefused(setting)
			}
			return valuesRefused(setting, field, patterns)
		}
		if f, ok := o.namedSetting(key, field, at); ok {
			f.withhold = withhold(f.setting)
			found = append(found, f)
		} else if isMapOfImages && field.hasType("string") && mayNameImage(key) {
			images.keys = append(images.keys, key)
			if images.withhold == nil {
				images.withhold = withhold(config.Images)
			}
		}
	}
	for _, f := range []finding{containerLists, volumeLists, images} {
		if f.keys != nil {
			found = append(found, f)
		}
	}
	return found
}

// includeList adds a key to the finding for an object's lists of containers or volumes.
func (f *finding) includeList(key string, immutable bool) {
	f.keys = append(f.keys, key)
	if immutable {
		f.withhold = append(changeRefused(config.Images), changeRefused(config.PullPolicy)...)
	}
}

// plainKey matches a key that needs no quotes in a path, such as init-containers.
var plainKey = memo.Regexp(`^[\w-]+$`)

// kubernetesListIn returns containers or volumes if a field is a list of those Kubernetes types,
// and otherwise "".
func kubernetesListIn(key string, field schema) config.Setting {
	element := field.items()
	// An element with tolerations is more than a container, and has settings to find.
	if !element.exists() || !plainKey().MatchString(key) || element.hasFields("tolerations") {
		return ""
	}
	if isContainer(element, key) {
		return containers
	}
	if element.field("image").hasFields("reference", "pullPolicy") && element.hasFields("emptyDir") {
		return volumes
	}
	return ""
}

// isContainer reports whether the element of a list is a Kubernetes Container. One that is cut
// down to lack the pull policy is not.
func isContainer(element schema, listKey string) bool {
	keySaysContainers := strings.HasSuffix(strings.ToLower(listKey), "containers")
	if element.isUntyped() {
		return keySaysContainers
	}
	if !element.field("image").hasType("string") || !element.hasFields("name", "imagePullPolicy") {
		return false
	}
	return keySaysContainers || element.hasFields("terminationMessagePath")
}

// fillerStems are the stems that name no part: dockerImage means the same as image.
var fillerStems = []string{"docker", "container", "pod"}

// namedSetting returns the finding for a field that has both the name and the type of a setting.
func (o object) namedSetting(key string, field schema, at place) (finding, bool) {
	f, ok := o.readKey(key)
	if !ok {
		return finding{}, false
	}
	// What berth writes would replace a default list, which the manifest does not show. And a
	// list of one entry has no room for the policy's beside the author's.
	if field.Get("default").Len() > 0 || field.Get("maxItems").Text() == "1" {
		return finding{}, false
	}
	f.in = at.forField(o, key)
	stem := fold(f.stem)
	if slices.Contains(fillerStems, stem) {
		f.stem = ""
	}

	switch f.setting {
	case config.Images:
		ok = o.isWholeImage(key, field, at)
	case config.PullPolicy:
		ok = isPullPolicy(field)
	case config.Tolerations:
		// Multi-cluster schedulers have taints on clusters too.
		ok = isToleration(field.items()) && stem != "cluster"
	case config.NodeSelector:
		// On its own, a node selector mostly chooses the nodes that some setting applies to.
		isBesidePodField := o.hasAny("tolerations", "image", stem+"tolerations", stem+"image")
		ok = field.mapValues().hasType("string") && isBesidePodField
	case config.ImagePullSecrets:
		// With a stem, they must be for an image with that stem.
		isForImage := f.stem == "" || o.hasAny(stem+"pullpolicy", stem+"image")
		f.onlyNames = field.items().hasType("string")
		ok = isForImage && (f.onlyNames || isSecretReference(field.items()))
	}
	return f, ok
}

// settingName splits a key such as exporterImagePullPolicy. Its first group is the stem, exporter.
// It has a further group for each of namedSettings, of which one matches the rest.
var settingName = memo.Regexp(`(?i)^([\w-]*?)[_-]?(?:` +
	`(image(?:[_-]?(?:name|ref|reference))?)|` + // image, imageName, image_ref
	`((?:image[_-]?)?pull[_-]?policy)|` + // imagePullPolicy, pull_policy
	`(tolerations)|` +
	`(node[_-]?selector)|` + // nodeSelector, node_selector
	`((?:image[_-]?)?pull[_-]?secrets))$`) // imagePullSecrets, pull_secrets

// namedSettings are the settings in the order of the groups of settingName.
var namedSettings = []config.Setting{config.Images, config.PullPolicy, config.Tolerations, config.NodeSelector, config.ImagePullSecrets}

// readKey returns a finding with the setting that a key is named for, and with the key's stem.
func (o object) readKey(key string) (finding, bool) {
	var match []string
	if mentionsSetting(key) {
		match = settingName().FindStringSubmatch(key)
	}
	if match != nil {
		stem, settingGroups := match[1], match[2:]
		f := finding{setting: namedSettings[firstMatched(settingGroups)], keys: []string{key}, stem: stem}
		return f, !isNotRun(stem) && !fieldname.IsFilter(key)
	}

	// Whatever has a pull policy is an image, such as the reference of an image volume, and
	// Crossplane's package beside packagePullPolicy.
	if key == "reference" {
		return finding{setting: config.Images, keys: []string{key}}, o.hasFields("pullPolicy")
	}
	if o.hasAny(fold(key)+"pullpolicy") && plainKey().MatchString(key) {
		return finding{setting: config.Images, keys: []string{key}, stem: key}, true
	}
	return finding{}, false
}

// mentionsSetting is a quick test that rules out nearly every key before settingName is tried.
func mentionsSetting(key string) bool {
	key = strings.ToLower(key)
	for _, word := range []string{"image", "pull", "tolerations", "selector"} {
		if strings.Contains(key, word) {
			return true
		}
	}
	return false
}

// isNotRun reports whether a stem is that of a build's output or a machine, or is "base", which
// mostly names a repository.
func isNotRun(stem string) bool { return fieldname.IsNotRun(stem) || strings.EqualFold(stem, "base") }

// isWholeImage reports whether a field holds all of a reference that a pod runs.
func (o object) isWholeImage(key string, field schema, at place) bool {
	if !field.hasType("string") || o.hasSeparateTag(key) {
		return false
	}
	// The image in an object such as push or target is run only if that object shows pods itself.
	return !fieldname.IsNotRun(at.key) || o.showsPods()
}

// hasSeparateTag reports whether the tag of the image at a key has a field of its own, as
// agentImage may have in agentImageTag, agentImageVersion or agentTag.
func (o object) hasSeparateTag(key string) bool {
	key = fold(key)
	stem := strings.TrimSuffix(strings.TrimSuffix(key, "name"), "image")
	if o.hasAny(key+"tag", key+"version", stem+"tag", stem+"imagetag") {
		return true
	}
	// A plain version counts only beside a repository, because many kinds have both a whole
	// reference and the version of the software.
	return o.hasAny(stem+"version") && o.hasAny(stem+"repository")
}

// isPullPolicy reports whether a field takes Kubernetes' pull policies. An enum that lacks more
// than one of them is some other policy.
func isPullPolicy(field schema) bool {
	return field.hasType("string") && len(pullPoliciesRefused(field)) <= 1
}

// isToleration reports whether the element of a list takes any Kubernetes Toleration.
func isToleration(element schema) bool {
	if element.isUntyped() {
		return true
	}
	return element.hasFields("key", "operator", "value", "effect") && element.requiresOnly("")
}

// isSecretReference reports whether the element of a list takes {name: …}.
func isSecretReference(element schema) bool {
	if element.isUntyped() {
		return true
	}
	return element.hasFields("name") && element.requiresOnly("name")
}

// isMapOfImages reports whether the strings of an object are whole references, as in
// images: {api, worker} and in image: {name, pullPolicy}. key is the object's own.
func (o object) isMapOfImages(key string) bool {
	if o.hasAny("tag", "version", "repository") {
		return false
	}
	if key == "images" {
		return !o.hasAny("name", "image")
	}
	stem, endsInImage := strings.CutSuffix(fold(key), "image")
	return endsInImage && !isNotRun(stem) && o.hasAny("pullpolicy", "imagepullpolicy")
}

// imageAttribute matches the keys in a map of images that are no images, such as pullSecret.
var imageAttribute = memo.Regexp(`(?i)(policy|secrets?|tag|version|digest|registry|repo|repository|prefix|suffix|path|type|ref)$`)

// mayNameImage reports whether a key in a map of images names one, as api does and registry does not.
func mayNameImage(key string) bool {
	if !plainKey().MatchString(key) || imageAttribute().MatchString(key) {
		return false
	}
	return !fieldname.IsNotRun(key) && !fieldname.IsFilter(key)
}
