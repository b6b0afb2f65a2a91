package record

import (
	"errors"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// header is what a record says about the resource as a whole.
type header struct {
	// annotations is the spelling of an empty annotations field that the author wrote: {} or a null.
	annotations *string
	former      resource.Former
}

// emptyMap is the value of header.annotations for an empty map.
const emptyMap = "{}"

func (h header) validate() error {
	if h.annotations != nil && *h.annotations != emptyMap && !yamledit.SpellsNull(*h.annotations) {
		return errors.New("annotations is neither {} nor a null")
	}
	return nil
}

// line is one edit as the record stores it, whatever the version of its format.
type line struct {
	policy  string
	setting config.Setting
	path    string
	// pattern is where Undo looks for the value. It is path at first, and follows a container that moves.
	pattern fieldpath.Pattern

	// image is set for the setting Images, and the other fields for the other settings.
	image imageLine
	// sum is that of the value that berth wrote. A post-renderer also has that of its outline.
	sum, outline checksum
	// was is the authored string, where there was one.
	was *string
	// created counts the keys at the end of the path that the author had not written.
	created int
	// null is the spelling of a null at the last key that the author had written.
	null *string
	// account and pins are as in Edit.
	account string
	pins    []ChartPin
}

// toLine returns the change's line, with all that Undo needs to restore the authored field.
func (c change) toLine(authored *fieldpath.Editor) line {
	l := line{policy: c.Owner, setting: c.Setting, path: c.path}
	if c.Setting == config.Images {
		l.image = newImageLine(*c.Edit, c.nth)
		return l
	}
	l.account, l.pins = c.Account, c.Pins
	l.setValue(c.Value)
	l.setAuthoredField(c.At, authored)
	return l
}

func (l *line) setValue(value *yamledit.Node) {
	l.sum = sumOfValue(value)
	if l.setting == config.PostRenderers {
		l.outline = sumOfOutline(value)
	}
}

// setAuthoredField sets created, null and was from what the author wrote along a path. For the
// path spec.nodeSelector.pool and the authored "nodeSelector: ~", created is 1 and null is "~".
func (l *line) setAuthoredField(at *fieldpath.Path, authored *fieldpath.Editor) {
	for authored.Get(at) == nil { // The loop stops at the root at the latest, which always exists.
		l.created++
		at = at.Parent()
	}
	node := authored.Get(at)
	switch node.Kind() {
	case yamledit.Null:
		l.null = new(node.Text())
	case yamledit.Scalar:
		l.was = new(node.Text())
	}
}

// checksums returns the fields that hold the line's checksums, in the order in which they are written.
func (l *line) checksums() []*checksum {
	switch l.setting {
	case config.Images:
		return []*checksum{&l.image.sums.name, &l.image.sums.tag, &l.image.sums.digest}
	case config.PostRenderers:
		return []*checksum{&l.sum, &l.outline}
	default:
		return []*checksum{&l.sum}
	}
}

// finish sets the pattern of a line that has been read. It checks all that Undo relies on, since
// anybody can edit an annotation.
func (l *line) finish() error {
	pattern, err := fieldpath.Parse(l.path)
	if err != nil || !pattern.IsSingle() {
		return errors.New("its path is not one place")
	}
	l.pattern = pattern

	hasBadNull := l.null != nil && !yamledit.SpellsNull(*l.null)
	if l.setting.Shape() == 0 || l.policy == "" || l.image.nth < 0 || l.created < 0 || hasBadNull {
		return errIncomplete
	}
	mirror := l.image.mirror
	if mirror != nil && (mirror.Owner == "" || !imageref.ValidName(mirror.Was)) {
		return errors.New("its mirror is not a policy and a repository")
	}
	if !l.image.renaming.namesImages() {
		return errors.New("its source or one of its layers is not an image")
	}
	return nil
}

var errIncomplete = errors.New("it is not a complete edit")

// namesImages reports whether each layer has an owner and a valid image, and any Source is a repository.
func (r Renaming) namesImages() bool {
	for _, layer := range r.Under {
		_, err := imageref.Parse(withDigest(layer.Image, ""))
		if err != nil || layer.Owner == "" {
			return false
		}
	}
	return r.Source == "" || imageref.ValidName(r.Source)
}

// suits reports whether a value is of a setting's type. A pull secret can be a map or a name.
func suits(value *yamledit.Node, setting config.Setting) bool {
	if setting.Shape() != config.ListEntry {
		return value.IsString()
	}
	return value.Kind() == yamledit.Mapping || setting == config.ImagePullSecrets && value.IsString()
}
