package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/oci/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/resource"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// version starts the record. docs/formats.md describes what follows. A new key
// keeps the version. A key that changes its meaning needs a new one, and Undo
// must go on reading this one.
const version = "v1"

// header is the JSON that may follow the version on the first line.
type header struct {
	// Annotations is the spelling of an empty annotations field that the author
	// wrote: {} or a null.
	Annotations *string `json:"annotations,omitempty"`
	resource.Former
}

// line is one edit.
type line struct {
	Policy  string         `json:"policy"`
	Setting config.Setting `json:"setting"`
	Path    string         `json:"path"`
	// Was is the authored string, where there was one.
	Was *string         `json:"was,omitempty"`
	Now json.RawMessage `json:"now"`
	// Nth counts the words in the string that equal Now and come before it.
	Nth int `json:"nth,omitempty"`
	// Created counts the keys at the end of Path that the author had not written.
	Created int `json:"created,omitempty"`
	// Null is the spelling of a null at the last key that the author had written.
	Null *string `json:"null,omitempty"`
	Pin
	Update config.UpdatePolicy `json:"update,omitempty"`
	Mirror *Mirror             `json:"mirror,omitempty"`
	Pins   []ChartPin          `json:"pins,omitempty"`
	Renaming
	Account string `json:"account,omitempty"`
	// Sum is the line's checksum. A line without one is not checked.
	Sum string `json:"sum,omitempty"`

	pattern fieldpath.Pattern
	value   *yamledit.Node
	// replaced says that somebody has changed the name or tag in Now.
	replaced bool
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func encode(h header, lines []*line) (string, error) {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	b.Reset()
	encoder := json.NewEncoder(b)
	encoder.SetEscapeHTML(false)
	var err error
	if h.Annotations == nil && h.Names == nil && h.Namespaces == nil {
		b.WriteString(version + "\n")
	} else {
		b.WriteString(version + " ")
		err = encoder.Encode(h)
	}
	for _, l := range lines {
		err = errors.Join(err, encoder.Encode(l))
	}
	return b.String(), err
}

var anyVersion = regexp.MustCompile(`^v[0-9]+$`)

func decode(text string) (h header, lines []line, err error) {
	first, rest, _ := strings.Cut(text, "\n")
	v, options, _ := strings.Cut(strings.TrimSpace(first), " ")
	switch {
	case v != version && anyVersion.MatchString(v):
		return h, nil, fmt.Errorf("the record has format %s, and this berth reads %s: upgrade berth", v, version)
	case v != version:
		return h, nil, damaged(1, errors.New("it is not a format version"))
	case options != "":
		if err := unmarshal(options, &h); err != nil {
			return h, nil, damaged(1, err)
		}
		if a := h.Annotations; a != nil && *a != "{}" && !isNull(*a) {
			return h, nil, damaged(1, errors.New("annotations is neither {} nor a null"))
		}
	}
	number := 1
	lines = make([]line, 0, min(strings.Count(rest, "\n"), 16))
	for text := range strings.Lines(rest) {
		number++
		if strings.TrimSpace(text) == "" {
			continue
		}
		lines = append(lines, line{})
		if err := lines[len(lines)-1].read(text); err != nil {
			return h, nil, damaged(number, err)
		}
	}
	if len(lines) == 0 {
		return h, nil, damaged(2, errors.New("it is missing"))
	}
	return h, lines, nil
}

const remedy = "restore it from version control, or remove the annotation to keep berth's edits as your own"

func damaged(line int, cause error) error {
	return fmt.Errorf("line %d of the record is damaged (%w): %s", line, cause, remedy)
}

func unmarshal[T any](text string, into *T) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return errors.New("text follows the JSON object")
	}
	return nil
}

func (l *line) read(text string) (err error) {
	if err := unmarshal(text, l); err != nil {
		return err
	}
	if l.pattern, err = fieldpath.Parse(l.Path); err != nil || !l.pattern.IsSingle() {
		return errors.New("its path is not one place")
	}
	if l.Setting.Shape() == 0 || l.Policy == "" || min(l.Nth, l.Created) < 0 || l.Setting == config.Images && l.Was == nil || l.Null != nil && !isNull(*l.Null) {
		return errors.New("it is not a complete edit")
	}
	if m := l.Mirror; m != nil && (m.Owner == "" || !isName(m.Was)) {
		return errors.New("its mirror is not a policy and a repository")
	}
	if !l.namesImages() {
		return errors.New("its source or one of its layers is not an image")
	}
	if l.value = valueOf(l.Now); l.value == nil || !suits(l.value, l.Setting) {
		return errors.New("its new value does not suit its setting")
	}
	return nil
}

func (r Renaming) namesImages() bool {
	for _, layer := range r.Under {
		if _, err := imageref.Parse(layer.Image); err != nil || layer.Owner == "" {
			return false
		}
	}
	return r.Source == "" || isName(r.Source)
}

// suits reports whether a value is of a setting's type. A pull secret can be a map or a name.
func suits(value *yamledit.Node, setting config.Setting) bool {
	return setting == config.ImagePullSecrets || (setting.Shape() == config.ListEntry) != value.IsString()
}

// keyOrder is that of an entry's keys in the record. Any others come first, sorted.
var keyOrder = []string{"key", "operator", "value", "effect", "tolerationSeconds"}

// rawOf returns a value as JSON that does not depend on the order of its keys.
// An entry may be a copy of the author's, whose keys kustomize sorts.
func rawOf(n *yamledit.Node) json.RawMessage {
	if n.Kind() != yamledit.Mapping {
		return json.RawMessage(n.JSON())
	}
	fields := make([]yamledit.Field, 0, n.Len())
	for key, value := range n.Fields() {
		fields = append(fields, yamledit.Field{Key: key, Value: value})
	}
	compare := func(a, b yamledit.Field) int {
		return cmp.Or(slices.Index(keyOrder, a.Key)-slices.Index(keyOrder, b.Key), strings.Compare(a.Key, b.Key))
	}
	if !slices.IsSortedFunc(fields, compare) {
		slices.SortStableFunc(fields, compare)
		n = yamledit.Map(fields...)
	}
	return json.RawMessage(n.JSON())
}

// valueOf returns a JSON string or object as a node, and nil for anything else.
func valueOf(raw json.RawMessage) *yamledit.Node {
	var s string
	if len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &s) == nil {
		return yamledit.String(s)
	}
	if len(raw) > 0 && raw[0] == '{' {
		if stream, err := yamledit.Parse(raw); err == nil {
			return stream.Docs()[0]
		}
	}
	return nil
}

func isName(s string) bool {
	ref, err := imageref.Parse(s)
	return err == nil && ref.Name == s
}

func isNull(spelling string) bool {
	return slices.Contains([]string{"", "~", "null", "Null", "NULL"}, spelling)
}
