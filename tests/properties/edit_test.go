package properties

import (
	"regexp"
	"strings"
)

// handEdit is a search and replace, as somebody makes it in a text editor.
type handEdit struct {
	name, search, replace string
	// without is a feature that the earlier policy must not use. With it, berth could not tell
	// this edit from a rewrite of the entire field, and would treat the new value as authored.
	without string
}

var handEdits = []handEdit{
	{name: "change a label", search: `tier: web`, replace: "tier: db"},
	{name: "change a tag", search: `:1\.0\b`, replace: ":1.1", without: renaming},
	{name: "add a comment", search: `(?m)^kind: .*\n`, replace: "# Reviewed.\n$0"},
	{name: "add a container", search: `(?m)^( *- +)name: c0\r?\n`, replace: "${1}{name: added, image: nginx}\n$0"},
	{name: "add a toleration", search: `(?m)^( *- +)key: authored\r?\n`, replace: "${1}{key: added, operator: Exists}\n$0"},
	{name: "add an argument", search: `(?m)^( *- +)--verbose\r?\n`, replace: "${1}--added\n$0"},
	{name: "rename a variable", search: `RELATED_IMAGE_A`, replace: "RELATED_IMAGE_B"},
}

// recordText matches a record, as lines of a block or as one quoted string.
var recordText = regexp.MustCompile(`"v2 policy ([^"\\]|\\.)*"|(?m)^ *v2 policy .*(\n( *\S+\r?\n)*.*, crc [0-9a-f-]+\r?)+`)

// apply makes the edit everywhere but in records, and counts the places.
func (e handEdit) apply(stream string) (edited string, places int) {
	search, replace := regexp.MustCompile(e.search), e.replace
	if strings.Contains(stream, "\r\n") {
		replace = strings.ReplaceAll(replace, "\n", "\r\n")
	}
	records := append(recordText.FindAllString(stream, -1), "")
	for i, text := range recordText.Split(stream, -1) {
		places += len(search.FindAllString(text, -1))
		edited += search.ReplaceAllString(text, replace) + records[i]
	}
	return edited, places
}
