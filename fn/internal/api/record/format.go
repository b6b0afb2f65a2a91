package record

// This file reads and writes the text of the annotation. Its first line has the version, and each
// further line is one edit as a JSON object:
//
//	v1
//	{"policy":"p","setting":"pullPolicy","path":"spec.containers[name=a].imagePullPolicy","now":"Always","created":1,"sum":"…"}

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"berth.fn/berth/fn/internal/api/config"
	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/problem"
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

// emptyMap is the value of header.Annotations for an empty map.
const emptyMap = "{}"

// line is one edit as the record stores it. The fields without a comment are those of Edit, whose
// Owner is called Policy here.
type line struct {
	Policy  string         `json:"policy"`
	Setting config.Setting `json:"setting"`
	Path    string         `json:"path"`
	// Was is the authored string, where there was one.
	Was *string `json:"was,omitempty"`
	// Now is the value that berth wrote.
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
	// Sum is a checksum of Now. If it does not match, a search and replace has changed the line,
	// and the new value is the author's. A line without a Sum is not checked.
	Sum string `json:"sum,omitempty"`

	// pattern and value are Path and Now in parsed form.
	pattern fieldpath.Pattern
	value   *yamledit.Node
	// isRenamed says that a search and replace has changed the image's name or tag in Now, and
	// has left berth's digest.
	isRenamed bool
}

// scratch is the memory that encode works in. It is reused, since a run may write many records.
type scratch struct {
	text bytes.Buffer
	line line
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// encode returns the text of the annotation. authored is the resource without the changes.
func encode(h header, changes []change, authored *fieldpath.Editor) (string, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	b := &s.text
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
	for _, c := range changes {
		s.line = c.toLine(authored, s.line.Now[:0])
		err = errors.Join(err, encoder.Encode(&s.line))
	}
	return b.String(), err
}

// anyVersion matches the version of any record format, such as v1 or v12.
var anyVersion = regexp.MustCompile(`^v[0-9]+$`)

// decode parses the text of the annotation, and fails if any line is damaged.
func decode(text string) (header, []line, error) {
	first, rest, _ := strings.Cut(text, "\n")
	h, err := decodeHeader(first)
	if err != nil {
		return header{}, nil, err
	}
	// The capacity is limited because a damaged record may consist of nothing but line breaks.
	const mostToReserve = 16
	lines := make([]line, 0, min(strings.Count(rest, "\n"), mostToReserve))
	number := 1
	for text := range strings.Lines(rest) {
		number++
		if strings.TrimSpace(text) == "" {
			continue
		}
		lines = append(lines, line{})
		if err := lines[len(lines)-1].read(text); err != nil {
			return header{}, nil, damaged(number, err)
		}
	}
	if len(lines) == 0 {
		const firstEditLine = 2 // Apply never writes a record without an edit.
		return header{}, nil, damaged(firstEditLine, errors.New("it is missing"))
	}
	return h, lines, nil
}

func decodeHeader(text string) (header, error) {
	found, options, _ := strings.Cut(strings.TrimSpace(text), " ")
	if found != version && anyVersion.MatchString(found) {
		return header{}, problem.Errorf("the record has format %s, and this berth reads %s", found, version).Fix("upgrade berth")
	}
	if found != version {
		return header{}, damaged(1, errors.New("it is not a format version"))
	}
	if options == "" {
		return header{}, nil
	}
	var h header
	if err := unmarshal(options, &h); err != nil {
		return header{}, damaged(1, err)
	}
	if h.Annotations != nil && *h.Annotations != emptyMap && !yamledit.SpellsNull(*h.Annotations) {
		return header{}, damaged(1, errors.New("annotations is neither {} nor a null"))
	}
	return h, nil
}

// restoreRecord is the remedy for a record that berth cannot use.
const restoreRecord = "restore it from version control, or remove the annotation to keep berth's edits as your own"

func damaged(line int, cause error) error {
	return problem.Errorf("line %d of the record is damaged (%w)", line, cause).Fix(restoreRecord)
}

// unmarshal decodes one JSON object, and refuses unknown keys and any text after the object.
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

// read decodes text into l. It checks all that Undo relies on, since anybody can edit an annotation.
func (l *line) read(text string) error {
	if err := unmarshal(text, l); err != nil {
		return err
	}
	pattern, err := fieldpath.Parse(l.Path)
	if err != nil || !pattern.IsSingle() {
		return errors.New("its path is not one place")
	}
	l.pattern = pattern
	if !l.isComplete() {
		return errors.New("it is not a complete edit")
	}
	if l.Mirror != nil && (l.Mirror.Owner == "" || !imageref.ValidName(l.Mirror.Was)) {
		return errors.New("its mirror is not a policy and a repository")
	}
	if !l.namesImages() {
		return errors.New("its source or one of its layers is not an image")
	}
	l.value = valueOf(l.Now)
	if l.value == nil || !suits(l.value, l.Setting) {
		return errors.New("its new value does not suit its setting")
	}
	return nil
}

// isComplete reports whether the line has the keys that its setting needs, with possible values.
func (l *line) isComplete() bool {
	isKnownSetting := l.Setting.Shape() != 0
	if !isKnownSetting || l.Policy == "" {
		return false
	}
	if l.Nth < 0 || l.Created < 0 {
		return false
	}
	if l.Setting == config.Images && l.Was == nil {
		return false
	}
	return l.Null == nil || yamledit.SpellsNull(*l.Null)
}

// namesImages reports whether each layer has an owner and a valid image, and any Source is a repository.
func (r Renaming) namesImages() bool {
	for _, layer := range r.Under {
		_, err := imageref.Parse(layer.Image)
		if err != nil || layer.Owner == "" {
			return false
		}
	}
	return r.Source == "" || imageref.ValidName(r.Source)
}

// suits reports whether a value is of a setting's type. A pull secret can be a map or a name.
func suits(value *yamledit.Node, setting config.Setting) bool {
	if setting.Shape() == config.ListEntry {
		return setting == config.ImagePullSecrets || !value.IsString()
	}
	return value.IsString()
}

// keyOrder is that of an entry's keys in the record. Any others come first, sorted.
var keyOrder = []string{"key", "operator", "value", "effect", "tolerationSeconds"}

func compareKeys(a, b string) int {
	return cmp.Or(slices.Index(keyOrder, a)-slices.Index(keyOrder, b), strings.Compare(a, b))
}

// withKeysInOrder returns a value whose JSON does not depend on the order that its keys had. The
// order can differ between runs, since berth copies some of the author's list entries, and
// kustomize sorts their keys.
func withKeysInOrder(n *yamledit.Node) *yamledit.Node {
	if hasKeysInOrder(n) {
		return n
	}
	var fields []yamledit.Field
	for key, value := range n.Fields() {
		fields = append(fields, yamledit.Field{Key: key, Value: value})
	}
	slices.SortStableFunc(fields, func(a, b yamledit.Field) int { return compareKeys(a.Key, b.Key) })
	return yamledit.Map(fields...)
}

func hasKeysInOrder(n *yamledit.Node) bool {
	previous := "" // It comes before every key.
	for key := range n.Fields() {
		if compareKeys(previous, key) > 0 {
			return false
		}
		previous = key
	}
	return true
}

// valueOf returns a JSON string or object as a node, and nil for anything else.
func valueOf(raw json.RawMessage) *yamledit.Node {
	if bytes.HasPrefix(raw, []byte(`"`)) {
		var text string
		if err := json.Unmarshal(raw, &text); err == nil {
			return yamledit.String(text)
		}
	}
	if bytes.HasPrefix(raw, []byte("{")) {
		if stream, err := yamledit.Parse(raw); err == nil {
			return stream.Docs()[0]
		}
	}
	return nil
}
