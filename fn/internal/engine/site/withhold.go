package site

import (
	"berth.fn/berth/fn/internal/api/config"
)

// A description of a kind may have a list "withhold". Each entry of it names edits that would do
// harm, and that berth reports instead of making them. This file applies those entries:
//
//	withhold:
//	- setting: tolerations
//	  when: spec.nodePool
//	  why: "the operator rejects tolerations beside nodePool: remove nodePool"

// onlyUntagged is the value that narrows an entry for images to those without a tag, to which the
// operator may append one.
const onlyUntagged = "untagged"

// entryWithholdingAll returns the first entry which says that nothing at all may be written to
// the resource.
func (s *search) entryWithholdingAll() (config.Withhold, bool) {
	for _, k := range s.Kinds {
		for _, entry := range k.Withhold {
			if isForAllSettings(entry) && isForWholePod(entry) && s.Applies(entry.Caveat) {
				return entry, true
			}
		}
	}
	return config.Withhold{}, false
}

// withhold marks the fields and images of a pod that the entries forbid berth to write.
func (s *search) withhold(p *Pod, entries []config.Withhold) {
	for _, entry := range entries {
		if !s.Applies(entry.Caveat) {
			continue
		}
		for _, setting := range config.PodSettings {
			if isForWholePod(entry) && isForSetting(entry, setting.Name) {
				p.Fields.Of(setting.Name).Withheld = readReason(entry.Why)
			}
		}
		for _, c := range s.withheldContainers(p, entry) {
			s.withholdInContainer(c, entry)
		}
	}
}

func (s *search) withholdInContainer(c *Container, entry config.Withhold) {
	if isForSetting(entry, config.PullPolicy) {
		c.PullPolicy.Withheld = readReason(entry.Why)
		c.PullPolicy.OnlyValue = entry.Value
	}
	if !isForSetting(entry, config.Images) {
		return
	}
	// An entry for untagged images says that the operator completes the image. The container then
	// runs an image, and needs a pull policy, even if the resource does not name that image in full.
	operatorCompletes := entry.Setting == config.Images && entry.Value == onlyUntagged
	if operatorCompletes {
		c.HasDefault = s.operatorHasImageFor(c)
	}
	for _, image := range c.Images {
		if !operatorCompletes || s.mayGetTag(image) {
			image.Withheld = readReason(entry.Why)
		}
	}
}

// isForAllSettings reports whether an entry names no setting, which means all of them.
func isForAllSettings(entry config.Withhold) bool { return entry.Setting == "" }

// isForSetting reports whether an entry is about a setting.
func isForSetting(entry config.Withhold, setting config.Setting) bool {
	return isForAllSettings(entry) || entry.Setting == setting
}
