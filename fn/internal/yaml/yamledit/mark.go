package yamledit

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A mark says that Render wrote a value out because it differs from what an alias
// or a merge key would give. In the text it is a comment, "# berth: was *base".
type mark struct {
	// name is that of the alias, "base", or else override.
	name string
	// The checksums of the anchor's value and of the copy's, as Render left them, show
	// which of the two somebody has changed since. A mark has both or neither.
	anchorSum, copySum string
}

// override names the mark of a key that was added beside a merge key. No anchor can have this name.
const override = "<<"

const (
	markComment     = "# berth: "
	copyComment     = markComment + "was *"
	overrideComment = markComment + "overrides <<"
	markAnchor      = "berth-"
)

var (
	// oneWord matches a value such as IfNotPresent.
	oneWord = regexp.MustCompile(`^[A-Za-z]+$`)
	// sumsInComment matches the two checksums that end a comment, as in " #5d41402abc4b".
	sumsInComment = regexp.MustCompile(`^ #([0-9a-f]{6})([0-9a-f]{6})`)
	// anchorOfMark matches berth-1-5d41402abc4b-was-base or berth-2-override. Its groups are the two
	// checksums and the alias's name, any of which may be missing.
	anchorOfMark = regexp.MustCompile(`^` + markAnchor + `\d+-(?:([0-9a-f]{6})([0-9a-f]{6})-)?(?:override|was-(.+))$`)
)

// newMark returns the mark for a value that stands in for an anchor's.
//
// Most marks need no checksums, because [Follower.Predates] can tell what has changed without
// them. That is so in three cases: the anchor has no such value, the anchor has the same string
// with more text such as a digest, or the value is one word such as a pull policy.
func newMark(name string, anchor, value *Node) mark {
	if anchor == nil {
		return mark{name: name}
	}
	areStrings := anchor.IsString() && value.IsString()
	if areStrings && (strings.HasPrefix(anchor.text(), value.text()) || oneWord.MatchString(value.text())) {
		return mark{name: name}
	}
	return mark{name: name, anchorSum: checksum(anchor), copySum: checksum(value)}
}

// checksum is the same for Equal nodes, in every process and release.
func checksum(n *Node) string { return fmt.Sprintf("%06x", n.Checksum()>>8) }

// Checksum is the same for nodes that are Equal. Marks and records store it, so it must never change.
func (n *Node) Checksum() uint32 {
	var parts []string
	switch n.Kind() {
	case Scalar:
		parts = []string{strconv.FormatBool(n.IsString()), n.canonical()}
	case Sequence:
		for _, item := range n.kids() {
			parts = append(parts, fmt.Sprint(item.Checksum()))
		}
	case Mapping:
		for key, value := range n.distinct() {
			parts = append(parts, fmt.Sprint(value.Checksum(), ":", key.text()))
		}
		slices.Sort(parts)
	}
	return crc32.ChecksumIEEE(fmt.Appendf(nil, "%d\n%s", n.Kind(), strings.Join(parts, "\n")))
}

// comment returns the mark as it is written in block style.
func (m mark) comment() string {
	text := copyComment + m.name
	switch m.name {
	case "":
		return ""
	case override:
		text = overrideComment
	}
	if m.copySum == "" {
		return text
	}
	return text + " #" + m.anchorSum + m.copySum
}

// anchor returns the mark as it is written inside brackets, where a comment
// would swallow the rest of the line.
// Some readers refuse a repeated anchor, so each carries a serial number.
func (m mark) anchor(serial int) string {
	text := "&" + markAnchor + strconv.Itoa(serial) + "-"
	if m.copySum != "" {
		text += m.anchorSum + m.copySum + "-"
	}
	if m.name == override {
		return text + "override"
	}
	return text + "was-" + m.name
}

// markInComment returns the mark that starts at i, if any, and its end.
func markInComment(s string, i int) (mark, int) {
	var m mark
	switch {
	case strings.HasPrefix(s[i:], overrideComment):
		m.name = override
	case strings.HasPrefix(s[i:], copyComment):
		name := i + len(copyComment)
		m.name = s[name:skipName(s, name)]
	}
	end := i + len(m.comment())
	if m.name == "" || !endsToken(s, end) {
		return mark{}, i
	}
	sums := sumsInComment.FindStringSubmatch(s[end:])
	if sums != nil && endsToken(s, end+len(sums[0])) {
		return mark{name: m.name, anchorSum: sums[1], copySum: sums[2]}, end + len(sums[0])
	}
	return m, end
}

// markInAnchor returns the mark that an anchor's name spells, if any.
func markInAnchor(name string) mark {
	match := anchorOfMark.FindStringSubmatch(name)
	switch {
	case match == nil:
		return mark{}
	case match[3] == "":
		return mark{name: override, anchorSum: match[1], copySum: match[2]}
	}
	return mark{name: match[3], anchorSum: match[1], copySum: match[2]}
}

// markFor returns the mark that want needs in the place of old, if it needs one.
func (r *renderer) markFor(old, want *Node) mark {
	p := old.syntax()
	switch {
	case p.alias != "":
		return newMark(p.alias, r.anchors[p.alias], want)
	case p.mark.name == "", old.isDetached():
		return p.mark
	case p.mark.name == override:
		return newMark(override, r.inherited[old], want)
	}
	return newMark(p.mark.name, r.anchors[p.mark.name], want)
}

// A renewal is a comment that copyTo writes in the place of an outdated mark.
type renewal struct {
	extent
	comment string
}

// renewMark brings the mark of old up to date.
func (r *renderer) renewMark(old, want *Node, at place) {
	p := old.props
	m := r.markFor(old, want)
	switch {
	case at.inFlow:
		r.cut(p.markAt.start, p.markAt.end)
		r.writeMarkAnchor(m)
	case m != p.mark:
		// The comment may stand before the value's content or after it, so copyTo
		// replaces it when it gets there.
		r.renewals = append(r.renewals, renewal{extent: p.markAt, comment: m.comment()})
	}
}

func (r *renderer) writeMarkAnchor(m mark) {
	r.serial++
	anchor := m.anchor(r.serial)
	delete(r.anchors, anchor[1:]) // It hides any earlier anchor of the same name.
	r.write(anchor)
}
