package site

import (
	"slices"
	"strings"

	"berth.fn/berth/fn/internal/imageref"
	"berth.fn/berth/fn/internal/yaml/fieldpath"
	"berth.fn/berth/fn/internal/yaml/yamledit"
)

// namedValue is the value of an environment variable, a flag or a key of a map, with its name.
type namedValue struct {
	name string
	// at is the place of the string that holds the value.
	at *fieldpath.Path
	// offset is where the value starts in that string. In --image=nginx, that is after the =.
	offset int
	// mayBeScript says that the value could be a script rather than a list of images.
	mayBeScript bool
}

func (v namedValue) text() string { return v.at.Node.Text()[v.offset:] }

// asOneWord returns all of the value but the space around it.
func (v namedValue) asOneWord() imageref.Word {
	trimmed := strings.TrimSpace(v.text())
	return imageref.Word{Text: trimmed, Offset: strings.Index(v.text(), trimmed)}
}

// imagesAmongWords returns the references in a value of several words, such as a list with commas.
// Their offsets count from the start of the value.
func (v namedValue) imagesAmongWords() []imageref.Word {
	text := v.text()
	// Scripts are full of words like api:v1 that only might be images. Those count only if the
	// value has no unmistakable image, such as quay.io/app:v1.
	if v.mayBeScript && looksLikeScript(text) {
		certain := imagesInText(text, v.name, imageref.Certain)
		if certain != nil || mayHoldResources(v.at) {
			return certain
		}
	}
	// Likely is the lower rating, which a word such as nginx:1.27 reaches.
	return imagesInText(text, v.name, imageref.Likely)
}

// looksLikeScript reports whether a text has a brace, or a space that follows no comma.
func looksLikeScript(text string) bool {
	return strings.ContainsAny(strings.ReplaceAll(text, ", ", ","), " {")
}

// isOneWord reports whether a string has nothing that separates words. Space at either end is
// ignored.
func isOneWord(s string) bool { return !strings.ContainsAny(strings.TrimSpace(s), " \t\r\n,;=\"'") }

// variablesAt returns the variables of a container that have a literal value.
func variablesAt(container *fieldpath.Path) []namedValue {
	var values []namedValue
	for _, variable := range container.Key("env").Items() {
		value := variable.Node.Get("value")
		if value.IsString() {
			values = append(values, namedValue{name: fieldpath.NameOf(variable.Node), at: variable.Child("value", value)})
		}
	}
	return values
}

// flagsAt returns the values of the flags in a container's "command" and "args". It reads both
// [--image=nginx] and [--image, nginx].
func flagsAt(container *fieldpath.Path) []namedValue {
	var values []namedValue
	words := slices.Concat(container.Key("command").Items(), container.Key("args").Items())
	for i, at := range words {
		word := fieldpath.Text(at.Node)
		if !isFlag(word) {
			continue
		}
		if name, _, ok := strings.Cut(word, "="); ok {
			values = append(values, namedValue{name: name, at: at, offset: len(name) + len("=")})
		} else if i+1 < len(words) && isOperand(words[i+1].Node) {
			// The flag may be the -c of a shell.
			values = append(values, namedValue{name: word, at: words[i+1], mayBeScript: true})
		}
	}
	return values
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

func isOperand(n *yamledit.Node) bool { return n.IsString() && !isFlag(n.Text()) }

// matchesFlag reports whether a flag matches a pattern, in which * is a wildcard. It disregards
// the number of dashes, as Go programs do.
func matchesFlag(pattern, flag string) bool {
	return imageref.Glob(strings.TrimLeft(pattern, "-"), strings.TrimLeft(flag, "-"))
}

// fieldsOf returns the fields of a map.
func fieldsOf(at *fieldpath.Path) []namedValue {
	var values []namedValue
	for key, node := range at.Node.Fields() {
		values = append(values, namedValue{name: key, at: at.Child(key, node)})
	}
	return values
}

// neighbours returns the named values that stand beside a string. In a container, those are its
// variables and flags. Elsewhere, they are the fields of the string's map.
func (s *search) neighbours(at *fieldpath.Path) []namedValue {
	c := s.containerOf(at)
	if c == nil {
		return fieldsOf(at.Parent())
	}
	return slices.Concat(c.variables, c.flags)
}
