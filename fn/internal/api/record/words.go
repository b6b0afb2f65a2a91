package record

// A line of the record is a verb, the noun of a setting, perhaps a label, and then clauses. Each
// clause is a keyword and a value. These words are part of the format, and so never change.

import "berth.fn/berth/fn/internal/api/config"

// The verbs of an image.
const (
	pinned = "pinned"
	// changed is for an edit that needed no look-up, and confirmed for one that changes nothing.
	changed   = "changed"
	confirmed = "confirmed"
)

// The verbs of the other settings say how much of the field the author had written.
const (
	added    = "added"    // The field was absent.
	appended = "appended" // The list or the map was there.
	replaced = "replaced" // The value was there.
)

// The keywords of the header, of which the first is one of a line too.
const (
	policyClause          = "policy"
	formerNameClause      = "former name"
	formerNamespaceClause = "former namespace"
	annotationsClause     = "annotations were"
)

// The keywords of a line.
const (
	fieldClause    = "at"
	wasClause      = "was"
	nullClause     = "null was"
	createdClause  = "new keys"
	accountClause  = "from account"
	checksumClause = "crc"

	occurrenceClause = "occurrence"
	copyOfClause     = "copy of"
	forTagClause     = "for tag"
	nameWasClause    = "name was"
	tagWasClause     = "tag was"
	digestWasClause  = "digest was"
	inMirrorClause   = "in mirror"
	platformClause   = "platform"
	updateClause     = "update"
	mirroredClause   = "mirrored from"
	sourceClause     = "source"
	renamedClause    = "renamed to"
	adoptedClause    = "adopted crc"
)

const (
	clauseSeparator = ", "
	// byPolicy stands between an image and the name of a policy, within one value.
	byPolicy = " by "
	// chartPinStart starts a line about a pin in the post-renderer above it.
	chartPinStart = "with a pin of"
)

// usualField returns the field that a line need not name.
func usualField(setting config.Setting) string {
	switch setting {
	case config.Images:
		return "image"
	case config.PullPolicy:
		return "imagePullPolicy"
	default:
		return string(setting)
	}
}

// keysOfField returns how many keys berth creates where a setting's field is absent.
func keysOfField(setting config.Setting) int {
	if setting.Shape() == config.MapEntry {
		const mapAndKey = 2
		return mapAndKey
	}
	return 1
}

func (l *line) verb() string {
	image := &l.image
	switch {
	case image.isPinned:
		return pinned
	case l.setting == config.Images && image.nameWas == nil && image.tagWas == nil && image.digestWas == nil:
		return confirmed
	case l.setting == config.Images:
		return changed
	case l.created >= keysOfField(l.setting):
		return added
	case l.created == keysOfField(l.setting)-1 && l.setting.Shape() != config.Scalar:
		return appended
	default:
		return replaced
	}
}

// setVerb notes what a verb says, and reports whether it goes with the line's setting.
func (l *line) setVerb(verb string) bool {
	switch verb {
	case pinned, changed, confirmed:
		l.image.isPinned = verb == pinned
		return l.setting == config.Images
	case added:
		l.created = keysOfField(l.setting)
	case appended:
		l.created = keysOfField(l.setting) - 1
	case replaced:
	default:
		return false
	}
	return l.setting != config.Images
}
