package yamledit

import (
	"strconv"
	"strings"
)

// A mark is a note in the text that a value is written out only because it
// differs from what an alias or a merge would give. It is the name of the alias
// that stood there, or else override.
type mark string

// override marks a key that hides whatever a merge gives. No anchor can have this name.
const override mark = "<<"

const (
	markComment     = "# berth: "
	copyComment     = markComment + "was *"
	overrideComment = markComment + "overrides <<"
	markAnchor      = "berth-"
)

// comment spells the mark for block context.
func (m mark) comment() string {
	switch m {
	case "":
		return ""
	case override:
		return overrideComment
	}
	return copyComment + string(m)
}

// anchor spells the mark for flow context, where a comment would end the line.
// Some readers refuse a repeated anchor, so each carries a serial number.
func (m mark) anchor(serial int) string {
	if m == override {
		return "&" + markAnchor + strconv.Itoa(serial) + "-override"
	}
	return "&" + markAnchor + strconv.Itoa(serial) + "-was-" + string(m)
}

// markInComment returns the mark that starts at i, if any, and its end.
func markInComment(s string, i int) (mark, int) {
	var m mark
	switch {
	case strings.HasPrefix(s[i:], overrideComment):
		m = override
	case strings.HasPrefix(s[i:], copyComment):
		name := i + len(copyComment)
		m = mark(s[name:skipName(s, name)])
	}
	if end := i + len(m.comment()); endsToken(s, end) {
		return m, end
	}
	return "", i
}

// markInAnchor returns the mark that an anchor's name spells, if any.
func markInAnchor(name string) mark {
	rest, ours := strings.CutPrefix(name, markAnchor)
	serial, rest, _ := strings.Cut(rest, "-")
	if _, err := strconv.Atoi(serial); !ours || err != nil {
		return ""
	}
	if rest == "override" {
		return override
	}
	if alias, ok := strings.CutPrefix(rest, "was-"); ok {
		return mark(alias)
	}
	return ""
}
